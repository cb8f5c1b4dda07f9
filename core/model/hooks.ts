// The gate's two lifecycle hooks, which are on a group only during a rollout. `launch` holds each new instance until it
// has passed its checks, and `terminate` holds each departing one until its tasks have stopped.

export type Hook = 'launch' | 'terminate';

export const HOOK_NAMES: Record<Hook, string> = {
  launch: 'fleet-refresh-launch',
  terminate: 'fleet-refresh-terminate',
};

/**
 * The hooks' heartbeat timeout. With heartbeats, an instance can wait for 100 times this or 48 hours, whichever is
 * less. https://docs.aws.amazon.com/autoscaling/ec2/APIReference/API_LifecycleHook.html
 */
export const HEARTBEAT_SECONDS = 3600;
