// Invariants 1 and 2: what a refresh may cost.
import assert from 'node:assert/strict';
import { capacityOver } from '../../simulator/runner/measures.ts';
import { OLD_AMI } from '../support/scenario.ts';
import type { Facts } from './world-facts.ts';
import { periodOf } from './world-outage.ts';

const FAIL_SAFE_DRAIN_SECONDS = 480;

/** The hosts of a group that a person or EC2 has taken by that second, whatever the gate says. */
function takenByOthers({ deed, did, reclaims, instances }: Facts, group: string, second: number): number {
  const terminated = deed && did('terminates a host') ? [{ id: deed.instanceId, at: deed.at }] : [];
  const isOfGroup = (id?: string) => instances.some((row) => row.id === id && row.group === group);
  return [...terminated, ...reclaims].filter(({ id, at }) => at <= second && isOfGroup(id)).length;
}

/** With the trial switched off, a host that can run no task enters service. Removing it takes no capacity away. */
function untriedAndGone({ draw, flaw, victims, instances }: Facts, group: string, second: number): number {
  if (draw.rollout.trial?.hosts !== 0 || !flaw?.fault.kind.startsWith('tasks-')) return 0;
  const hasBeen = (id: string, state: string) =>
    instances.some((row) => row.id === id && row.group === group && row.state === state && row.at <= second);
  return victims.filter(({ id }) => hasBeen(id, 'InService') && hasBeen(id, 'Terminating')).length;
}

const lostAgents = ({ flaw, victims }: Facts) =>
  flaw?.fault.kind === 'agent-disconnects' ? victims.map(({ id }) => id) : [];
/** Deleting the hook abandons the held hosts, and AWS may take those past the termination hook. */
const dropsHeldHosts = ({ draw, did }: Facts) =>
  did('deletes the launch hook') && !draw.assume.abandonFiresTerminationHook;

/**
 * The held hosts that the fail-safe abandoned after it had drained them for as long as it can wait. Their tasks had
 * nowhere to go, and no host could be launched for them until the launch hook was gone.
 */
function undrainableInOutage({ draw, trace, instances }: Facts): { id: string; at: number }[] {
  if (!draw.outage) return [];
  const { from, until } = periodOf(draw);
  const hasServed = (id: string) => instances.some((row) => row.id === id && row.state === 'InService');
  const drainedAt = (id: string) => trace.rows('drain').findLast((row) => row.id === id && row.draining)?.at ?? until;
  return instances.filter(
    ({ id, at, tasksKilled }) =>
      tasksKilled && at > from && at < until && !hasServed(id) && at - drainedAt(id) >= FAIL_SAFE_DRAIN_SECONDS,
  );
}

/** From then on hosts go on someone else's terms: by their instance refresh, or while no hook is on the group. */
function handedOverAt({ deed, did }: Facts): number {
  const isUngated =
    did('scales in', 'scales out and in again', 'terminates a host', 'rebalances the group') && !deed?.gateWasOn;
  return deed && (isUngated || did('starts their own instance refresh')) ? deed.at : Number.POSITIVE_INFINITY;
}

export function keepsCapacity(facts: Facts): void {
  const { trace, fleet, groups, sizesOf, lostToBypass } = facts;
  const timeline = trace.timeline.filter(({ at }) => at < handedOverAt(facts));
  for (const { AutoScalingGroupName: name } of groups) {
    const promised = Math.ceil((Math.min(...sizesOf(name)) * fleet.rollout.minHealthyPercentage) / 100);
    for (const { at, value } of capacityOver(timeline, [name], fleet.cluster)) {
      const excused = takenByOthers(facts, name, at) + untriedAndGone(facts, name, at) + lostAgents(facts).length;
      const floor = promised - excused - lostToBypass;
      assert.ok(value >= floor, `${name} fell to ${value} working instances at second ${at}, below ${floor}`);
    }
  }
}

export function killsNoTask(facts: Facts): void {
  const wasHeld = (id: string) =>
    facts.deed?.group.Instances?.some((each) => each.InstanceId === id && each.LifecycleState === 'Pending:Wait');
  // Two minutes' notice is no drain.
  const wasReclaimed = (id: string) => facts.reclaims.some((notice) => notice.id === id);
  const isPastHelp = (id: string) =>
    wasReclaimed(id) ||
    undrainableInOutage(facts).some((host) => host.id === id) ||
    lostAgents(facts).includes(id) ||
    (dropsHeldHosts(facts) && wasHeld(id));
  const killers = facts.instances.filter(
    ({ id, at, tasksKilled = 0 }) => tasksKilled > 0 && at < handedOverAt(facts) && !isPastHelp(id),
  );
  assert.ok(killers.length === 0, `tasks died with ${killers.map(({ id, at }) => `${id} at second ${at}`)}`);
}

/** Each service keeps its own minimum, unless its tasks die where they run. */
export function keepsTasksRunning(facts: Facts): void {
  const { draw, trace, fleet, has } = facts;
  if (draw.flaw?.name.endsWith('later') || fleet.name !== 'shop' || dropsHeldHosts(facts)) return;
  for (const { serviceName, desiredCount, deploymentConfiguration } of trace.before.services) {
    if (serviceName === 'shop-app' && has('a flaky service')) continue;
    const least = Math.ceil((desiredCount * (deploymentConfiguration?.minimumHealthyPercent ?? 100)) / 100);
    // Any fleet's reclaimed host takes its own tasks with it, and no others.
    const reclaimedBy = (second: number) =>
      trace
        .rows('task')
        .filter(
          ({ service, host, healthy, at }) =>
            service === serviceName &&
            !healthy &&
            at <= second &&
            trace.rows('spot').some((notice) => notice.id === host && notice.at <= at),
        ).length;
    const until = Math.min(handedOverAt(facts), ...undrainableInOutage(facts).map(({ at }) => at));
    const dip = trace
      .rows('tasks')
      .find((row) => row.service === serviceName && row.at < until && row.healthy + reclaimedBy(row.at) < least);
    assert.ok(!dip, `${serviceName} fell below ${least} healthy tasks at second ${dip?.at}`);
  }
}

/** `batchSize`, `pause` and batch steps. They pace the refresh, not hosts that fail or that others send away. */
export function keepsThePace(facts: Facts): void {
  const { draw, fleet, groups, instances, instancesAt, admissions, last } = facts;
  if (!facts.isUndisturbed || facts.flaw || last?.outcome !== 'succeeded' || facts.records.length > 1) return;
  const { batchSize = Number.POSITIVE_INFINITY, pause = 0, minHealthyPercentage } = fleet.rollout;
  for (const { AutoScalingGroupName: name } of draw.rollout.batchSize ? groups : []) {
    const rows = instances.filter(({ group }) => group === name);
    for (const { at } of rows) {
      const leaving = instancesAt(at).filter(({ group, state }) => group === name && state.startsWith('Terminating'));
      assert.ok(leaving.length <= batchSize, `${leaving.length} hosts were leaving ${name} at second ${at}`);
    }
    for (const { at } of admissions.filter(({ group }) => group === name)) {
      const exit = rows.findLast((row) => row.state === 'Terminated' && row.at < at);
      assert.ok(!exit || at - exit.at >= pause, `a host was admitted at second ${at}, in the pause from ${exit?.at}`);
    }
  }
  // Below 100 the first old hosts go before any admission, and leave nobody to fail the step.
  if (draw.steps !== 'batch' || fleet.name !== 'shop' || minHealthyPercentage < 100) return;
  const wellAt =
    facts.trace.before.faults.find((fault) => 'command' in fault && fault.command === 'on-batch')?.until ?? 0;
  assert.ok(
    admissions.every(({ at }) => at >= wellAt),
    `a host was admitted before the group was well, at second ${wellAt}`,
  );
}

export function sparesOldHosts(facts: Facts): void {
  const { groups, instances, sizesOf, endedAt, lostToBypass } = facts;
  const until = Math.min(endedAt, handedOverAt(facts));
  // The fail-safe abandons whatever the hook holds, which a scale-out may have taken from the warm pool.
  const mayBeAbandoned = (state: string) => facts.draw.outage !== undefined && state.startsWith('Warmed');
  const originals = new Set(
    instances.filter(({ at, state }) => at === 0 && !mayBeAbandoned(state)).map(({ id }) => id),
  );
  const lost = new Set(
    instances
      .filter(({ id, at, state }) => originals.has(id) && at < until && state.startsWith('Terminat'))
      .map(({ id }) => id),
  );
  // A group that a person makes smaller has to lose old hosts. One that grew on the old AMI may lose any of them.
  const sizes = groups.map(({ AutoScalingGroupName }) => sizesOf(AutoScalingGroupName));
  const shrunk = facts.did('scales in') ? sizes.reduce((sum, each) => sum + each[0] - Math.min(...each), 0) : 0;
  const hasFallen = sizes.some((each) => each.some((size, index) => size < (each[index - 1] ?? 0)));
  const grown = new Set(
    instances.filter(({ id, imageId }) => imageId === OLD_AMI && !originals.has(id)).map(({ id }) => id),
  );
  const allowed =
    costOfFlaw(facts) +
    Number(facts.did('terminates a host', 'rebalances the group')) +
    lostToBypass +
    shrunk +
    (hasFallen ? grown.size : 0);
  assert.ok(lost.size <= allowed, `${lost.size} old hosts were lost, and ${allowed} may be`);
}

/** The old hosts that finding out may cost. */
function costOfFlaw(facts: Facts): number {
  const { draw, fleet, flaw, struckAt, admissions, batch } = facts;
  // docs/rollout.md states this limit: no skip matching, and protection that is not ours to use.
  const matchesNoHost = ['an image from a parameter', 'instance requirements', 'a launch configuration'].includes(
    draw.kind,
  );
  const isProtected = facts.groups.some((group) => group.NewInstancesProtectedFromScaleIn);
  const wentBack = facts.isTry || facts.isBroken;
  if (wentBack && matchesNoHost && isProtected && admissions.length > 0) return Number.POSITIVE_INFINITY;
  if (facts.isTry) return 0;
  if (!facts.isBroken || flaw?.shows === 'later' || fleet.rollout.minHealthyPercentage < 100)
    return Number.POSITIVE_INFINITY;
  if (flaw?.shows === 'at the gate') return 0;
  const hasTrial = fleet.rollout.trial.hosts !== 0;
  if (hasTrial && facts.tasksMustLand && facts.isUndisturbed && !facts.brokenService && !facts.sharesCluster) return 0;
  // The trial may not have reached the flaw, so the count begins where a task first met it.
  if (struckAt === undefined) return Number.POSITIVE_INFINITY;
  // An admission that was decided just before is still on its way.
  const paid = admissions.filter(({ at }) => at <= struckAt + (draw.hazards.length > 0 ? 60 : 2)).length;
  return hasTrial && paid === 0 ? 0 : paid + batch;
}

/** Not by a scale-out either, nor in a group whose turn has not come. */
export function admitsNoBrokenHost(facts: Facts): void {
  if (!facts.isBroken || facts.flaw?.shows !== 'at the gate' || facts.did('deletes the launch hook')) return;
  // A rejected host whose tasks have nowhere to go passes through service, since only that makes Auto Scaling launch
  // a host for them. It stays closed to tasks, and is on its way out again at once.
  const onlyPassesThrough = ({ id, at }: { id: string; at: number }) => {
    const drain = facts.trace.rows('drain').findLast((row) => row.id === id);
    const isEmpty = facts.trace.rows('empty').some((row) => row.id === id && row.at <= at);
    const exit = facts.instances.find((row) => row.id === id && row.state.startsWith('Terminating'));
    return drain?.draining && drain.at < at && !isEmpty && exit !== undefined && exit.at - at < 60;
  };
  const first = facts.admissions.find((admission) => !onlyPassesThrough(admission));
  assert.ok(!first, `${first?.id} went into service in ${first?.group} at second ${first?.at}`);
}
