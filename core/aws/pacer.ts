// EC2 and ECS allow a burst of 100 calls and 20 a second. Staying just below is quicker than backing off.
const BURST = 90;
const PER_SECOND = 19;

/** ECS counts these against one limit. */
const CLUSTER_READS = /^(List|Describe)(ContainerInstances|Tasks)Command$/;

/** Returns a function that resolves when one more call of that command fits under the rate limit. */
export function createPacer(): (command: string) => Promise<void> {
  const buckets = new Map<string, { tokens: number; at: number }>();
  return async (command) => {
    const now = Date.now();
    const key = CLUSTER_READS.test(command) ? 'cluster reads' : command;
    const bucket = buckets.get(key) ?? { tokens: BURST, at: now };
    const tokens = Math.min(BURST, bucket.tokens + ((now - bucket.at) / 1000) * PER_SECOND) - 1;
    buckets.set(key, { tokens, at: now });
    if (tokens < 0) await new Promise((resolve) => setTimeout(resolve, (-tokens / PER_SECOND) * 1000));
  };
}
