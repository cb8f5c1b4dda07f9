// Renders a refresh's user data. Only its digest is stored, so each step that needs the bytes renders them again.
// `discovery` is what the refresh looked up in AWS: the AMI and the templates' variables, or a rollback's
// `restorePoint`.
import type { Aws } from '../aws/connection.ts';
import { refusal } from '../model/errors.ts';
import type { Files, Fleet } from '../model/fleet.ts';
import type { Discovery } from '../model/plan.ts';
import { digestOf } from './content.ts';
import { renderUserData } from './render.ts';

/** The user data for new instances. Undefined for a rollback, or a fleet that keeps its launch template's user data. */
export function renderFor(aws: Aws, fleet: Fleet, files: Files, discovery: Discovery): Uint8Array | undefined {
  if (discovery.restorePoint) return undefined;
  return renderUserData(fleet, files, discovery.variables, { region: aws.region, imageId: discovery.imageId });
}

export function renderDigest(aws: Aws, fleet: Fleet, files: Files, discovery: Discovery): string | undefined {
  const userData = renderFor(aws, fleet, files, discovery);
  return userData && digestOf(userData);
}

/** Renders again, and refuses the refresh if the result is not what was planned, and perhaps approved. */
export function renderAsPlanned(
  aws: Aws,
  fleet: Fleet,
  files: Files,
  discovery: Discovery,
  digest: string | undefined,
): Uint8Array | undefined {
  const userData = renderFor(aws, fleet, files, discovery);
  if (!userData || digestOf(userData) === digest) return userData;
  throw refusal(
    'config-changed',
    `The user data of fleet ${fleet.name} was changed by a deploy after this refresh was planned. Start it again.`,
  );
}
