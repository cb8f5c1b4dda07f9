// Formats a status report as plain text, for the command line and Slack.
import { abridgedList } from '../../config/wording.ts';
import { describeVersions } from '../../model/plan.ts';
import { failsExecution } from '../../model/record.ts';
import type { RunView } from '../../rollout/view.ts';
import { describeWork } from './outcome.ts';
import type { Drift, FleetStatus, GroupStatus, ImageStatus, StandingStatus, StatusReport } from './types.ts';

const DAY_SECONDS = 86_400;

const PHASES: Record<RunView['phase'], string> = {
  planning: 'planning',
  'awaiting-approval': 'awaiting approval',
  'awaiting-turn': 'queued',
  starting: 'starting',
  trial: 'on trial',
  rolling: 'rolling',
  baking: 'baking',
  cancelling: 'cancelling',
  'rolling-back': 'rolling back',
  control: 'checking the old version',
  'cleaning-up': 'cleaning up',
  ended: 'ending',
};

const DRIFTS: Record<Drift, string> = {
  behind: 'behind the newest AMI',
  'behind-version': "behind its template's latest version",
  unpinned: 'on $Latest or $Default, so it launches new versions with no gate',
  mixed: 'runs several AMIs',
  'launches-other': 'would launch another AMI',
  reverted: 'taken off the AMI of its last refresh',
};

export function describePhase(phase: RunView['phase']): string {
  return PHASES[phase];
}

/** Each group with its instances, how the last refresh ended, and what happens next. */
export function describeFleet(status: FleetStatus): string[] {
  const { pause, blocker } = status;
  const lines = [
    ...status.groups.flatMap(describeGroup),
    ...describeLast(status),
    ...describeRollback(status),
    describeNext(status),
  ];
  if (pause && blocker?.code !== 'paused') {
    lines.push(
      `Paused by ${pause.by}${pause.until ? ` until ${pause.until}` : ''}${pause.reason ? `: ${pause.reason}` : ''}`,
    );
  }
  return lines;
}

function describeGroup({ name, images, drift, overdue, barred = [] }: GroupStatus): string[] {
  const notes = [...(overdue ? ['overdue'] : []), ...drift.map((reason) => DRIFTS[reason])];
  const members = images.flatMap(({ imageId, instanceIds }) => {
    const label = images.length > 1 ? `${imageId}: ` : '';
    return instanceIds.length > 0 ? `  ${label}${abridgedList(instanceIds)}` : [];
  });
  // `barred` lists the quarantined, withdrawn or excluded AMIs. `use` is the verb: "runs" or "launches".
  const faults = barred.map(({ use, imageId, message }) => `  It ${use} ${imageId}, and should not: ${message}`);
  return [
    [`${name}: ${images.map(describeCount).join(', ') || 'no instances'}`, ...notes].join('; '),
    ...members,
    ...faults,
  ];
}

function describeLast({ last }: FleetStatus): string[] {
  if (!last) return [];
  const { outcome, endedAt, cause } = last;
  const why = cause ? ` (${cause.code}): ${cause.message.split('\n')[0]}` : '';
  return [`Last: ${describeWork(last)}, ${outcome} at ${withoutFraction(endedAt)}${why}`];
}

function describeRollback({ rollback }: FleetStatus): string[] {
  if (!rollback) return [];
  return [`A rollback needs ${rollback.imageId}${rollback.available ? '' : ', which can no longer be launched'}`];
}

/** One fleet as a table row: its name, what it runs, what needs attention, and what happens next. */
export function summarizeFleet(status: FleetStatus): string[] {
  const { fleet, groups, overdue, pause, last, rollback, run, blocker, nextImageId, nextVersions } = status;
  const counts = new Map<string, number>();
  for (const { imageId, instances } of groups.flatMap(({ images }) => images))
    counts.set(imageId, (counts.get(imageId) ?? 0) + instances);
  const notes = new Set([
    ...groups.flatMap(({ barred = [] }) => barred.map(({ standing }) => standing)),
    ...(overdue ? ['overdue'] : []),
    ...groups.flatMap(({ drift }) => drift),
    ...(pause ? ['paused'] : []),
    ...(last && failsExecution(last.outcome) ? [`last ${last.outcome}`] : []),
    ...(rollback?.available === false ? ['no way back'] : []),
  ]);
  const runs = [...counts].map(([imageId, instances]) => `${instances} × ${imageId}`).join(', ');
  const next = nextVersions ? describeVersions({ numbers: nextVersions }) : nextImageId;
  const wait = blocker && `${blocker.code}${blocker.until ? ` until ${withoutFraction(blocker.until)}` : ''}`;
  const nextStep = run ? `${describeWork(run)}: ${PHASES[run.phase]}` : [next, wait].filter(Boolean).join(': ');
  return [fleet, runs || '-', [...notes].join(', ') || '-', nextStep];
}

/** Drops the fraction of a second from an ISO 8601 time. */
function withoutFraction(time: string): string {
  return time.replace(/\.\d+/, '');
}

/** For `status --image`: the instances that run the AMI, and whether it is tried, proven, withdrawn or quarantined. */
export function describeImage({ instances = [], image }: StatusReport): string[] {
  const lines = instances.map(
    ({ fleet, group, instanceId, state }) => `  ${instanceId}  ${fleet ?? '(no fleet)'}  ${group}  ${state}`,
  );
  const { known = true, launchedBy = [], standings = [] } = image ?? {};
  return [
    ...(known ? [] : ['EC2 does not list this AMI, and no fleet has a record of it. Check the ID and the region.']),
    `Instances that run this AMI: ${instances.length || 'none'}`,
    ...lines,
    ...(launchedBy.length > 0 ? [`Fleets that would launch it: ${abridgedList(launchedBy)}`] : []),
    ...(standings.length > 0 ? ['Its standing:', ...standings.map(describeStanding)] : []),
  ];
}

/** One line for a stored fact about an AMI: that it is tried, proven, withdrawn or quarantined. */
function describeStanding({ fleet, standing, at, by, reason }: StandingStatus): string {
  const what = `${standing}${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
  return `  ${withoutFraction(at)}  ${fleet ?? 'every fleet'}  ${what}`;
}

function describeCount({ imageId, name, ageSeconds, instances }: ImageStatus): string {
  const age = ageSeconds === undefined ? 'age unknown' : `${Math.floor(ageSeconds / DAY_SECONDS)}d old`;
  return `${instances} × ${imageId} (${name ? `${name}, ` : ''}${age})`;
}

/** The refresh under way (`run`), or else the next automatic one, with the `blocker` that keeps it from starting. */
function describeNext({ run, nextImageId, nextVersions, blocker }: FleetStatus): string {
  if (run) {
    const progress = run.total > 0 ? `, ${run.replaced} of ${run.total} replaced` : '';
    const wait = run.waitingFor ? `, waiting for ${run.waitingFor}` : '';
    return `Under way: ${describeWork(run)}, ${PHASES[run.phase]}${progress}${wait}`;
  }
  const next = nextVersions ? describeVersions({ numbers: nextVersions }) : nextImageId;
  if (!blocker) return `Next: ${next}, within five minutes`;
  const why = `${blocker.message}${blocker.until ? ` (until ${blocker.until})` : ''}`;
  return next ? `Next: ${next}, but ${why}` : `Nothing to start: ${why}`;
}
