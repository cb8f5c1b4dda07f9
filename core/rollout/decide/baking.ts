// Keeps watching after the last instance, with the gate off. Each poll looks at one group, in turn.
import { formatDuration } from '../../config/duration.ts';
import { enterPhase, type Verdict } from '../progress.ts';
import { alarmsAreBlind, alarmVerdict } from './alarms.ts';
import { evict } from './departures.ts';
import { hostsVerdict } from './failed-hosts.ts';
import { incomingHosts } from './health.ts';
import { repointedVerdict } from './launch-setting.ts';
import type { Turn } from './turn.ts';
import { cancelRequest } from './verdict.ts';

export function bake(turn: Turn): Verdict | undefined {
  const { progress, rules } = turn;
  const last = rules.groups.length - 1;
  failUnregistered(turn);
  const verdict =
    cancelRequest(turn) ?? hostsVerdict(turn) ?? alarmVerdict(turn) ?? repointedVerdict(turn, turn.forward.setting);
  if (verdict) return verdict;
  for (const host of turn.hosts.filter(({ evicted }) => evicted)) evict(turn, host);
  progress.waitingFor = 'the bake time';

  const isUndecided =
    progress.leg.strayedAt !== undefined ||
    incomingHosts(turn).some((host) => host.failure || host.disconnectedAt !== undefined);
  const isDue = turn.isOver(progress.phaseSince, rules.bakeTime) && !alarmsAreBlind(turn);
  if (isUndecided || !turn.demandSurvey()) return undefined;
  progress.bakedGroups = isDue ? (progress.bakedGroups ?? 0) + 1 : 0;
  if (progress.bakedGroups > last) enterPhase(progress, 'done', turn.now);
  else if (isDue) turn.surveyNext();
  progress.groupIndex = (progress.groupIndex + 1) % (last + 1);
  return undefined;
}

/** A host that is launched now meets no gate, and can still show that the AMI does not work. */
function failUnregistered(turn: Turn): void {
  const { cluster, readyTimeout } = turn.rules;
  for (const host of incomingHosts(turn).filter(({ provenAt }) => provenAt === undefined)) {
    if (turn.registration(host) === null && turn.secondsSince(host.launchedAt ?? turn.now) >= readyTimeout) {
      turn.fail(
        host,
        'never-registered',
        `did not register in the cluster ${cluster} within ${formatDuration(readyTimeout)}`,
      );
    }
  }
}
