// The two lifecycle hooks that hold launching and terminating instances during a refresh.
import {
  AutoScalingClient,
  CompleteLifecycleActionCommand,
  DeleteLifecycleHookCommand,
  DescribeLifecycleHooksCommand,
  type LifecycleHook,
  PutLifecycleHookCommand,
  RecordLifecycleActionHeartbeatCommand,
} from '@aws-sdk/client-auto-scaling';
import { HEARTBEAT_SECONDS, HOOK_NAMES, type Hook } from '../model/hooks.ts';
import type { Aws } from './connection.ts';
import { isNoLifecycleAction, isNoLifecycleHook, unless } from './errors.ts';

/** If a hook times out, a terminating instance goes on terminating, and an unchecked new instance is abandoned. */
const HOOKS = [
  { hook: 'terminate', LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING', DefaultResult: 'CONTINUE' },
  { hook: 'launch', LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING', DefaultResult: 'ABANDON' },
] as const;

const isNoLongerWaiting = (error: unknown): boolean => isNoLifecycleAction(error) || isNoLifecycleHook(error);

async function readHooks(aws: Aws, AutoScalingGroupName: string): Promise<LifecycleHook[]> {
  const reply = await aws.client(AutoScalingClient).send(new DescribeLifecycleHooksCommand({ AutoScalingGroupName }));
  return reply.LifecycleHooks ?? [];
}

export async function readHookNames(aws: Aws, group: string): Promise<string[]> {
  return (await readHooks(aws, group)).flatMap((hook) => hook.LifecycleHookName ?? []);
}

export async function readTerminationHookNames(aws: Aws, group: string): Promise<string[]> {
  return (await readHooks(aws, group))
    .filter((hook) => hook.LifecycleTransition === 'autoscaling:EC2_INSTANCE_TERMINATING')
    .flatMap((hook) => hook.LifecycleHookName ?? []);
}

export async function putHooks(aws: Aws, AutoScalingGroupName: string): Promise<void> {
  for (const { hook, ...rest } of HOOKS) {
    const input = {
      AutoScalingGroupName,
      LifecycleHookName: HOOK_NAMES[hook],
      HeartbeatTimeout: HEARTBEAT_SECONDS,
      ...rest,
    };
    await aws.client(AutoScalingClient).send(new PutLifecycleHookCommand(input));
  }
}

/**
 * Deleting a hook completes its outstanding actions: launching instances are abandoned, and terminating ones continue.
 */
export async function deleteHooks(aws: Aws, AutoScalingGroupName: string): Promise<void> {
  for (const LifecycleHookName of [HOOK_NAMES.launch, HOOK_NAMES.terminate]) {
    const command = new DeleteLifecycleHookCommand({ AutoScalingGroupName, LifecycleHookName });
    await unless(isNoLifecycleHook, aws.client(AutoScalingClient).send(command));
  }
}

export async function answerHook(
  aws: Aws,
  AutoScalingGroupName: string,
  hook: Hook,
  InstanceId: string,
  LifecycleActionResult: 'CONTINUE' | 'ABANDON',
): Promise<void> {
  const input = { AutoScalingGroupName, LifecycleHookName: HOOK_NAMES[hook], InstanceId, LifecycleActionResult };
  await unless(isNoLongerWaiting, aws.client(AutoScalingClient).send(new CompleteLifecycleActionCommand(input)));
}

/** Sends a heartbeat, so that the hook keeps holding the instance for another timeout. */
export async function extendHook(
  aws: Aws,
  AutoScalingGroupName: string,
  hook: Hook,
  InstanceId: string,
): Promise<void> {
  const input = { AutoScalingGroupName, LifecycleHookName: HOOK_NAMES[hook], InstanceId };
  await unless(isNoLongerWaiting, aws.client(AutoScalingClient).send(new RecordLifecycleActionHeartbeatCommand(input)));
}
