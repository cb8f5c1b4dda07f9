// Checks that an Auto Scaling group is in a state in which an instance refresh can run and finish.
import { isDeepStrictEqual } from 'node:util';
import type { Aws } from '../../aws/connection.ts';
import { readHookNames } from '../../aws/hooks.ts';
import { readRefreshes } from '../../aws/refreshes.ts';
import { abridgedList } from '../../config/wording.ts';
import { overridesOf } from '../../launch/setting.ts';
import type { Group } from '../../model/group.ts';
import { HOOK_NAMES } from '../../model/hooks.ts';
import { type Finding, problem } from './findings.ts';

const MAX_HOOKS = 50;
const NEEDED_PROCESSES = ['Launch', 'Terminate', 'InstanceRefresh'];

function notReady(group: Group, what: string): Finding[] {
  return [problem('group-not-ready', `Group ${group.name} ${what}`)];
}

export async function checkRefreshes(aws: Aws, group: Group): Promise<Finding[]> {
  const active = (await readRefreshes(aws, group.name)).find((refresh) => refresh.active);
  if (!active) return [];
  return notReady(
    group,
    `has an instance refresh under way (${active.id}, ${active.status}). Wait for it, or cancel it.`,
  );
}

export async function checkHooks(aws: Aws, group: Group): Promise<Finding[]> {
  const names = await readHookNames(aws, group.name);
  const ours = Object.values(HOOK_NAMES);
  const left = names.filter((name) => ours.includes(name));
  if (left.length > 0)
    return notReady(
      group,
      `has the lifecycle hooks of another refresh (${abridgedList(left)}). If none is under way, they block every launch: ` +
        'run "fleet-refresh cleanup".',
    );
  if (names.length + ours.length <= MAX_HOOKS) return [];
  return notReady(
    group,
    `has ${names.length} of the ${MAX_HOOKS} lifecycle hooks that AWS allows, and the gate needs ${ours.length}. Remove some.`,
  );
}

/** A refresh stores the state of every host at each poll, and that must fit one DynamoDB transaction of 4 MB. */
const MAX_INSTANCES = 2500;

export function checkFleetSize(groups: Group[]): Finding[] {
  const size = groups.reduce((sum, group) => sum + group.instances.length, 0);
  const message = `The fleet has ${size} instances, and one refresh can follow ${MAX_INSTANCES}. Split its groups into several fleets.`;
  return size > MAX_INSTANCES ? [problem('group-not-ready', message)] : [];
}

/**
 * A group that can launch nothing would wake up on an untested change, unless another group with the same template and
 * instance types tests the change for it.
 */
export function checkSwitchedOn(groups: Group[]): Finding[] {
  const canBeTested = ({ setting }: Group): boolean =>
    groups.some((other) => other.maxSize > 0 && isDeepStrictEqual(other.setting, setting));
  const why =
    'has a MaxSize of 0, so no instance can be launched to test the change. An automatic refresh starts once that is ' +
    'raised. To roll other groups meanwhile, take this one out of the fleet.';
  return groups.flatMap((group) => (canBeTested(group) ? [] : notReady(group, why)));
}

export function checkProcesses(group: Group): Finding[] {
  // Instances that launch while AddToLoadBalancer is suspended are never registered, even after it is resumed.
  const hasLoadBalancer = group.targetGroupArns.length + group.classicLoadBalancers.length > 0;
  const needed = hasLoadBalancer ? [...NEEDED_PROCESSES, 'AddToLoadBalancer'] : NEEDED_PROCESSES;
  const suspended = needed.filter((name) => group.suspendedProcesses.includes(name));
  if (suspended.length === 0) return [];
  return notReady(
    group,
    `has suspended ${abridgedList(suspended)}, which a refresh needs. Find out why, then resume it.`,
  );
}

/**
 * Refuses an instance type whose weight is the whole desired capacity. One new instance would meet the minimum by
 * itself, and Auto Scaling could then terminate all the old ones at once.
 */
export function checkWeights(group: Group): Finding[] {
  const heavy = overridesOf(group.setting).filter(
    ({ WeightedCapacity = '1' }) => Number(WeightedCapacity) >= Math.max(2, group.desired),
  );
  if (heavy.length === 0 || group.instances.filter(({ state }) => state === 'InService').length < 2) return [];
  const weights = heavy.map(
    ({ InstanceType = 'an override', WeightedCapacity }) => `${InstanceType} a weight of ${WeightedCapacity}`,
  );
  return notReady(
    group,
    `has a desired capacity of ${group.desired} and gives ${abridgedList(weights)}, so one new instance could replace all the old ones at once. ` +
      'Take that type out, or raise the capacity above its weight.',
  );
}

export function checkStandby(group: Group): Finding[] {
  const ids = group.instances.filter(({ state }) => state.endsWith('Standby')).map(({ id }) => id);
  if (ids.length === 0) return [];
  return notReady(
    group,
    `has ${abridgedList(ids)} in Standby, which a refresh cannot replace. Return it to service or detach it.`,
  );
}

/** Refuses scale-in protection that a person or another tool has set. Not for groups whose protection ECS manages. */
export function checkProtection(group: Group): Finding[] {
  const ids = group.instances
    .filter((host) => host.protected && !host.state.startsWith('Terminat'))
    .map(({ id }) => id);
  if (ids.length === 0) return [];
  return notReady(
    group,
    `has ${abridgedList(ids)} protected from scale-in, and not by ECS. A refresh would replace it regardless, ` +
      'so lift the protection once its work is done.',
  );
}
