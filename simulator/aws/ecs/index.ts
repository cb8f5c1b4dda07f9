import type { Groups } from '../autoscaling/groups.ts';
import type { AwsService } from '../service.ts';
import { clusterOperations } from './cluster-operations.ts';
import type { Clusters } from './clusters.ts';
import { definitionOperations } from './definition-operations.ts';
import { hostOperations } from './host-operations.ts';
import { protectionOperations } from './protection.ts';
import { serviceOperations } from './service-operations.ts';
import { taskOperations } from './task-operations.ts';

export function ecsService(clusters: Clusters, groups: Groups): AwsService {
  return {
    ...clusterOperations(clusters, groups),
    ...definitionOperations(clusters),
    ...hostOperations(clusters),
    ...protectionOperations(clusters),
    ...serviceOperations(clusters),
    ...taskOperations(clusters),
  };
}
