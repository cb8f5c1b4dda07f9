// Invariants 2 and 3: a change is proven only by work that ran on its hosts, and old hosts stay until then.
// The service's own claims are checked here, and never serve as an excuse.
import assert from 'node:assert/strict';
import { isProven } from '../../core/model/record.ts';
import { NEW_AMI, OLD_AMI } from '../support/scenario.ts';
import { publishedAt } from './world-build.ts';
import type { Facts } from './world-facts.ts';
import { DEFAULT_BAKE_SECONDS, TRIAL_SECONDS } from './world-times.ts';
import { secondsOnNewHosts, servicesOnOldHostsAt } from './world-work.ts';

const ROUNDING_SECONDS = 1;

/** `trial.hosts: 0` lifts the wait for each service. */
const waitsForEachService = ({ draw }: Facts) => draw.rollout.trial?.hosts !== 0;

function isPublished({ trace, fleet }: Facts): boolean {
  return trace.after.Parameters.some(({ Name, Value }) => Name === publishedAt(fleet.name) && Value === NEW_AMI);
}

/** The services that had a healthy task on an old host from the first try's start until it could use a new one. */
function owedServices({ runs, tries, secondOf, instances, trace }: Facts): string[] {
  const isNew = (id: string) => instances.some((row) => row.id === id && row.imageId === NEW_AMI);
  const startedAt = tries[0] ? secondOf(tries[0].startedAt) : 0;
  const joinedAt = trace.rows('agent').find(({ id }) => isNew(id))?.at ?? startedAt;
  const stillThere = servicesOnOldHostsAt(runs, joinedAt);
  return servicesOnOldHostsAt(runs, startedAt).filter((service) => stillThere.includes(service));
}

function unprovenServicesAt(facts: Facts, second: number): string[] {
  return owedServices(facts).filter((service) => {
    const lengths = secondsOnNewHosts(facts.runs, service, second);
    // A deploy stops healthy tasks, and the time that they ran counts.
    const isDeployed = service === 'shop-app' && facts.has('a deploy', 'a broken deploy');
    const shown = isDeployed ? lengths.reduce((sum, each) => sum + each, 0) : Math.max(0, ...lengths);
    return shown < secondsOwedBy(facts, service) - ROUNDING_SECONDS;
  });
}

function secondsOwedBy({ trace }: Facts, service: string): number {
  // A task of a service that crashes on every host may never last a whole trial, and owes half its usual life.
  const usualLives = trace.before.faults.flatMap((fault) =>
    fault.kind === 'service-flaky' && fault.service === service ? [fault.every] : [],
  );
  return Math.min(TRIAL_SECONDS, ...usualLives.map((life) => life / 2));
}

export function keepsAnOldHostForEachService(facts: Facts): void {
  const { draw, fleet, instances, instancesAt, isUndisturbed } = facts;
  if (!isUndisturbed || !waitsForEachService(facts) || (draw.rollout.minHealthyPercentage ?? 100) < 100) return;
  const lastExit = instances.find(
    ({ at, imageId, state }) =>
      imageId === OLD_AMI &&
      state.startsWith('Terminating') &&
      !instancesAt(at).some((row) => row.imageId === OLD_AMI && row.state === 'InService'),
  );
  if (!fleet.cluster || !lastExit) return;
  const unproven = unprovenServicesAt(facts, lastExit.at);
  assert.ok(unproven.length === 0, `the last old host left at second ${lastExit.at}, before ${unproven} had passed`);
}

export function provesOnlyWhatRan(facts: Facts): void {
  const { fleet, records, runs, trace, secondOf, instances } = facts;
  const success = records.find(({ outcome }) => outcome === 'succeeded');
  assert.ok(success || !isPublished(facts), 'it is published, and no refresh succeeded');
  if (!success || !(isPublished(facts) || isProven(success))) return;

  const hasBooted = (id: string) => trace.rows('booted').some((row) => row.id === id);
  assert.ok(
    instances.some(({ id, imageId }) => imageId === NEW_AMI && hasBooted(id)),
    'it was called proven, and no host of it ever booted',
  );
  if (!fleet.cluster) return;
  // Work that runs after an unproven success can still prove the change.
  const provenAt = isProven(success) ? secondOf(success.endedAt) : trace.extras.seconds;
  const hasWorked = runs.some(({ isOnNewAmi, from }) => isOnNewAmi && from <= provenAt);
  assert.ok(hasWorked || trace.before.jobs.length > 0, 'it was called proven, and no task was healthy on a new host');
  const unproven = waitsForEachService(facts) ? unprovenServicesAt(facts, provenAt) : [];
  assert.ok(unproven.length === 0, `it was called proven before ${unproven} had run for the trial's time`);
}

export function bakesForLongEnough({ draw, records, runs, instances, admissions, secondOf }: Facts): void {
  const success = records.find(isProven);
  if (!success || draw.rollout.bakeTime !== undefined) return;
  // A canary is removed again, and may never enter service.
  const firstLaunch = instances.find(({ imageId }) => imageId === NEW_AMI);
  const starts = draw.ecs ? runs.filter(({ isOnNewAmi }) => isOnNewAmi).map(({ from }) => from) : [admissions[0]?.at];
  const from = starts[0] ?? firstLaunch?.at ?? 0;
  const baked = Math.round(secondOf(success.endedAt) - from);
  assert.ok(draw.isEmpty || baked >= DEFAULT_BAKE_SECONDS - ROUNDING_SECONDS, `it baked for only ${baked} s`);
}

export function provesNoBrokenAmi(facts: Facts): void {
  const { draw, trace, records, last, flaw, brokenService, isTry } = facts;
  const hasPassed = isPublished(facts) || records.some(isProven) || last?.outcome === 'trial-passed';
  if (!facts.isBroken || !hasPassed) return;
  // A try has only one batch's room, and passes once any service has.
  const mustTry = waitsForEachService(facts) && !isTry ? owedServices(facts) : [];
  const hadNoSay = brokenService !== undefined && !mustTry.includes(brokenService) && facts.struckAt === undefined;
  // A try has no bake. Nor can crash rates tell a flaky service's late crashes from its usual ones.
  const replicas = trace.before.services.filter(({ serviceName }) => serviceName.startsWith('shop-'));
  const hitsOnlyTheFlakyOne = brokenService === 'shop-app' || replicas.length === 1;
  const isMasked = facts.has('a flaky service') && flaw?.fault.kind === 'tasks-crash' && hitsOnlyTheFlakyOne;
  const isTooLate = flaw?.shows === 'later' && (isTry || isMasked);
  assert.ok(hadNoSay || isTooLate, `it was called proven, though ${draw.flaw?.name}`);
}

/** With the old hosts gone, the work can only be on the new ones. */
export function publishesAGoodAmi(facts: Facts): void {
  const { draw, flaw, last, sharesCluster } = facts;
  if (flaw || last?.outcome !== 'succeeded' || sharesCluster || (draw.isEmpty && draw.ecs)) return;
  // A deploy that is still crashing when the bake ends looks the same as hosts that can no longer start a task.
  const endedAt = facts.secondOf(last.endedAt);
  const isStillCrashing = (event) =>
    event.type === 'deploy' &&
    event.broken &&
    event.at < endedAt &&
    endedAt - ROUNDING_SECONDS < event.at + event.seconds;
  if (facts.trace.before.events.some(isStillCrashing)) return;
  assert.ok(isPublished(facts), 'a good AMI took over the work, and is not published');
}

export function namesOnlyWhatRan({ records, runs, secondOf }: Facts): void {
  for (const { evidence, endedAt } of records)
    for (const service of evidence?.services ?? [])
      assert.ok(
        secondsOnNewHosts(runs, service, secondOf(endedAt)).length > 0,
        `${service} is said to have run healthy on a new host, and never did`,
      );
}
