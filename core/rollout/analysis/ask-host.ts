// Runs one SSM command (a "job") on a host, which reports on its boot, its mounts and its ECS agent. The checks of the
// boot, the mounts and the registration all read that one report.
import { BOOT_AGENTS, REPORT_JOB } from '../../host-report/command.ts';
import type { HostReport } from '../../host-report/report.ts';
import type { UserDataExpectations } from '../../model/plan.ts';
import { ifKnown } from '../../model/read.ts';
import type { RolloutConfig } from '../config.ts';
import { type Effect, wakeIn } from '../effects.ts';
import type { Host } from '../state/host.ts';
import type { Job } from '../state/rollout.ts';
import type { HostObservation } from './host-facts.ts';
import { advanceJob, type JobProgress } from './jobs.ts';

export type Unanswered = Exclude<JobProgress, { is: 'passed' }>;
export type ReportRequest = Unanswered | { is: 'reported'; report: HostReport; job: Job };

/** The command's timeout is this much longer than `readyTimeout`, so that a hanging boot is reported as such. */
const EXTRA_SECONDS = 60;

/**
 * What to expect of the user data when the plan does not say, because an earlier release stored it. That user data may
 * have dropped any mount, so none is required.
 */
const NO_EXPECTATIONS: UserDataExpectations = {
  networkMounts: [],
  droppedMounts: ['*'],
  mountsFileSystem: false,
  endsWithSignal: false,
  hasSeveralScripts: false,
};

/** The name of the program that runs the user data, such as cloud-init, for messages. */
export const bootAgentOf = ({ platform }: RolloutConfig): string => BOOT_AGENTS[platform]?.name ?? 'its user data';

/** Starts the command or follows its progress, and returns the report once the host has given it. */
export function askForReport(
  host: Host,
  config: RolloutConfig,
  observed: HostObservation,
  timeout: number = config.readyTimeout + EXTRA_SECONDS,
): ReportRequest {
  const { name = '', script = '' } = BOOT_AGENTS[config.platform] ?? {};
  const progress = advanceJob(host, REPORT_JOB, { name, when: 'launch', run: script, timeout }, observed);
  if (progress.is !== 'passed') return progress;
  const { job, result } = observed.jobs.find((each) => each.job.key === REPORT_JOB) ?? {};
  const value = result && ifKnown(result);
  if (job && value?.status === 'passed' && value.report) return { is: 'reported', report: value.report, job };
  // `ours` marks this as a failure of fleet-refresh's own command, which is not held against the host or the AMI.
  return { is: 'failed', how: 'gave no report', ours: true, effects: [] };
}

/** Drops the report that the host gave, so that it is asked for a fresh one in this many seconds. */
export function askAgainIn(seconds: number, { id }: Host, now: number): Effect[] {
  return [
    { type: 'job', job: { host: id, key: REPORT_JOB, kind: 'run', since: now + seconds * 1000 } },
    wakeIn(seconds),
  ];
}

/** What the host's user data should have done. A host of the old version is judged by the old user data. */
export function expectationsOfHost(
  { group, side }: Pick<Host, 'group' | 'side'>,
  { groups }: RolloutConfig,
): UserDataExpectations {
  // `duties` holds what preflight expects of the new user data (`forward`) and of the old (`back`).
  const { duties } = groups.find(({ name }) => name === group) ?? {};
  return duties?.[side === 'new' ? 'forward' : 'back'] ?? NO_EXPECTATIONS;
}
