import { EC2Client, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { FILTER_VALUES } from './shapes.ts';

/** The AMI of each instance, by ID. One that EC2 does not list yet is left out, and does not fail the call. */
export async function readInstanceImages(aws: Aws, instanceIds: readonly string[]): Promise<Map<string, string>> {
  const instances = await inBatches(instanceIds, FILTER_VALUES, (Values) =>
    collect(
      paginateDescribeInstances({ client: aws.client(EC2Client) }, { Filters: [{ Name: 'instance-id', Values }] }),
      (page) => page.Reservations?.flatMap((reservation) => reservation.Instances ?? []),
    ),
  );
  return new Map(
    instances.flatMap(({ InstanceId, ImageId }) => (InstanceId && ImageId ? [[InstanceId, ImageId]] : [])),
  );
}
