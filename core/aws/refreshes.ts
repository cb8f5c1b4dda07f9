// Starts, reads and cancels Auto Scaling instance refreshes.
// https://docs.aws.amazon.com/autoscaling/ec2/APIReference/API_StartInstanceRefresh.html
import {
  AutoScalingClient,
  CancelInstanceRefreshCommand,
  type InstanceRefresh,
  paginateDescribeInstanceRefreshes,
  StartInstanceRefreshCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';

const ACTIVE_STATUSES = ['Pending', 'InProgress', 'Baking', 'Cancelling', 'RollbackInProgress'];
const REFRESHES_READ = 10;

/** The preferences with which an instance refresh is started. */
export interface RefreshTerms {
  minHealthyPercentage: number;
  maxHealthyPercentage: number;
  skipMatching: boolean;
  /** If true, instances with scale-in protection are not replaced. */
  sparesProtected: boolean;
}

export interface Refresh {
  id: string;
  status: string;
  active: boolean;
  reason?: string;
  /** Set if it was started the way that this service starts one. */
  terms?: RefreshTerms;
}

/** The group's latest refreshes. AWS lists active ones first, then the newest. */
export async function readRefreshes(aws: Aws, AutoScalingGroupName: string): Promise<Refresh[]> {
  const refreshes: Refresh[] = [];
  const config = { client: aws.client(AutoScalingClient), pageSize: REFRESHES_READ };
  for await (const page of paginateDescribeInstanceRefreshes(config, { AutoScalingGroupName })) {
    refreshes.push(...(page.InstanceRefreshes ?? []).map(toRefresh));
    if (refreshes.length >= REFRESHES_READ) break;
  }
  return refreshes;
}

/** Returns the refresh's ID, or undefined if one is under way already. */
export async function startRefresh(
  aws: Aws,
  AutoScalingGroupName: string,
  terms: RefreshTerms,
): Promise<string | undefined> {
  const command = new StartInstanceRefreshCommand({
    AutoScalingGroupName,
    Preferences: {
      // With the maximum left out, AWS terminates and launches at the same moment.
      MinHealthyPercentage: terms.minHealthyPercentage,
      MaxHealthyPercentage: terms.maxHealthyPercentage,
      SkipMatching: terms.skipMatching,
      InstanceWarmup: 0,
      ScaleInProtectedInstances: terms.sparesProtected ? 'Ignore' : 'Refresh',
      StandbyInstances: 'Wait',
    },
  });
  const call = aws.client(AutoScalingClient).send(command);
  return (await unless((error) => isNamed(error, 'InstanceRefreshInProgressFault'), call))?.InstanceRefreshId;
}

/** Cancels whichever refresh is active: the caller has checked that it is ours. */
export async function cancelRefresh(aws: Aws, AutoScalingGroupName: string): Promise<void> {
  const command = new CancelInstanceRefreshCommand({ AutoScalingGroupName, WaitForTransitioningInstances: false });
  await unless(
    (error) => isNamed(error, 'ActiveInstanceRefreshNotFoundFault'),
    aws.client(AutoScalingClient).send(command),
  );
}

function toRefresh({
  InstanceRefreshId,
  Status,
  StatusReason,
  Preferences,
  DesiredConfiguration,
}: InstanceRefresh): Refresh {
  // A refresh has no tags, so ours is recognised by its preferences. AWS leaves out a preference that has its default.
  const hasOurPreferences =
    Preferences?.InstanceWarmup === 0 &&
    (Preferences.ScaleInProtectedInstances ?? 'Wait') !== 'Wait' &&
    !DesiredConfiguration;
  return {
    id: InstanceRefreshId ?? '',
    status: Status ?? '',
    active: ACTIVE_STATUSES.includes(Status ?? ''),
    reason: StatusReason,
    terms: hasOurPreferences
      ? {
          minHealthyPercentage: Preferences.MinHealthyPercentage ?? 0,
          maxHealthyPercentage: Preferences.MaxHealthyPercentage ?? 0,
          skipMatching: Preferences.SkipMatching ?? false,
          sparesProtected: Preferences.ScaleInProtectedInstances === 'Ignore',
        }
      : undefined,
  };
}
