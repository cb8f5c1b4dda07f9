import type { Groups } from '../autoscaling/groups.ts';
import type { Service } from '../service.ts';
import { clusterOperations } from './cluster-operations.ts';
import type { Clusters } from './clusters.ts';
import { hostOperations } from './host-operations.ts';
import { taskOperations } from './task-operations.ts';

export function ecsService(clusters: Clusters, groups: Groups): Service {
  return { ...clusterOperations(clusters, groups), ...hostOperations(clusters), ...taskOperations(clusters) };
}
