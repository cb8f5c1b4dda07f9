import type { Effect } from '../../effects.ts';
import type { TemporaryChange } from '../../state/rollout.ts';

/** The journal's entries of one kind for one group, and the actions that make or undo them. */
export interface ChangePlan {
  changes: TemporaryChange[];
  effects: Effect[];
}

export type ChangeOf<Kind extends TemporaryChange['of']> = Extract<TemporaryChange, { of: Kind }>;

export const NOTHING: ChangePlan = { changes: [], effects: [] };

export function together(parts: ChangePlan[]): ChangePlan {
  return { changes: parts.flatMap(({ changes }) => changes), effects: parts.flatMap(({ effects }) => effects) };
}
