// A group's tags and metrics, which Terraform's provider sets with calls of their own. The model collects no metric.
import type * as sdk from '@aws-sdk/client-auto-scaling';
import { type AwsService, NotModelled, type Operation, type Permission } from '../service.ts';
import type { Group } from './group.ts';
import type { Groups } from './groups.ts';

export function labelOperations(groups: Groups): AwsService {
  const needsEach =
    (operation: string) =>
    ({ Tags = [] }: sdk.DeleteTagsType): Permission[] =>
      Tags.flatMap(({ ResourceId }) => groups.needs(operation)({ AutoScalingGroupName: ResourceId }));

  /** Checks every group first, so that a call which fails has changed none. */
  function removeTags(tags: sdk.Tag[]): [Group, sdk.Tag][] {
    const pairs = tags.map((tag): [Group, sdk.Tag] => [groups.require({ AutoScalingGroupName: tag.ResourceId }), tag]);
    for (const [{ attributes }, tag] of pairs) attributes.Tags = attributes.Tags.filter(({ Key }) => Key !== tag.Key);
    return pairs;
  }

  /** Disables the named metrics, or all of them if none is named. */
  function removeMetrics({ attributes }: Group, names: string[] = []): void {
    const stays = ({ Metric = '' }: sdk.EnabledMetric): boolean => names.length > 0 && !names.includes(Metric);
    attributes.EnabledMetrics = attributes.EnabledMetrics?.filter(stays);
  }

  return {
    CreateOrUpdateTags: {
      fields: ['Tags'],
      writes: true,
      needs: needsEach('CreateOrUpdateTags'),
      run({ Tags = [] }) {
        for (const [group, { Key = '', Value = '', PropagateAtLaunch }] of removeTags(Tags))
          group.attributes.Tags.push({ Key, Value, PropagateAtLaunch });
        return {};
      },
    } satisfies Operation<sdk.CreateOrUpdateTagsType, object>,

    DeleteTags: {
      fields: ['Tags'],
      writes: true,
      needs: needsEach('DeleteTags'),
      run({ Tags = [] }) {
        removeTags(Tags);
        return {};
      },
    } satisfies Operation<sdk.DeleteTagsType, object>,

    EnableMetricsCollection: {
      fields: ['AutoScalingGroupName', 'Metrics', 'Granularity'],
      writes: true,
      needs: groups.needs('EnableMetricsCollection'),
      run(input) {
        const { Metrics = [], Granularity } = input;
        if (Metrics.length === 0) throw new NotModelled('EnableMetricsCollection is modelled for named metrics only.');
        const group = groups.require(input);
        removeMetrics(group, Metrics);
        const added = Metrics.map((Metric) => ({ Metric, Granularity }));
        group.attributes.EnabledMetrics = [...(group.attributes.EnabledMetrics ?? []), ...added];
        return {};
      },
    } satisfies Operation<sdk.EnableMetricsCollectionQuery, object>,

    DisableMetricsCollection: {
      fields: ['AutoScalingGroupName', 'Metrics'],
      writes: true,
      needs: groups.needs('DisableMetricsCollection'),
      run(input) {
        removeMetrics(groups.require(input), input.Metrics);
        return {};
      },
    } satisfies Operation<sdk.DisableMetricsCollectionQuery, object>,
  };
}
