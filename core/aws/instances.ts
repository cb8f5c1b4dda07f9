// Asks EC2 which AMI an instance runs, and which instances run an AMI.
import { EC2Client, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { MAX_FILTER_VALUES } from './shapes.ts';

/** The AMI of each instance, by ID. One that EC2 does not list yet is left out, and does not fail the call. */
export async function readInstanceImages(aws: Aws, instanceIds: readonly string[]): Promise<Map<string, string>> {
  const instances = await inBatches(instanceIds, MAX_FILTER_VALUES, (Values) =>
    collect(
      paginateDescribeInstances({ client: aws.client(EC2Client) }, { Filters: [{ Name: 'instance-id', Values }] }),
      (page) => page.Reservations?.flatMap((reservation) => reservation.Instances ?? []),
    ),
  );
  return new Map(
    instances.flatMap(({ InstanceId, ImageId }) => (InstanceId && ImageId ? [[InstanceId, ImageId]] : [])),
  );
}

/** The instances of Auto Scaling groups that run an AMI, or would if they were started. */
export function readInstancesOfImage(
  aws: Aws,
  imageId: string,
): Promise<{ group: string; instanceId: string; state: string }[]> {
  const Filters = [
    { Name: 'image-id', Values: [imageId] },
    { Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped'] },
  ];
  return collect(paginateDescribeInstances({ client: aws.client(EC2Client), pageSize: 1000 }, { Filters }), (page) =>
    page.Reservations?.flatMap((reservation) => reservation.Instances ?? []).flatMap(({ InstanceId, State, Tags }) => {
      const group = Tags?.find(({ Key }) => Key === 'aws:autoscaling:groupName')?.Value;
      return group && InstanceId ? [{ group, instanceId: InstanceId, state: State?.Name ?? '' }] : [];
    }),
  );
}
