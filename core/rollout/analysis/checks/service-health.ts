// The `tasks` check: finds the hosts, among those launched during the refresh, on which ECS services do clearly worse
// than on the old ones. Their tasks crash, or never start. It runs at each "survey", a poll that reads every host and
// task.
//
// A service's `baseline` is its crashes and running time on the old hosts, `launched` is its tasks on the other hosts,
// and `record` is what earlier polls have stored of it. Its `trusted` task definition revisions are those that have
// been healthy on an old host. A crash's `ranFor` is the seconds that the task ran, and `lived` the seconds since its
// creation.
import { formatDuration } from '../../../config/duration.ts';
import { abridgedList } from '../../../config/wording.ts';
import type { Crash } from '../../../orchestrators/types.ts';
import { ageOf, type Context } from '../../context.ts';
import { secondsBetween } from '../../effects.ts';
import type { Failure, Host } from '../../state/host.ts';
import { secondsToOutlive } from '../outlive.ts';
import { type Baseline, clearlyWorse } from '../services/compare.ts';
import type { PlacedTask } from '../services/note.ts';
import { longestHealthy, type ServiceStatistics, statisticsOf } from '../services/statistics.ts';

/**
 * Services with at most this many crashes on old hosts are also tested together. A noisier one would hide the others.
 */
const MOST_CRASHES_OF_A_QUIET_SERVICE = 2;
/** Crashes that go on for this long are not going to stop by themselves. */
export const PERSISTENT_SECONDS = 600;
/** ECS may create a replacement a moment before it reports the crash. */
const REPORTING_LAG_SECONDS = 5;
/** A reboot stops all of a host's tasks within this time. */
const SAME_MOMENT_SECONDS = 10;

export interface TaskFailure {
  host: Host;
  failure: Omit<Failure, 'at'>;
}

export function findTaskFailures(context: Context): TaskFailure[] {
  if (!context.snapshot.survey || !context.snapshot.workload.services.known) return [];
  const judged = context.hosts.filter(isJudged);
  const all = judged.length > 0 ? statisticsOf(context) : [];
  const crashedOn = new Set(all.flatMap(({ crashes }) => crashes.map(({ host }) => host)));
  const onOneHost = new Map(
    judged.map(({ id }) => [
      id,
      crashedOn.has(id) ? findCrashLoop(context, all, (host) => host.id === id, judged.length) : [],
    ]),
  );
  // ECS may place each replacement on another host, so that no one host looks bad. So all new hosts are also tested
  // together.
  const acrossHosts = findCrashLoop(context, all, ({ side }) => side === 'new', 1);
  const stuck = all.flatMap((each) => stuckTasks(context, each, each.launched));
  return judged.flatMap((host) => {
    const onHost = onOneHost.get(host.id) ?? [];
    const shared = acrossHosts.filter((crash) => crash.host === host.id);
    const partOfSharedLoop = hasRecovered(context, all, host, shared) ? [] : shared;
    const crashes = onHost.length > 0 ? onHost : partOfSharedLoop;
    // Tasks cannot start on a degraded host (`unwellSince` is set), such as one whose agent is disconnected. The health
    // check deals with that.
    const ownStuck = host.unwellSince === undefined ? stuck.filter((each) => each.host === host) : [];
    const failure = describeCrashes(crashes) ?? describeStuck(ownStuck);
    return failure ? { host, failure } : [];
  });
}

/** True if a task on this host has since outlived its last crash. That crash is then no part of a loop across hosts. */
function hasRecovered(context: Context, all: ServiceStatistics[], host: Host, crashes: Crash[]): boolean {
  const last = crashes.at(-1);
  const tasks = all.find(({ record }) => record.name === last?.service)?.launched ?? [];
  const healthyFor = longestHealthy(context, tasks, ({ id }) => id === host.id)?.seconds ?? 0;
  return last !== undefined && healthyFor >= secondsToOutlive(context.config, last.ranFor);
}

/** Whether the host is not an old one, has not failed, and is either in service or on its way there. */
function isJudged({ side, state, failure }: Host): boolean {
  return side !== 'old' && !failure && ['proving', 'held', 'admitted', 'serving'].includes(state.is);
}

/**
 * The crashes on the hosts in scope, if they are clearly more than the old hosts' and keep coming. Each service is
 * tested alone, and then the quiet ones together, since one crash each in a dozen services is a pattern too.
 * `comparisons` is how many such scopes are tested at once.
 */
function findCrashLoop(
  context: Context,
  all: ServiceStatistics[],
  isInScope: (host: Host) => boolean,
  comparisons: number,
): Crash[] {
  const { hosts } = context.rollout;
  const quiet = all.filter(
    ({ baseline, record }) => baseline.crashes <= MOST_CRASHES_OF_A_QUIET_SERVICE && record.trusted.length > 0,
  );
  const isClusterStable = all.filter(({ baseline }) => baseline.crashes > 0).length <= 1;
  const eachAlone = all.map((each) => [each]);
  const setsOfServices = quiet.length > 1 ? [...eachAlone, quiet] : eachAlone;
  for (const set of setsOfServices) {
    const crashes = set
      .flatMap((each) => comparableCrashes(context, each))
      .filter(({ host }) => hosts[host] && isInScope(hosts[host]))
      .sort((a, b) => a.at - b.at);
    if (crashes.length === 0) continue;
    // Tasks that have since moved or stopped could have crashed too, so the most that launched hosts have run at once
    // (`mostOnNew`) is shared among the scopes.
    const share = set.reduce((sum, { record }) => sum + record.mostOnNew, 0) / comparisons;
    const running = set.flatMap(({ launched }) => launched).filter(({ host }) => isInScope(host));
    const baseline = set.map((each) => each.baseline).reduce(together);
    const pattern = clearlyWorse(
      crashes,
      Math.max(share, running.length),
      baseline,
      context.now,
      comparisons,
      isClusterStable,
    );
    if (pattern.length > 0 && keepsComing(context, pattern, crashes, running)) return pattern;
  }
  return [];
}

/**
 * Whether the crashes look like a fault of the host. A reboot, or an outage of something that the tasks depend on,
 * kills tasks that had run well, and then ends. A fault of the host kills their replacements too, and no task lasts
 * much longer than the others.
 */
function keepsComing(context: Context, pattern: Crash[], crashes: Crash[], running: PlacedTask[]): boolean {
  const [first, last] = [pattern[0], pattern.at(-1)];
  if (!first || !last) return false;
  const isInBetween = ({ at }: Crash): boolean =>
    Math.min(secondsBetween(first.at, at), secondsBetween(at, last.at)) > SAME_MOMENT_SECONDS;
  // Two reboots give two bursts of crashes, however far apart. A lasting fault also crashes tasks in between.
  if (secondsBetween(first.at, last.at) >= PERSISTENT_SECONDS && pattern.some(isInBetween)) return true;
  const earlier = crashes.filter(({ service, task }) => service === last.service && task !== last.task);
  // The last task to crash was created after an earlier crash, so it was a replacement.
  const isReplacement = earlier.some(({ at }) => secondsBetween(at, last.at) >= last.lived - REPORTING_LAG_SECONDS);
  const sameService = running.filter(({ task }) => task.service === last.service);
  const longestLife = Math.max(
    longestHealthy(context, sameService, () => true)?.seconds ?? 0,
    ...earlier.map(({ ranFor }) => ranFor),
  );
  return isReplacement && longestLife < 2 * secondsToOutlive(context.config, last.ranFor);
}

/**
 * Only a revision that has run well on an old host is evidence against a new one. One that was deployed during the
 * refresh has no history, so it counts only for crashes at an age that it has passed on an old host.
 */
export function comparableCrashes({ config }: Context, { record, crashes }: ServiceStatistics): Crash[] {
  const livesOnOldHosts = new Map(record.deployed);
  return crashes.filter(
    ({ revision, ranFor }) =>
      record.trusted.includes(revision) &&
      (livesOnOldHosts.get(revision) ?? Number.POSITIVE_INFINITY) >= secondsToOutlive(config, ranFor),
  );
}

function together(a: Baseline, b: Baseline): Baseline {
  return {
    crashes: a.crashes + b.crashes,
    seconds: a.seconds + b.seconds,
    latest: [...a.latest, ...b.latest],
    tasks: a.tasks + b.tasks,
  };
}

interface StuckTask {
  host: Host;
  service: string;
  status: string;
  limitSeconds: number;
}

/** The tasks that are still starting after `readyTimeout`, and after twice as long as any took on an old host. */
export function stuckTasks(context: Context, { record }: ServiceStatistics, tasks: PlacedTask[]): StuckTask[] {
  const limitSeconds = Math.max(context.config.readyTimeout, 2 * record.slowestStart);
  return tasks.flatMap(({ host, task: { state, revision } }) =>
    state.is === 'starting' && record.trusted.includes(revision) && ageOf(context, state.since) >= limitSeconds
      ? { host, service: record.name, status: state.status, limitSeconds }
      : [],
  );
}

const servicesOf = (tasks: { service: string }[]): string[] => [...new Set(tasks.map(({ service }) => service))];

function describeCrashes(crashes: Crash[]): TaskFailure['failure'] | undefined {
  const last = crashes.at(-1);
  if (!last) return undefined;
  const services = servicesOf(crashes);
  const symptom = `could not keep tasks of the service${services.length > 1 ? 's' : ''} ${abridgedList(services)} running`;
  return { check: 'tasks', code: 'tasks-failing', symptom, output: last.reason, services, afterSeconds: last.ranFor };
}

function describeStuck(stuck: StuckTask[]): TaskFailure['failure'] | undefined {
  const [first] = stuck;
  if (!first) return undefined;
  const symptom = `kept a task of the service ${first.service} ${first.status} for ${formatDuration(first.limitSeconds)}`;
  return { check: 'tasks', code: 'tasks-failing', symptom, services: servicesOf(stuck), afterSeconds: 0 };
}
