// Finds the instances that Auto Scaling replaced for a failed health check.
import { AutoScalingClient, paginateDescribeScalingActivities } from '@aws-sdk/client-auto-scaling';
import type { Aws } from './connection.ts';
import { isHealthCheckFailure } from './errors.ts';

const PAGE_SIZE = 100;

/**
 * The instances that Auto Scaling has replaced since the given time because they failed a health check. It replaces
 * them within seconds, so a poll rarely sees one as unhealthy, and only the scaling activities record the failure.
 */
export async function readHealthReplacements(aws: Aws, AutoScalingGroupName: string, since: number): Promise<string[]> {
  const replaced: string[] = [];
  const config = { client: aws.client(AutoScalingClient), pageSize: PAGE_SIZE };
  for await (const { Activities = [] } of paginateDescribeScalingActivities(config, { AutoScalingGroupName })) {
    const recent = Activities.filter(({ StartTime }) => (StartTime?.getTime() ?? 0) > since);
    for (const { Description = '', Cause = '' } of recent) {
      const instanceId = /^Terminating .*?\b(i-\w+)/.exec(Description)?.[1];
      if (instanceId && isHealthCheckFailure(Cause)) replaced.push(instanceId);
    }
    // Activities in progress are listed first, however old they are, and the rest newest first. So once a page ends
    // with a finished activity from before `since`, no later page has a recent one.
    const last = Activities.at(-1);
    if (last?.EndTime && !recent.includes(last)) break;
  }
  return replaced;
}
