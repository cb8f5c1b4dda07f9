// The checks that a launched host must pass, in order, before it may replace an old one.
import { type CheckName, type Host, isWarm } from '../../state/host.ts';
import type { GroupFacts } from '../host-facts.ts';
import { bootsCleanly } from './boot.ts';
import { fits } from './fit.ts';
import { hasMounts } from './mounts.ts';
import { joins } from './registration.ts';
import { passesStatusChecks } from './status.ts';
import { passesSteps } from './steps.ts';
import { turnsHealthy } from './targets.ts';
import type { Check } from './types.ts';

/**
 * `join` is registration with ECS, `fit` is having what the old hosts' tasks need, `status` is EC2's status checks, and
 * `steps` are the user's own. Target groups come last, because registering a host in one sends it traffic.
 */
const LIVE_CHECKS: [CheckName, Check][] = [
  ['boot', bootsCleanly],
  ['mounts', hasMounts],
  ['join', joins],
  ['fit', fits],
  ['status', passesStatusChecks],
  ['steps', passesSteps],
  ['targets', turnsHealthy],
];
/** A host in the warm pool is only asked for a clean boot. */
export const WARM_POOL_CHECKS: CheckName[] = ['boot', 'mounts', 'status'];
const WARM_CHECKS = LIVE_CHECKS.filter(([name]) => WARM_POOL_CHECKS.includes(name));

/**
 * Mounts are checked only where hosts are asked about their boot over SSM (`bootCheck`), since nothing else shows them.
 */
export function checksOf(host: Host, { bootCheck }: Pick<GroupFacts, 'bootCheck'>): [name: CheckName, check: Check][] {
  return (isWarm(host) ? WARM_CHECKS : LIVE_CHECKS).filter(([name]) => name !== 'mounts' || bootCheck);
}
