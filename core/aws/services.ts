import { DescribeServicesCommand, ECSClient, paginateListServices, paginateListTasks } from '@aws-sdk/client-ecs';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';

export interface ReplicaService {
  name: string;
  desired: number;
  minimumHealthyPercent: number;
  maximumPercent: number;
}

export async function readReplicaServices(aws: Aws, cluster: string): Promise<ReplicaService[]> {
  const client = aws.client(ECSClient);
  const pages = paginateListServices({ client, pageSize: 100 }, { cluster, schedulingStrategy: 'REPLICA' });
  const found = await inBatches(
    await collect(pages, (page) => page.serviceArns),
    10,
    async (services) => (await client.send(new DescribeServicesCommand({ cluster, services }))).services,
  );
  return found.map((service) => ({
    name: service.serviceName ?? '',
    desired: service.desiredCount ?? 0,
    minimumHealthyPercent: service.deploymentConfiguration?.minimumHealthyPercent ?? 100,
    maximumPercent: service.deploymentConfiguration?.maximumPercent ?? 200,
  }));
}

export function listServiceTasks(aws: Aws, cluster: string, serviceName: string): Promise<string[]> {
  const pages = paginateListTasks({ client: aws.client(ECSClient), pageSize: 100 }, { cluster, serviceName });
  return collect(pages, (page) => page.taskArns);
}
