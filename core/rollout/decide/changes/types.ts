// During a rollout, a group has temporary changes, such as our hooks or a raised MaxSize. Each is written to a journal
// before it is made, and stays there until it has been undone. These types are shared by the code for each kind of
// change.
import type { Effect } from '../../effects.ts';
import type { TemporaryChange } from '../../state/rollout.ts';

/**
 * The journal's entries of one kind for one group, as they should be after this poll, and the actions that make or undo
 * them.
 */
export interface ChangePlan {
  changes: TemporaryChange[];
  effects: Effect[];
}

export type ChangeOf<Kind extends TemporaryChange['of']> = Extract<TemporaryChange, { of: Kind }>;

export const NOTHING: ChangePlan = { changes: [], effects: [] };

export function together(parts: ChangePlan[]): ChangePlan {
  return { changes: parts.flatMap(({ changes }) => changes), effects: parts.flatMap(({ effects }) => effects) };
}
