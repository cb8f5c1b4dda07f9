// Reads ECS services, and lists their tasks.
import {
  DescribeServicesCommand,
  ECSClient,
  type LoadBalancer,
  paginateListServices,
  paginateListTasks,
  type Service,
} from '@aws-sdk/client-ecs';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';
import { describeListed, idOfArn } from './ecs-replies.ts';
import { expressionsOf } from './task-definitions.ts';

export interface EcsService {
  name: string;
  isDaemon: boolean;
  desired: number;
  running: number;
  minimumHealthyPercent: number;
  maximumPercent: number;
  targetGroups: string[];
  /** The same ARNs, in sets. A task must be healthy in one target group of each set. */
  targetGroupSets: string[][];
  /** The host attributes that the service's own settings need, such as ECS Exec. No task definition lists them. */
  capabilities: string[];
  /** The expressions of its `memberOf` constraints. */
  constraints: string[];
  /** The family and revision of the task definition from which it starts tasks. */
  revision: string;
  /** The message of the service's newest event. */
  event?: string;
}

export async function readReplicaServices(aws: Aws, cluster: string): Promise<EcsService[]> {
  const config = { client: aws.client(ECSClient), pageSize: 100 };
  const pages = paginateListServices(config, { cluster, schedulingStrategy: 'REPLICA' });
  return describeServices(aws, cluster, await collect(pages, (page) => page.serviceArns));
}

export async function describeServices(aws: Aws, cluster: string, names: readonly string[]): Promise<EcsService[]> {
  const found = await describeListed(
    names,
    10,
    async (services) => (await aws.client(ECSClient).send(new DescribeServicesCommand({ cluster, services }))).services,
  );
  return found.map((service) => ({
    name: service.serviceName ?? '',
    isDaemon: service.schedulingStrategy === 'DAEMON',
    desired: service.desiredCount ?? 0,
    running: service.runningCount ?? 0,
    minimumHealthyPercent: service.deploymentConfiguration?.minimumHealthyPercent ?? 100,
    maximumPercent: service.deploymentConfiguration?.maximumPercent ?? 200,
    targetGroups: [...new Set(targetGroupSetsOf(service).flat())],
    targetGroupSets: targetGroupSetsOf(service),
    capabilities: capabilitiesOf(service),
    constraints: expressionsOf(service.placementConstraints),
    revision: idOfArn(service.taskDefinition ?? ''),
    event: service.events?.[0]?.message,
  }));
}

/**
 * A blue/green deployment registers a task in either of two target groups. With CodeDeploy or an external controller,
 * each task set names its own. If one names none, a task that is in no target group may be healthy all the same.
 * https://docs.aws.amazon.com/AmazonECS/latest/APIReference/API_TaskSet.html
 * https://docs.aws.amazon.com/AmazonECS/latest/APIReference/API_AdvancedConfiguration.html
 */
function targetGroupSetsOf({ deploymentController, loadBalancers = [], taskSets = [] }: Service): string[][] {
  const arnsOf = ({ targetGroupArn, advancedConfiguration }: LoadBalancer): string[] =>
    [targetGroupArn ?? [], advancedConfiguration?.alternateTargetGroupArn ?? []].flat();
  if ((deploymentController?.type ?? 'ECS') === 'ECS') return loadBalancers.map(arnsOf).filter((set) => set.length > 0);
  const byTaskSet = taskSets.map((taskSet) => taskSet.loadBalancers?.flatMap(arnsOf) ?? []);
  return byTaskSet.length > 0 && byTaskSet.every((arns) => arns.length > 0) ? [[...new Set(byTaskSet.flat())]] : [];
}

/** ECS shows Service Connect and volumes only on a deployment. The names are those that the agent registers. */
function capabilitiesOf({ enableExecuteCommand, deployments }: Service): string[] {
  const primary = deployments?.find(({ status }) => status === 'PRIMARY');
  return [
    enableExecuteCommand ? 'ecs.capability.execute-command' : [],
    primary?.serviceConnectConfiguration?.enabled ? 'ecs.capability.service-connect-v1' : [],
    primary?.volumeConfigurations?.length ? 'ecs.capability.storage.ebs-task-volume-attach' : [],
  ].flat();
}

export function listServiceTasks(aws: Aws, cluster: string, serviceName: string): Promise<string[]> {
  const pages = paginateListTasks({ client: aws.client(ECSClient), pageSize: 100 }, { cluster, serviceName });
  return collect(pages, (page) => page.taskArns);
}

/**
 * False if ECS may neither stop one of the service's tasks nor start another, so that it can never move one off a
 * draining host. ECS rounds the minimum up and the maximum down.
 * https://docs.aws.amazon.com/AmazonECS/latest/developerguide/container-instance-draining.html
 */
export function canBeDrained({ desired, minimumHealthyPercent, maximumPercent }: EcsService): boolean {
  const mayStop = Math.ceil((desired * minimumHealthyPercent) / 100) < desired;
  const mayStart = Math.floor((desired * maximumPercent) / 100) > desired;
  return mayStop || mayStart;
}
