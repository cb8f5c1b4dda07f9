// Changes single instances of an Auto Scaling group: their scale-in protection, and their replacement.
import {
  AutoScalingClient,
  SetInstanceProtectionCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { inBatches } from './batches.ts';
import type { Aws } from './connection.ts';

export async function setProtection(
  aws: Aws,
  AutoScalingGroupName: string,
  instanceIds: readonly string[],
  ProtectedFromScaleIn: boolean,
): Promise<void> {
  await inBatches(instanceIds, 50, async (InstanceIds) => {
    const command = new SetInstanceProtectionCommand({ AutoScalingGroupName, InstanceIds, ProtectedFromScaleIn });
    await aws.client(AutoScalingClient).send(command);
    return [];
  });
}

/** Terminates the instance, through any termination hook. The desired capacity stays, so the group launches another. */
export async function replaceInstance(aws: Aws, InstanceId: string): Promise<void> {
  const command = new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: false });
  await aws.client(AutoScalingClient).send(command);
}
