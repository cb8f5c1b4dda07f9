// Checks that a fleet file's policies fit IAM's size limits, without loading CDK, which is slow.
import { InputError } from '../../core/model/errors.ts';
import type { Deployment } from '../../core/model/fleet.ts';
import { permissionsOf } from '../permissions.ts';
import { pack } from './packing.ts';
import type { Site } from './statement.ts';

/**
 * The longest possible values. Policies are measured with these wherever the real value is unknown until deployment.
 */
export const LONGEST_SITE: Site = {
  partition: 'aws-us-gov',
  region: 'ap-southeast-10',
  account: '111122223333',
  table: 't'.repeat(255),
};

const SHORTEST_SITE: Site = { ...LONGEST_SITE, partition: 'aws', region: 'us-east-1' };

/**
 * Throws if the roles' policies are too large for IAM in every region. Returns a warning if they are too large only
 * where the region's name is long.
 */
export function checkPolicySizes(deployment: Deployment): string[] {
  packAll(deployment, SHORTEST_SITE);
  try {
    packAll(deployment, LONGEST_SITE);
    return [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [`In a region with a long name, and for synth, which knows no region: ${error.message}`];
  }
}

function packAll(deployment: Deployment, site: Site): void {
  for (const [role, { Statement }] of Object.entries(permissionsOf(deployment, site))) {
    pack(role, Statement, (value) => JSON.stringify(value).length);
  }
}
