import type * as sdk from '@aws-sdk/client-auto-scaling';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { lifecycleHook } from '../world/compute.ts';
import { checked, checkRange, invalid } from './errors.ts';
import type { Groups } from './groups.ts';
import { globalTimeoutOf } from './hooks.ts';

const MOST_HOOKS = 50;

export function hookOperations(groups: Groups): AwsService {
  return {
    PutLifecycleHook: {
      fields: [
        'AutoScalingGroupName',
        'LifecycleHookName',
        'LifecycleTransition',
        'HeartbeatTimeout',
        'DefaultResult',
        'NotificationMetadata',
      ],
      writes: true,
      needs: groups.needs('PutLifecycleHook'),
      run(input) {
        const { hooks } = groups.require(input);
        const { LifecycleHookName: name = '' } = input;
        if (!/^[\w/-]{1,255}$/.test(name))
          throw invalid(`The hook name '${name}' must match [A-Za-z0-9\\-_\\/]{1,255}`);
        checkRange('notificationMetadata', input.NotificationMetadata?.length, 1, 4000);
        const hook = checked(lifecycleHook, { ...hooks.get(name), ...input });
        if (!hooks.get(name) && hooks.all().length >= MOST_HOOKS)
          throw new AwsError('LimitExceeded', `A group can have at most ${MOST_HOOKS} lifecycle hooks.`);
        hooks.put(hook, Date.now());
        return {};
      },
    } satisfies Operation<sdk.PutLifecycleHookType, object>,

    DeleteLifecycleHook: {
      fields: ['AutoScalingGroupName', 'LifecycleHookName'],
      writes: true,
      needs: groups.needs('DeleteLifecycleHook'),
      run(input) {
        const { hooks, name } = groups.require(input);
        const hook = hooks.get(input.LifecycleHookName ?? '');
        if (!hook) throw invalid(`No Lifecycle Hook found with name '${input.LifecycleHookName}' for group '${name}'`);
        hooks.delete(hook);
        return {};
      },
    } satisfies Operation<sdk.DeleteLifecycleHookType, object>,

    DescribeLifecycleHooks: {
      fields: ['AutoScalingGroupName', 'LifecycleHookNames'],
      writes: false,
      run(input) {
        const { LifecycleHookNames: names = [] } = input;
        const LifecycleHooks = groups
          .require(input)
          .hooks.visible()
          .filter((hook) => names.length === 0 || names.includes(hook.LifecycleHookName))
          .map((hook) => ({ ...hook, GlobalTimeout: globalTimeoutOf(hook) }));
        return { LifecycleHooks };
      },
    } satisfies Operation<sdk.DescribeLifecycleHooksType, sdk.DescribeLifecycleHooksAnswer>,

    CompleteLifecycleAction: {
      fields: ['AutoScalingGroupName', 'LifecycleHookName', 'InstanceId', 'LifecycleActionResult'],
      writes: true,
      needs: groups.needs('CompleteLifecycleAction'),
      run(input) {
        const { InstanceId = '', LifecycleHookName = '', LifecycleActionResult: result } = input;
        if (result !== 'CONTINUE' && result !== 'ABANDON') throw invalid('The result must be CONTINUE or ABANDON.');
        groups.require(input).hooks.complete(InstanceId, LifecycleHookName, result);
        return {};
      },
    } satisfies Operation<sdk.CompleteLifecycleActionType, object>,

    RecordLifecycleActionHeartbeat: {
      fields: ['AutoScalingGroupName', 'LifecycleHookName', 'InstanceId'],
      writes: true,
      needs: groups.needs('RecordLifecycleActionHeartbeat'),
      run(input) {
        groups.require(input).hooks.heartbeat(input.InstanceId ?? '', input.LifecycleHookName ?? '');
        return {};
      },
    } satisfies Operation<sdk.RecordLifecycleActionHeartbeatType, object>,
  };
}
