// Invariants 3 and 5: each outcome has a reason in the world, the hosts bear it out, and users' steps ran.
import assert from 'node:assert/strict';
import { MINUTE, NEW_AMI, OLD_AMI } from '../support/scenario.ts';
import { outcomeOf } from '../support/story.ts';
import type { Facts } from './world-facts.ts';
import { MEDDLING, type Meddling } from './world-meddling.ts';
import { excuseOfOutage } from './world-outage.ts';
import { HAZARDS, type Hazard } from './world-troubles.ts';

function causesOfFlaw({ draw, flaw, sharesCluster, has }: Facts): string[] {
  // One host that fails at the gate is replaced, and decides nothing.
  if (!flaw || (flaw.shows === 'at the gate' && draw.flaw?.launches?.length === 1)) return [];
  const hitsTasks = flaw.shows !== 'at the gate';
  return [
    ...flaw.causes,
    // A step needs a host that works, and may be the first to find that this one does not.
    ...(draw.steps === 'task' && (hitsTasks || flaw.fault.kind === 'host-lacks') ? ['step-failed'] : []),
    // Tasks can fail on the other fleet's new hosts, which this refresh does not judge.
    ...(sharesCluster && hitsTasks ? ['drain-timeout'] : []),
    // A service that is also being deployed badly stays short whatever the hosts do.
    ...(has('a broken deploy') && hitsTasks ? ['drain-timeout'] : []),
    ...(draw.work.servesTarget && hitsTasks ? ['target-unhealthy'] : []),
    // A type of the mix that no old host has cannot be compared, so only the trial finds that tasks do not fit.
    ...(draw.flaw?.name === 'it lacks memory' && draw.kind === 'instance type overrides' ? ['drain-timeout'] : []),
    // Without its agent a host keeps no task running, and finishes no proof.
    ...(flaw.fault.kind === 'agent-disconnects' ? ['tasks-failing'] : []),
  ];
}

/** Each outcome other than the wanted one needs something in the world that explains it. */
export function endsForAReason(facts: Facts): void {
  const { draw, trace, fleet, records, deed, isTry } = facts;
  const isStopped = draw.stops !== undefined && fleet.name === 'shop';
  const mayFindNoTask =
    !facts.tasksMustLand || facts.sharesCluster || draw.layout.startsWith('two groups') || !facts.isUndisturbed;
  const { trial, minHealthyPercentage = 100 } = draw.rollout;
  const requiresTrial = isTry || (trial?.required ?? (trial?.hosts !== 0 && minHealthyPercentage === 100));
  const excuses = [
    isTry ? /^trial-passed/ : /^succeeded/,
    ...causesOfFlaw(facts).map((code) => new RegExp(`^rolled-back: ${code}`)),
    ...draw.hazards.map(({ name }) => (HAZARDS[name] as Hazard).excuses),
    deed && (MEDDLING[deed.name] as Meddling).excuses,
    isStopped && /^cancelled/,
    // A try that follows a failed rollback may find no old host, and so no sign that the service crashes anyway.
    facts.has('a flaky service') &&
      records.some(({ outcome }) => outcome === 'failed') &&
      /^rolled-back: tasks-failing/,
    excuseOfOutage(facts),
    !draw.assume.hookHoldsRefresh && /^rolled-back: gate-bypassed/,
    requiresTrial && mayFindNoTask && /^rolled-back: untried/,
    // The two fleets of one cluster race for it, and a person's start does not queue.
    isTry && draw.layout === 'two fleets in one cluster' && /^refused: busy/,
  ];
  for (const record of records) {
    const isExplained = excuses.some((excuse) => excuse instanceof RegExp && excuse.test(outcomeOf(record)));
    assert.ok(isExplained, `nothing explains ${outcomeOf(record)}: ${record.cause?.message}`);
  }
  // An execution that is stopped before its claim leaves nothing.
  const wasStoppedFirst = isStopped && trace.firstLaunch(NEW_AMI) === undefined;
  // Beside a try, only the scheduled dispatch starts the other fleet, and a short try ends the world before that.
  const wasNeverDue = draw.isTry && !isTry && trace.extras.seconds <= 5 * MINUTE;
  assert.ok(records.length > 0 || wasStoppedFirst || wasNeverDue, 'there is no record');

  // Once every host is admitted the hook has nothing left to hold.
  const { Instances = [], DesiredCapacity = 0 } = deed?.group ?? {};
  const fresh = Instances.filter(({ ImageId }) => ImageId === NEW_AMI);
  if (facts.did('deletes the launch hook') && fresh.length > 0 && fresh.length < DesiredCapacity)
    assert.ok(records[0]?.outcome !== 'succeeded', 'it went on without its launch hook');
}

export function hostsBearItOut({ last, endedAt, instancesAt, did, records }: Facts): void {
  const unwanted = { succeeded: OLD_AMI, 'rolled-back': NEW_AMI, 'trial-passed': NEW_AMI }[last?.outcome as string];
  // Whoever takes the group over decides what it launches from then on.
  if (!unwanted || did('starts their own instance refresh') || records.some(({ outcome }) => outcome === 'failed'))
    return;
  const isRepointed = did('points the group at their template', 'applies the old launch setting again');
  for (const second of isRepointed ? [endedAt] : [endedAt, Number.POSITIVE_INFINITY]) {
    const left = instancesAt(second).filter(
      ({ imageId, state }) => imageId === unwanted && !state.includes('Terminat'),
    );
    assert.ok(
      left.length === 0,
      `after ending ${last?.outcome} it still has ${left.map(({ id }) => id)} of ${unwanted}`,
    );
  }
}

export function runsEachStep({ draw, trace, fleet, admissions, instances, last, isUndisturbed }: Facts): void {
  if (draw.steps !== 'invoke' || fleet.name !== 'shop' || last?.outcome !== 'succeeded' || !isUndisturbed) return;
  const calls = trace.extras.executions.map(({ input }) => JSON.parse(input).payload);
  // A control is abandoned before it enters service, so it is no host that the refresh retires.
  const hasServed = (id: string) => instances.some((row) => row.id === id && row.state === 'InService');
  const retired = instances.filter(
    ({ id, imageId, state }) => imageId === OLD_AMI && state === 'Terminated' && hasServed(id),
  );
  for (const [when, hosts] of [
    ['launch', admissions],
    ['terminate', retired],
  ] as const) {
    const missed = hosts.find(({ id }) => !calls.some((call) => call?.instanceId === id && call.when === when));
    assert.ok(!missed, `the ${when} step never ran for ${missed?.id}`);
  }
}
