import type { AwsService } from '../service.ts';
import { groupCreation } from './creation.ts';
import { groupOperations } from './group-operations.ts';
import type { Groups } from './groups.ts';
import { hookOperations } from './hook-operations.ts';
import { labelOperations } from './labels.ts';
import { groupReads } from './reads.ts';
import { refreshOperations } from './refresh-operations.ts';
import { scalingOperations } from './scaling-operations.ts';

export function autoScalingService(groups: Groups): AwsService {
  return {
    ...groupCreation(groups),
    ...scalingOperations(groups),
    ...groupReads(groups),
    ...groupOperations(groups),
    ...hookOperations(groups),
    ...labelOperations(groups),
    ...refreshOperations(groups),
  };
}
