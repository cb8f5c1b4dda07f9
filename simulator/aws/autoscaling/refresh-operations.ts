import type * as sdk from '@aws-sdk/client-auto-scaling';
import { AwsError, type AwsService, NotModelled, type Operation } from '../service.ts';
import { subnetIdsOf } from '../world/names.ts';
import type { Group } from './group.ts';
import type { Groups } from './groups.ts';
import { isReversible, preferencesOf } from './preferences.ts';
import { Refresh } from './refresh.ts';

export function refreshOperations(groups: Groups): AwsService {
  const { settings } = groups.dependencies;
  return {
    StartInstanceRefresh: {
      fields: ['AutoScalingGroupName', 'Strategy', 'DesiredConfiguration', 'Preferences'],
      writes: true,
      needs: groups.needs('StartInstanceRefresh'),
      run(input, caller) {
        const group = groups.require(input);
        if ((input.Strategy ?? 'Rolling') !== 'Rolling')
          throw new NotModelled(`The strategy ${input.Strategy} is not modelled.`);
        if (group.activeRefresh)
          throw new AwsError(
            'InstanceRefreshInProgress',
            'An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.',
          );
        const desired = settings.requested(input.DesiredConfiguration ?? {}, group.setting);
        const preferences = preferencesOf(group, input.Preferences ?? {}, desired);
        settings.tryLaunch(desired ?? group.setting, caller, subnetIdsOf(group.attributes)[0]);
        const refresh = new Refresh(group, preferences, desired);
        group.refreshes.push(refresh);
        group.backoff.reset();
        return { InstanceRefreshId: refresh.id };
      },
    } satisfies Operation<sdk.StartInstanceRefreshType, sdk.StartInstanceRefreshAnswer>,

    CancelInstanceRefresh: {
      fields: ['AutoScalingGroupName', 'WaitForTransitioningInstances'],
      writes: true,
      needs: groups.needs('CancelInstanceRefresh'),
      run(input) {
        const refresh = refreshIn(groups.require(input), ['Pending', 'InProgress', 'Baking']);
        refresh.cancel(input.WaitForTransitioningInstances ?? true);
        return { InstanceRefreshId: refresh.id };
      },
    } satisfies Operation<sdk.CancelInstanceRefreshType, sdk.CancelInstanceRefreshAnswer>,

    RollbackInstanceRefresh: {
      fields: ['AutoScalingGroupName'],
      writes: true,
      needs: groups.needs('RollbackInstanceRefresh'),
      run(input) {
        const group = groups.require(input);
        const refresh = refreshIn(group, ['InProgress', 'Baking']);
        if (!refresh.desired || !isReversible(group))
          throw new AwsError(
            'IrreversibleInstanceRefresh',
            'A rollback needs a desired configuration, and a group on a numbered launch template version.',
          );
        refresh.rollBack('Rollback triggered due to user request.');
        return { InstanceRefreshId: refresh.id };
      },
    } satisfies Operation<sdk.RollbackInstanceRefreshType, sdk.RollbackInstanceRefreshAnswer>,
  };
}

function refreshIn({ activeRefresh: refresh, name }: Group, statuses: sdk.InstanceRefreshStatus[]): Refresh {
  if (refresh && statuses.includes(refresh.status)) return refresh;
  const message = `No in progress or pending Instance Refresh found for Auto Scaling group ${name}`;
  throw new AwsError('ActiveInstanceRefreshNotFound', message);
}
