// Lists, describes, starts and stops ECS tasks. Times are epoch milliseconds. A step is a user's own check or clean-up
// from the fleet file, which may be an ECS task that fleet-refresh starts on a host.
import {
  type Task as AwsTask,
  DescribeTasksCommand,
  ECSClient,
  GetTaskProtectionCommand,
  ListTasksCommand,
  StartTaskCommand,
  StopTaskCommand,
} from '@aws-sdk/client-ecs';
import { collect, forEachCall } from './batches.ts';
import type { Aws } from './connection.ts';
import { describeListed, idOfArn, type Page, pagesOfIds } from './ecs-replies.ts';
import { isDenied, unless } from './errors.ts';
import { readDefinition } from './task-definitions.ts';

export interface EcsTask {
  id: string;
  containerInstanceId: string;
  /** Unset for a standalone task. */
  service?: string;
  /** Its definition's family and revision. */
  revision: string;
  status: string;
  /** True if the task's desired status is STOPPED. It may have stopped already. */
  stopping: boolean;
  health: string;
  /** Where a load balancer reaches the task: at its own addresses (awsvpc), or else at `ports` on its host. */
  addresses: string[];
  ports: number[];
  /** True if the task failed to start, exited by itself or failed a health check, and so was not stopped on request. */
  crashed: boolean;
  /** Every container exited with 0. In a step's task, every essential one. */
  succeeded: boolean;
  /** True if this service started the task for a `task` step. `token` then identifies the request. */
  isStep: boolean;
  token?: string;
  createdAt?: number;
  startedAt?: number;
  /** When the task began to stop, or else when it had stopped. */
  stoppedAt?: number;
  reason: string;
}

const MAX_HOSTS_LISTED_SINGLY = 4;
const STARTED_BY = 'fleet-refresh';

/**
 * The IDs of the tasks on the given container instances, and possibly of others in the cluster. `STOPPED` covers tasks
 * that are still stopping and those of the last hour. For many hosts, listing the whole cluster takes fewer calls, so
 * that is tried first, and given up once it has taken as many pages as there are hosts. With `byHost`, each host is
 * always listed by itself. `hadTasks` marks a host for which an empty reply is probably stale, and is asked for again.
 */
export async function listTaskIds(
  aws: Aws,
  cluster: string,
  desiredStatus: 'RUNNING' | 'STOPPED',
  hosts: readonly { id: string; hadTasks: boolean }[],
  byHost = false,
): Promise<string[]> {
  const list =
    (containerInstance?: string) =>
    async (nextToken?: string): Promise<Page> => {
      const input = { cluster, desiredStatus, containerInstance, nextToken, maxResults: 100 };
      const reply = await aws.client(ECSClient).send(new ListTasksCommand(input));
      return { arns: reply.taskArns, nextToken: reply.nextToken };
    };
  if (hosts.length > MAX_HOSTS_LISTED_SINGLY && !byHost) {
    const found: string[] = [];
    let pagesLeft = hosts.length;
    const expectsSome = desiredStatus === 'RUNNING' && hosts.some(({ hadTasks }) => hadTasks);
    for await (const { ids, isLast } of pagesOfIds(list(), expectsSome)) {
      found.push(...ids);
      if (isLast) return found;
      if (--pagesLeft === 0) break;
    }
  }
  const lists = await forEachCall(hosts, ({ id, hadTasks }) =>
    collect(pagesOfIds(list(id), byHost && hadTasks), ({ ids }) => ids),
  );
  return lists.flat();
}

export async function describeTasks(aws: Aws, cluster: string, ids: readonly string[]): Promise<EcsTask[]> {
  const found = await describeListed(
    ids,
    100,
    async (tasks) => (await aws.client(ECSClient).send(new DescribeTasksCommand({ cluster, tasks }))).tasks,
  );
  const definitions = new Set(found.filter(mayHaveKilledSidecar).flatMap((task) => task.taskDefinitionArn ?? []));
  const sidecars = new Map(
    await forEachCall(
      [...definitions],
      // The checks before a refresh also list tasks, and their role is not allowed to read task definitions.
      async (arn) => [arn, (await unless(isDenied, readDefinition(aws, arn)))?.sidecars] as const,
    ),
  );
  return found.map((task) => toTask(task, sidecars.get(task.taskDefinitionArn ?? '')));
}

/** When an essential container exits, ECS kills the rest. Only the task definition tells which was which. */
function mayHaveKilledSidecar({ startedBy, lastStatus, containers = [] }: AwsTask): boolean {
  const clean = containers.filter(({ exitCode }) => exitCode === 0).length;
  return isStep(startedBy) && lastStatus === 'STOPPED' && clean > 0 && clean < containers.length;
}

const isStep = (startedBy = ''): boolean => startedBy.split('/')[0] === STARTED_BY;

/** The task's ID, or why ECS would not start it. StartTask takes no idempotency token, so ours goes in `startedBy`. */
export async function startTask(
  aws: Aws,
  cluster: string,
  containerInstanceId: string,
  taskDefinition: string,
  token: string,
): Promise<{ id: string } | { refused: string }> {
  const startedBy = `${STARTED_BY}/${token}`;
  const input = { cluster, containerInstances: [containerInstanceId], taskDefinition, startedBy };
  const { tasks, failures } = await aws.client(ECSClient).send(new StartTaskCommand(input));
  const arn = tasks?.[0]?.taskArn;
  return arn ? { id: idOfArn(arn) } : { refused: failures?.[0]?.reason ?? 'no reason given' };
}

/** Only a service's task can be protected. ECS lists any other under `failures`. */
export async function isTaskProtected(aws: Aws, cluster: string, task: string): Promise<boolean> {
  const reply = await aws.client(ECSClient).send(new GetTaskProtectionCommand({ cluster, tasks: [task] }));
  return reply.protectedTasks?.some(({ protectionEnabled }) => protectionEnabled) ?? false;
}

export async function stopTask(aws: Aws, cluster: string, task: string, reason: string): Promise<void> {
  await aws.client(ECSClient).send(new StopTaskCommand({ cluster, task, reason }));
}

function toTask(task: AwsTask, sidecars: readonly string[] = []): EcsTask {
  const containers = task.containers ?? [];
  const exits = containers.flatMap(({ name, exitCode, reason }) =>
    exitCode || reason ? [`${name}: ${[exitCode && `exit code ${exitCode}`, reason].filter(Boolean).join(', ')}`] : [],
  );
  const interfaces = containers.flatMap(({ networkInterfaces = [] }) => networkInterfaces);
  return {
    id: idOfArn(task.taskArn ?? ''),
    containerInstanceId: idOfArn(task.containerInstanceArn ?? ''),
    service: task.group?.startsWith('service:') ? task.group.slice('service:'.length) : undefined,
    revision: idOfArn(task.taskDefinitionArn ?? ''),
    status: task.lastStatus ?? '',
    stopping: task.desiredStatus === 'STOPPED',
    health: task.healthStatus ?? 'UNKNOWN',
    addresses: interfaces.flatMap(({ privateIpv4Address, ipv6Address }) =>
      [privateIpv4Address ?? [], ipv6Address ?? []].flat(),
    ),
    ports: containers.flatMap(({ networkBindings = [] }) => networkBindings.flatMap(({ hostPort }) => hostPort ?? [])),
    // A failed health check has the same stop code as a drain or a scale-in; only its text differs.
    crashed:
      task.stopCode === 'TaskFailedToStart' ||
      task.stopCode === 'EssentialContainerExited' ||
      /failed .*health checks/i.test(task.stoppedReason ?? ''),
    succeeded:
      task.stopCode === 'EssentialContainerExited' &&
      containers.length > 0 &&
      containers.every(({ name = '', exitCode }) => exitCode === 0 || sidecars.includes(name)),
    isStep: isStep(task.startedBy),
    token: task.startedBy?.split('/')[1],
    createdAt: task.createdAt?.getTime(),
    startedAt: task.startedAt?.getTime(),
    stoppedAt: (task.stoppingAt ?? task.stoppedAt)?.getTime(),
    reason: [task.stoppedReason, ...exits].filter(Boolean).join('; '),
  };
}
