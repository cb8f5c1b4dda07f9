// Moves one host through its states at each poll. A launched host is `proving` while it goes through its checks, `held`
// at the launch hook once it has passed them, then `admitted` and `serving`. A departing host is `draining`, and is
// `released` once it is empty.
import { ifKnown } from '../../../model/read.ts';
import type { GroupFacts, HostObservation, HostUpdate } from '../../analysis/host-facts.ts';
import { actOn, wakeIn } from '../../effects.ts';
import { type Draining, type Host, isWarm } from '../../state/host.ts';
import { reportSlowDrain } from './drain.ts';
import { answer, releaseRejected, releaseTerminating } from './leave.ts';
import { prove, watch } from './prove.ts';

/**
 * Takes one host as far through its states as this poll's reads allow. It works the same in every phase, and is pure.
 */
export function advanceHost(before: Host, observed: HostObservation, groupFacts: GroupFacts): HostUpdate {
  const host = noteWork(before, observed);
  const { state } = host;
  // `watch` checks that a host which has passed its checks stays healthy. Old hosts in service are not watched.
  const isWatched = !host.failure && !isWarm(host) && (host.side !== 'old' || state.is !== 'serving');
  const watched = (): HostUpdate => (isWatched ? watch(host, observed) : { host, effects: [] });
  switch (state.is) {
    case 'proving':
      return prove(host, state, observed, groupFacts);
    case 'held':
    case 'serving':
      return watched();
    case 'admitted': {
      const update = watched();
      // `answer` completes the lifecycle action that holds the host.
      return { host: update.host, effects: [...update.effects, ...answer(host, state, observed)] };
    }
    case 'draining':
      return advanceDrain(host, state, observed, groupFacts);
    case 'released':
      return { host, effects: answer(host, state, observed) };
    default:
      return { host, effects: [] };
  }
}

/**
 * What follows a drain depends on its reason. `trial`: the host stays, and only its tasks move. `evicted`: it has
 * failed in service, so we ask for its termination. `victim`: Auto Scaling is terminating it. `rejected`: its launch is
 * to be abandoned.
 */
function advanceDrain(host: Host, state: Draining, observed: HostObservation, groupFacts: GroupFacts): HostUpdate {
  switch (state.why) {
    case 'trial':
      return { host, effects: reportSlowDrain(host, state, observed, groupFacts) };
    case 'evicted':
      return { host, effects: [actOn(host, { type: 'evict' }), wakeIn(2)] };
    case 'victim':
      return releaseTerminating(host, state, observed, groupFacts);
    case 'rejected':
      return releaseRejected(host, state, observed, groupFacts);
  }
}

/** Notes when the host was first seen with a task (`times.busy`). One that never had any needs less care in a drain. */
function noteWork(host: Host, { node, tasks, now }: HostObservation): Host {
  const isBusy = Boolean(ifKnown(node)?.load || ifKnown(tasks)?.length);
  return isBusy && host.times.busy === undefined ? { ...host, times: { ...host.times, busy: now } } : host;
}
