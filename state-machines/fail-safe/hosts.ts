// What the fail-safe does with one host. Each chain's state holds `group`, `host` and `cluster`, which is empty without ECS.
import {
  Choice,
  Condition,
  type IChainable,
  JsonPath,
  Pass,
  Result,
  type TaskStateBase,
} from 'aws-cdk-lib/aws-stepfunctions';

import type { Construct } from 'constructs';
import { HOOK_NAMES, type Hook } from '../../core/model/hooks.ts';
import { call, has, isTrue } from './calls.ts';

/** What the chain for a held host returns while the host has tasks, or while ECS cannot be read. */
export const BUSY = 'busy';

/**
 * A host with more stopped tasks than this cannot be checked in one call. It counts as busy until the drain rounds run
 * out.
 */
const MOST_TASKS_READ = 40;

const KEEP_STATE = { resultPath: JsonPath.DISCARD };
const IN_CLUSTER = Condition.not(Condition.stringEquals('$.cluster', ''));
const HAS_TASKS = Condition.or(
  has('$.node.ContainerInstances[0].RunningTasksCount', (path) => Condition.numberGreaterThan(path, 0)),
  has('$.node.ContainerInstances[0].PendingTasksCount', (path) => Condition.numberGreaterThan(path, 0)),
);

function hookAction(hook: Hook): Record<string, string> {
  return { 'AutoScalingGroupName.$': '$.group', LifecycleHookName: HOOK_NAMES[hook], 'InstanceId.$': '$.host' };
}

function heartbeat(scope: Construct, name: string, hook: Hook): TaskStateBase {
  return call(scope, name, 'autoscaling:recordLifecycleActionHeartbeat', hookAction(hook));
}

function continueLifecycleAction(scope: Construct, name: string, hook: Hook): TaskStateBase {
  const parameters = { ...hookAction(hook), LifecycleActionResult: 'CONTINUE' };
  return call(scope, name, 'autoscaling:completeLifecycleAction', parameters);
}

interface Outcomes {
  done: IChainable;
  unregistered: IChainable;

  failed: IChainable;
}

/** Sets the host's status in ECS, and leaves ECS's description of it, with its task counts, in `$.node`. */
function setStatus(scope: Construct, label: string, status: 'ACTIVE' | 'DRAINING', outcomes: Outcomes): IChainable {
  const find = call(
    scope,
    `Find${label}`,
    'ecs:listContainerInstances',
    { 'Cluster.$': '$.cluster', 'Filter.$': "States.Format('ec2InstanceId == {}', $.host)" },
    { resultPath: '$.found' },
  );
  const update = call(
    scope,
    `${status === 'ACTIVE' ? 'Reactivate' : 'Drain'}${label}`,
    'ecs:updateContainerInstancesState',
    { 'Cluster.$': '$.cluster', 'ContainerInstances.$': '$.found.ContainerInstanceArns', Status: status },
    { resultPath: '$.node' },
  );
  for (const task of [find, update]) task.addCatch(outcomes.failed, KEEP_STATE);
  return find.next(
    Choice.jsonPath(scope, `${label}Registered?`)
      .when(Condition.isPresent('$.found.ContainerInstanceArns[0]'), update.next(outcomes.done))
      .otherwise(outcomes.unregistered),
  );
}

/**
 * Sets a host that the trial drained back to ACTIVE, unless Auto Scaling has begun to terminate it. Reads
 * `$.isInService`.
 */
export function reactivateHost(scope: Construct): IChainable {
  const done = Pass.jsonPath(scope, 'TrialHostDone', { result: Result.fromString('done') });
  return Choice.jsonPath(scope, 'StillInService?')
    .when(isTrue('$.isInService'), setStatus(scope, 'TrialHost', 'ACTIVE', { done, unregistered: done, failed: done }))
    .otherwise(done);
}

/** Every status of a task before STOPPED. They are listed because asl-validator cannot check a filter that uses `!=`. */
const UNSTOPPED_STATUSES = [
  'PROVISIONING',
  'PENDING',
  'ACTIVATING',
  'RUNNING',
  'DEACTIVATING',
  'STOPPING',
  'DEPROVISIONING',
];

/**
 * Goes to `busy` while a task on the host is still stopping, and otherwise to `clear`. ECS's task counts leave such
 * tasks out, and stopping can take minutes behind a load balancer. Reads `$.found`.
 */
function awaitStoppingTasks(scope: Construct, busy: IChainable, clear: IChainable): IChainable {
  const request = {
    'Cluster.$': '$.cluster',
    'ContainerInstance.$': '$.found.ContainerInstanceArns[0]',
    DesiredStatus: 'STOPPED',
    MaxResults: MOST_TASKS_READ,
  };
  const list = call(scope, 'ListEndingTasks', 'ecs:listTasks', request, { resultPath: '$.ending' });
  const tasksByStatus = UNSTOPPED_STATUSES.map((status) => [
    `${status}.$`,
    `$.Tasks[?(@.LastStatus == '${status}')].TaskArn`,
  ]);
  const describe = call(
    scope,
    'ReadEndingTasks',
    'ecs:describeTasks',
    { 'Cluster.$': '$.cluster', 'Tasks.$': '$.ending.TaskArns' },
    { resultPath: '$.ending', resultSelector: Object.fromEntries(tasksByStatus) },
  );
  // States.ALL does not match a reply that is too large, so that error needs its own Catch.
  describe.addCatch(busy, { errors: ['States.DataLimitExceeded'] }).addCatch(busy);
  const areStopping = Choice.jsonPath(scope, 'TasksStillStopping?')
    .when(Condition.or(...UNSTOPPED_STATUSES.map((status) => Condition.isPresent(`$.ending.${status}[0]`))), busy)
    .otherwise(clear);
  return list
    .addCatch(busy)
    .next(
      Choice.jsonPath(scope, 'AnyEndingTasks?')
        .when(Condition.isPresent('$.ending.NextToken'), busy)
        .when(Condition.isPresent('$.ending.TaskArns[0]'), describe.next(areStopping))
        .otherwise(clear),
    );
}

/**
 * Admits a host that waits at the launch hook if `$.isAdmitted`, and otherwise drains it. Auto Scaling abandons the
 * drained hosts when the fail-safe later deletes the hook.
 */
export function settleHeldHost(scope: Construct): IChainable {
  const clear = Pass.jsonPath(scope, 'HeldHostClear', { result: Result.fromString('clear') });
  const busy = Pass.jsonPath(scope, 'HeldHostBusy', { result: Result.fromString(BUSY) });
  const admit = continueLifecycleAction(scope, 'AdmitHeldHost', 'launch').addCatch(clear);
  // The heartbeat tests whether our hook holds the host. If it fails, only the group's own hook does. That host will go
  // into service, and must not be drained.
  const claim = heartbeat(scope, 'ClaimHeldHost', 'launch').addCatch(clear);
  const counted = Choice.jsonPath(scope, 'HeldHostHasTasks?')
    .when(HAS_TASKS, busy)
    .otherwise(awaitStoppingTasks(scope, busy, clear));
  const drain = setStatus(scope, 'HeldHost', 'DRAINING', { done: counted, unregistered: clear, failed: busy });
  return Choice.jsonPath(scope, 'AdmitOrDrain?')
    .when(isTrue('$.isAdmitted'), admit.next(clear))
    .when(IN_CLUSTER, claim.next(drain))
    .otherwise(clear);
}

/**
 * Keeps a host on the termination hook while it has tasks, or has `terminate` steps still to run (`$.owesSteps`). ECS
 * does not count tasks that are still stopping, so an ECS host is never released here: once it is empty it gets no more
 * heartbeats, and the hook times out within the hour.
 */
export function tendLeavingHost(scope: Construct): IChainable {
  const done = Pass.jsonPath(scope, 'LeavingHostDone', { result: Result.fromString('done') });
  const keep = heartbeat(scope, 'KeepLeavingHost', 'terminate').addCatch(done);
  const release = continueLifecycleAction(scope, 'ReleaseLeavingHost', 'terminate').addCatch(done);
  const isNeeded = Choice.jsonPath(scope, 'KeepOrRelease?')
    .when(Condition.or(isTrue('$.owesSteps'), HAS_TASKS), keep.next(done))
    .when(IN_CLUSTER, done)
    .otherwise(release.next(done));
  const drain = setStatus(scope, 'LeavingHost', 'DRAINING', { done: isNeeded, unregistered: isNeeded, failed: keep });
  return Choice.jsonPath(scope, 'LeavingHostInCluster?').when(IN_CLUSTER, drain).otherwise(isNeeded);
}
