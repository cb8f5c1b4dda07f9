import { join } from 'node:path';
import { loadDeployment } from '../../core/config/load.ts';
import type { Deployment } from '../../core/config/types.ts';
import { packageRoot } from '../../infra/package-root.ts';
import { loadWorld, type World } from '../../simulator/aws/world/index.ts';
import type { FaultRecipe, Options } from './options.ts';

export const DEFAULT_CONFIG = 'fleets.yaml';
const DEMO = join(packageRoot, 'examples', 'demo');

/** What is wrong with the AMI in the second half of the demo. */
export const BROKEN_AMI: FaultRecipe = {
  kind: 'agent-never-registers',
  ofImage: true,
  fields: { console: 'systemd[1]: Failed to start ecs.service - Amazon Elastic Container Service - container agent.' },
};

export interface Setup {
  deployment: Deployment;
  world: World;
}

export function isDemo({ world }: Options): boolean {
  return world === undefined;
}

export function readSetup({ config = DEFAULT_CONFIG, world }: Options): Setup {
  if (world !== undefined) return { deployment: loadDeployment(config), world: loadWorld(world) };
  return { deployment: loadDeployment(join(DEMO, 'fleets.yaml')), world: loadWorld(join(DEMO, 'world.yaml')) };
}
