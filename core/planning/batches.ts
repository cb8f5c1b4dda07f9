// Splits a group's outdated instances into batches, for showing a plan and estimating its time.
import type { GroupPlan } from '../model/plan.ts';

/** How many instances each batch is expected to replace. */
export function batchesOf({ outdated, batchSize }: GroupPlan): number[] {
  return Array.from({ length: Math.ceil(outdated / batchSize) }, (_, n) =>
    Math.min(batchSize, outdated - n * batchSize),
  );
}
