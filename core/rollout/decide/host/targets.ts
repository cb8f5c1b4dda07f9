// Takes a rejected host out of its target groups before its launch is abandoned. We registered it there ourselves, to
// check its health while the launch hook held it, so it may be serving requests.
import { ifKnown } from '../../../model/read.ts';
import type { GroupFacts, HostObservation } from '../../analysis/host-facts.ts';
import { actOn, type Effect, secondsBetween } from '../../effects.ts';
import type { Host } from '../../state/host.ts';

/** The wait when target health cannot be read. It is a target group's default deregistration delay. */
const CONNECTIONS_DRAIN_WITHIN_SECONDS = 300;

/**
 * Whether a rejected host has left every target group that we put it in, and its connections have drained. `since` is
 * when the host was rejected. `times.targeted` is unset if it never reached the target group check.
 */
export function leaveTargets(
  host: Host,
  since: number,
  observed: HostObservation,
  groupFacts: GroupFacts,
): { isOut: boolean; effects: Effect[] } {
  if (host.times.targeted === undefined) return { isOut: true, effects: [] };
  const targets = ifKnown(observed.targets);
  const serving = targets?.flatMap(([arn, target]) => (target && !target.state.endsWith('draining') ? arn : []));
  // A rollback whose reads keep failing cannot see the host leave, so it goes by the time.
  const isPresumedOut =
    groupFacts.goesBackWithoutReads && secondsBetween(since, observed.now) >= CONNECTIONS_DRAIN_WITHIN_SECONDS;
  return {
    isOut: targets ? targets.every(([, target]) => !target) : isPresumedOut,
    effects: (serving ?? groupFacts.targetGroups).map((targetGroup) =>
      actOn(host, { type: 'deregister-targets', targetGroup }),
    ),
  };
}
