import type * as sdk from '@aws-sdk/client-ecs';
import { commandFault } from '../ec2/machines.ts';
import { arnOf } from '../place.ts';
import type { AwsService, Operation } from '../service.ts';
import { lastName } from '../world/names.ts';
import { clusterArnOf } from './cluster.ts';
import type { Clusters } from './clusters.ts';
import type { Host } from './host.ts';
import { arnPage, inCluster, invalidParameter, lookUp, RATES } from './requests.ts';
import { STOPS } from './stops.ts';
import { Task } from './task.ts';
import { describeTask } from './task-description.ts';

const STARTED_TASK_SECONDS = 1;
const LISTINGS_KEPT = 16;
const SHORTAGES = {
  cpu: 'RESOURCE:CPU',
  gpus: 'RESOURCE:GPU',
  memory: 'RESOURCE:MEMORY',
  ports: 'RESOURCE:PORTS',
  attributes: 'ATTRIBUTE',
  // StartTask places a task of unknown size even on a full host.
  places: undefined,
};

export function taskOperations(clusters: Clusters): AwsService {
  const { environment, definitions } = clusters;
  // Listings are cached while no task changes, so that their later pages do not walk the cluster again.
  const listings = new Map<string, Task[]>();
  // Stale reads hide only a task that a caller started. The scheduler's own tasks would be visible by the time that
  // they matter.
  const isVisible = (task: Task | undefined): task is Task =>
    task !== undefined &&
    (Boolean(task.request.service) || task.createdAt <= environment.startedAt || environment.isVisible(task.createdAt));

  return {
    ListTasks: {
      fields: [
        'cluster',
        'containerInstance',
        'desiredStatus',
        'serviceName',
        'family',
        'startedBy',
        'maxResults',
        'nextToken',
      ],
      writes: false,
      rate: RATES.resourceRead,
      needs: ({ cluster, containerInstance = '*' }) =>
        inCluster(environment.world, 'ListTasks', cluster, 'container-instance', [containerInstance]),
      run(input) {
        const { containerInstance, desiredStatus = 'RUNNING', serviceName, family, startedBy } = input;
        const cluster = clusters.require(input.cluster);
        const host = containerInstance ? cluster.hosts.get(lastName(containerInstance)) : undefined;
        if (containerInstance && !host)
          throw invalidParameter(`Referenced container instance ${containerInstance} not found.`);
        if (startedBy && (containerInstance || serviceName || family))
          throw invalidParameter('startedBy must be the only filter.');
        const query = JSON.stringify([{ ...input, nextToken: undefined }, cluster.taskChanges]);
        const tasks = (): Task[] =>
          desiredStatus === 'PENDING' ? [] : cluster.tasksWithDesiredStatus(desiredStatus, host);
        const passes = (task: Task): boolean =>
          (!serviceName || task.request.service?.name === lastName(serviceName)) &&
          (!family || task.request.definition.record.family === family) &&
          (!startedBy || task.request.startedBy === startedBy) &&
          isVisible(task);
        const found = (input.nextToken && listings.get(query)) || tasks().filter(passes);
        const { arns, nextToken } = arnPage(environment.context, found, input);
        if (listings.size >= LISTINGS_KEPT) listings.clear();
        if (nextToken) listings.set(query, found);
        return { taskArns: arns, nextToken };
      },
    } satisfies Operation<sdk.ListTasksRequest, sdk.ListTasksResponse>,

    DescribeTasks: {
      fields: ['cluster', 'tasks'],
      writes: false,
      rate: RATES.resourceRead,
      needs: ({ cluster, tasks }) => inCluster(environment.world, 'DescribeTasks', cluster, 'task', tasks),
      run(input) {
        const cluster = clusters.require(input.cluster);
        const { found, failures } = lookUp('tasks', input.tasks, 100, (id) => [cluster.findTask(id)].find(isVisible));
        return { tasks: found.map(describeTask), failures };
      },
    } satisfies Operation<sdk.DescribeTasksRequest, sdk.DescribeTasksResponse>,

    StartTask: {
      fields: ['cluster', 'containerInstances', 'taskDefinition', 'startedBy', 'group', 'overrides', 'referenceId'],
      writes: true,
      rate: RATES.resourceModify,
      needs({ cluster = 'default', taskDefinition = '', containerInstances = [] }) {
        const name = lastName(cluster);
        const hosts = containerInstances.map((each) =>
          arnOf(environment.world, 'ecs', `container-instance/${name}/${lastName(each)}`),
        );
        const context = { 'ecs:cluster': clusterArnOf(environment.world, name), 'ecs:container-instances': hosts };
        const { arn } = definitions.resolve(taskDefinition);
        const resource = taskDefinition.startsWith('arn:') ? taskDefinition.replace(/[^/]*$/, lastName(arn)) : arn;
        return [{ action: 'ecs:StartTask', resource, context }];
      },
      run({ cluster: name, containerInstances, taskDefinition = '', startedBy, group }) {
        const cluster = clusters.require(name);
        if (!/^[\w/-]{0,36}$/.test(startedBy ?? ''))
          throw invalidParameter('startedBy takes up to 36 letters, numbers, hyphens, slashes and underscores.');
        const { found, failures } = lookUp('containerInstances', containerInstances, 10, (id) => cluster.hosts.get(id));
        const definition = definitions.get(taskDefinition);
        const tasks = found.flatMap((host) => {
          const shortage = host.room.shortageFor(definition.needs);
          const reason =
            refusalOf(host, environment.world.assume.startsTaskWhileDraining) ?? (shortage && SHORTAGES[shortage]);
          if (reason) {
            failures.push({ arn: host.arn, reason });
            return [];
          }
          const task = new Task(cluster, { definition, startedBy, group });
          const fails = host.machine && commandFault(host.machine, definition.arn);
          task.start(host, { seconds: STARTED_TASK_SECONDS, exitCode: fails ? 1 : 0 });
          return [describeTask(task)];
        });
        return { tasks, failures };
      },
    } satisfies Operation<sdk.StartTaskRequest, sdk.StartTaskResponse>,

    StopTask: {
      fields: ['cluster', 'task', 'reason'],
      writes: true,
      rate: RATES.resourceModify,
      needs: ({ cluster, task = '' }) => inCluster(environment.world, 'StopTask', cluster, 'task', [task]),
      run({ cluster: name, task: id = '', reason = 'Task stopped by user' }) {
        const cluster = clusters.require(name);
        const task = cluster.findTask(lastName(id));
        if (!task) throw invalidParameter('The referenced task was not found.');
        task.requestStop(STOPS.byUser(reason));
        return { task: describeTask(task) };
      },
    } satisfies Operation<sdk.StopTaskRequest, sdk.StopTaskResponse>,
  };
}

function refusalOf({ status, connected }: Host, startsWhileDraining: boolean): string | undefined {
  if (status === 'INACTIVE' || (status === 'DRAINING' && !startsWhileDraining)) return status;
  return connected ? undefined : 'AGENT';
}
