// Records a "verdict" in the rollout's stored state: the decision to stop going forward, with its cause. The `stopping`
// phase follows, which cancels the instance refresh and restores the launch settings. The control's result is added to
// the verdict later.
import type { Control } from '../../model/record.ts';
import { explainControl } from '../diagnosis/explain.ts';
import { currentGroup, type Rollout, type Verdict, verdictOf } from './rollout.ts';

/**
 * A second verdict, while the rollout is already going back, means that it cannot get back. The group then keeps its
 * working hosts, and the first cause is kept in the message.
 */
export function turnBack(rollout: Rollout, verdict: Verdict, now: number): Rollout {
  const first = verdictOf(rollout);
  const isAboutSetting = verdict.cause?.code === 'rollback-failed';
  // The fleet is already back when a control begins, so whatever goes wrong then only ends the control.
  if (rollout.phase.is === 'control' && !isAboutSetting) return endControl(rollout, { result: 'unavailable' }, now);
  // A `rollback-failed` is about one group's launch setting, which the code that reported it has dealt with.
  const failedIn = first && !isAboutSetting && currentGroup(rollout);
  // If neither version can be launched, as in a shortage of capacity, the way back has served as the control.
  const launchesNeither = first?.cause?.code === 'launch-failed' && verdict.cause?.code === 'launch-failed';
  const message = `${failedIn} could not launch an instance on either version, so the change is not quarantined.`;
  const control = launchesNeither ? { control: { result: 'failed' } as const } : {};
  const stopped = first ? { ...cannotGoBack(first, verdict.cause?.message ?? ''), ...control } : verdict;
  const gaveUp = { wayBackFailed: true, prefersNewVersion: first && isOnlyOldVersionBroken(first, verdict) };
  return {
    ...rollout,
    phase: { is: 'stopping', verdict: stopped, since: now },
    warnings: launchesNeither ? [{ code: 'old-version-fails', message }, ...rollout.warnings] : rollout.warnings,
    groups: rollout.groups.map((group) => (group.name === failedIn ? { ...group, ...gaveUp } : group)),
    clock: { ...rollout.clock, movedAt: now, surveyAt: now },
  };
}

/**
 * Whether the way back ended because the old version gives no working host, while the refresh had found no such fault
 * in the new one. If both have failed, the old version is the one that has worked before.
 */
function isOnlyOldVersionBroken(ofRefresh: Verdict, ofWayBack: Verdict): boolean {
  // `blamesImage` quarantines the change, and `failedCheck` is a check that hosts failed. An alarm does not count: it
  // is blamed on the change, but the hosts have passed their checks.
  const findsFault = ({ blamesImage, failedCheck, cause }: Verdict): boolean =>
    (blamesImage && cause?.code !== 'alarm') || failedCheck !== undefined || cause?.code === 'launch-failed';
  return findsFault(ofWayBack) && !findsFault(ofRefresh);
}

/** Turns the verdict into a failed rollback, whose message gives both `why` and the first cause. */
export function cannotGoBack(first: Verdict, why: string): Verdict {
  const because = first.cause?.message ?? 'its trial had passed.';
  const message = first.outcome === 'failed' ? `${because}\n${why}` : `${why}\nIt was going back because: ${because}`;
  return { ...first, outcome: 'failed', cause: { code: 'rollback-failed', message } };
}

/**
 * Records the control's result: the change is blamed if the old version passed, and not if it failed too. Without a
 * result the blame stays as it was. After a `control` phase the rollout returns to `stopping`, which removes the host
 * that was launched for it.
 */
export function endControl(rollout: Rollout, control: Control, now: number): Rollout {
  const { phase, warnings, clock } = rollout;
  if (!('verdict' in phase) || !phase.verdict?.failedCheck || !phase.verdict.cause) return rollout;
  const { cause, failedCheck } = phase.verdict;
  const hasFailed = control.result === 'failed';
  const blamesImage = control.result === 'unavailable' ? phase.verdict.blamesImage : !hasFailed;
  const explanation = explainControl(control, failedCheck.group, blamesImage);
  const verdict: Verdict = {
    ...phase.verdict,
    control,
    blamesImage,
    cause: { ...cause, message: `${cause.message}\n${explanation}` },
  };
  return {
    ...rollout,
    phase: phase.is === 'control' ? { is: 'stopping', verdict, since: now } : { ...phase, verdict },
    warnings: hasFailed ? [{ code: 'old-version-fails', message: explanation }, ...warnings] : warnings,
    clock: { ...clock, movedAt: now },
  };
}
