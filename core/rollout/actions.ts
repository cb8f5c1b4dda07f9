// The writes to AWS that a poll can decide on. act/calls.ts has the call behind each.
import type { RefreshTerms } from '../aws/refreshes.ts';
import type { LaunchSetting } from '../model/group.ts';
import type { Hook } from '../model/hooks.ts';

/** The Auto Scaling processes that a rollout may suspend. */
export type Process = 'AlarmNotification' | 'InstanceRefresh';

/** What a job runs for a host: an SSM command, a Lambda function or an ECS task. `timeout` is in seconds. */
export type Work = { name: string; when: string; timeout: number } & (
  | { run: string }
  | { invoke: string }
  | { task: string }
);

/**
 * Actions are carried out in this order. The Lambda function can die between any two, so stopping anywhere must be
 * safe. These names are not AWS's own:
 *
 * `point-forward` and `point-back` set the group to launch the new version, or the old one. `activate` ends a host's
 * drain, and `remove` deregisters it from ECS. `evict` terminates a host that has failed in service. `admit` and
 * `abandon` complete the launch hook with CONTINUE or ABANDON, and `release` completes the termination hook.
 */
export const ACTION_ORDER = [
  'heartbeat',
  'put-hooks',
  'protect',
  'suspend',
  'cancel-refresh',
  'unprotect',
  'set-max-size',
  'point-forward',
  'point-back',
  'set-desired',
  'resume',
  'start-refresh',
  'activate',
  'drain',
  'stop-task',
  'register-targets',
  'deregister-targets',
  'start-job',
  'remove',
  'evict',
  'admit',
  'abandon',
  'release',
  'delete-hooks',
] as const;
export type ActionType = (typeof ACTION_ORDER)[number];

/** An action is skipped if one that it needs has failed for its group in the same poll. No other failure stops it. */
export const NEEDS: Partial<Record<ActionType, ActionType[]>> = {
  'point-forward': ['put-hooks'],
  'set-desired': ['put-hooks', 'point-forward', 'point-back'],
  'start-refresh': ['put-hooks', 'protect', 'unprotect', 'set-max-size', 'point-forward', 'point-back'],
  // When an instance refresh ends early, Auto Scaling terminates the surplus, and picks old hosts unless they are
  // protected.
  'cancel-refresh': ['protect'],
  unprotect: ['protect'],
  admit: ['suspend', 'cancel-refresh'],
  abandon: ['remove'],
  release: ['remove'],
};

/** Once one of these actions has failed for ten minutes, a rollback goes on without it. */
export const DISPENSABLE: ActionType[] = [
  'heartbeat',
  'protect',
  'suspend',
  'stop-task',
  'register-targets',
  'deregister-targets',
  'start-job',
  'remove',
];

export type GroupAction = { group: string } & (
  | { type: 'put-hooks' | 'cancel-refresh' | 'delete-hooks' }
  | { type: 'suspend' | 'resume'; process: Process }
  | { type: 'set-max-size'; maxSize: number }
  | { type: 'set-desired'; desired: 0 | 1 }
  | { type: 'point-forward' | 'point-back'; setting: LaunchSetting }
  | { type: 'start-refresh'; terms: RefreshTerms }
  | { type: 'stop-task'; task: string }
);

export type HostOperation =
  | { type: 'protect' | 'unprotect' | 'activate' | 'drain' | 'evict' | 'admit' | 'abandon' | 'release' }
  | { type: 'heartbeat'; hook: Hook }
  | { type: 'remove'; force: boolean }
  | { type: 'register-targets' | 'deregister-targets'; targetGroup: string }
  | { type: 'start-job'; key: string; askedAt: number; work: Work };

export type HostAction = HostOperation & { group: string; hosts: string[] };

export type Action = GroupAction | HostAction;
