// Sums up a rollout's stored state for the record of the refresh: what it proved, what it cost, and which instances it
// added and removed. A host's `side` is `new` if it runs the change. `times.launched` is unset if it ran at the start,
// and `times.served` is when it entered service.

import { abridgedList } from '../config/wording.ts';
import type { Fleet } from '../model/fleet.ts';
import type { Control, RefreshRecord, ServiceEvidence } from '../model/record.ts';
import { hasLeft } from './state/host.ts';
import type { Rollout, ServiceRecord } from './state/rollout.ts';
import { awaitedControl, verdictOf } from './state/rollout.ts';

/**
 * Whether the fleet's own work has passed on new hosts. A daemon or a standalone task counts only where the cluster has
 * no other service, since it says nothing of the services that the hosts are there to run.
 */
export function hasRunWork({ services, hasRunJob }: Rollout['evidence']): boolean {
  // A service `hasPassed` once it has been healthy on a new host for long enough. It `mustPass` if it was healthy
  // before the refresh.
  const replicas = services.filter(({ isDaemon }) => !isDaemon);
  if (replicas.some(({ hasPassed }) => hasPassed)) return true;
  // `hasRunJob` means that a standalone task has exited with 0 on a new host.
  if (hasRunJob && !replicas.some(({ mustPass }) => mustPass)) return true;
  return replicas.length === 0 && services.some(({ hasPassed }) => hasPassed);
}

/** Why the new version cannot be called proven, or undefined if it can. The AMI's ID ends the sentence. */
export function whyUnproven(rollout: Rollout | undefined, { cluster, rollout: rule }: Fleet): string | undefined {
  if (!rollout?.evidence.hostProven) return 'No instance has run for long enough on';
  if (rollout.groups.some(({ hasWeakProof }) => hasWeakProof))
    return "The fleet's checks cannot tell a broken instance from a working one, so they give only a weak proof of";
  if (cluster === undefined) return undefined;
  const untried = evidenceOf(rollout).untried.filter((name) => !rule.trial.except?.includes(name));
  if (untried.length > 0)
    return `The service ${abridgedList(untried.slice(0, SERVICES_NAMED))} has not run for long enough on`;
  return hasRunWork(rollout.evidence) ? undefined : "None of the cluster's work has run on";
}

const SERVICES_NAMED = 10;

export function evidenceOf({ evidence }: Rollout): ServiceEvidence {
  const namesOf = (test: (service: ServiceRecord) => boolean): string[] =>
    evidence.services
      .filter(test)
      .map(({ name }) => name)
      .sort();
  return {
    services: namesOf(({ hasPassed }) => hasPassed),
    untried: namesOf(({ mustPass, hasPassed }) => mustPass && !hasPassed),
  };
}

/** Whether the refresh cost an old host or took a service down. Automatic retries are limited after such a refresh. */
export function wasCostly({ hosts, evidence, replaced }: Rollout): boolean {
  const admittedOne = Object.values(hosts).some(({ side, times }) => side === 'new' && times.admitted !== undefined);
  const lostOne = replaced > 0 || Object.values(hosts).some((host) => host.side === 'old' && hasLeft(host));
  return (admittedOne && lostOne) || evidence.hadOutage === true;
}

/**
 * The difference between the fleet before and after. A host that came and went is in neither list. A `released` host
 * has been let go to terminate, and `forgotten` lists original hosts that are gone and no longer stored.
 */
export function instanceChangesOf({ hosts, forgotten }: Rollout): NonNullable<RefreshRecord['instances']> {
  const all = Object.values(hosts).map(({ id, times, state }) => ({
    id,
    isOriginal: times.launched === undefined,
    isGone: state.is === 'gone' || state.is === 'released',
  }));
  return {
    added: all.flatMap(({ id, isOriginal, isGone }) => (!isOriginal && !isGone ? id : [])),
    removed: [...forgotten, ...all.flatMap(({ id, isOriginal, isGone }) => (isOriginal && isGone ? id : []))],
  };
}

/** Whether a new host that was launched during this refresh has entered service. */
export function hasServedNew({ hosts }: Rollout): boolean {
  return Object.values(hosts).some(
    ({ side, times }) => side === 'new' && times.served !== undefined && times.launched !== undefined,
  );
}

/**
 * The groups whose launch setting must stay as it is, because someone else chose it or the old one cannot be restored.
 */
export function groupsLeftAlone({ groups }: Rollout): string[] {
  return groups.flatMap(({ name, launch }) => (launch.is === 'left' ? name : []));
}

/** The control's result. It is `unavailable` if the refresh ended before the old version could be tried. */
export function controlOf(rollout: Rollout): Control | undefined {
  return awaitedControl(rollout) ? { result: 'unavailable' } : verdictOf(rollout)?.control;
}
