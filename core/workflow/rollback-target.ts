// Finds, in the fleet's history, the launch settings that the `rollback` command restores. A refresh that left new
// hosts in service has a `restorePoint` there: what each group launched before it.
import { refusal } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import type { RestorePoint } from '../model/plan.ts';
import type { RefreshRecord } from '../model/record.ts';
import type { RefreshRequest } from '../model/request.ts';
import type { Table } from '../store/table.ts';
import { type HistoryEntry, historyOf, setOutToChange } from './documents/history.ts';
import { type Run, readRun } from './documents/runs.ts';

export type RollbackTarget =
  /** `lastChange` is the last refresh or rollback whose instances stayed. */
  | { is: 'found'; restorePoint: RestorePoint; imageId: string; lastChange?: RefreshRecord }
  /** The last refresh has been undone, by itself or by a rollback. */
  | { is: 'already-undone'; message: string }
  | { is: 'missing'; message: string };

/**
 * With `imageId`, the rollback restores the settings with which the fleet last ran that AMI. Otherwise it undoes the
 * last refresh. `undoes` is the ID of the refresh that the person believes to be the last.
 */
type RollbackQuery = Pick<RefreshRequest, 'fleet' | 'imageId' | 'undoes'>;

export async function findRollbackTarget(
  table: Table,
  { fleet, imageId, undoes }: RollbackQuery,
): Promise<RollbackTarget> {
  let lastChange: RefreshRecord | undefined;
  for await (const entry of historyOf(table, fleet)) {
    const { record, restorePoint } = entry;
    // Skip what never began to change the fleet, and a run of the `try` command that left no new host.
    if (!setOutToChange(record) || (record.trialOnly && !restorePoint)) continue;
    if (restorePoint || record.outcome === 'succeeded') lastChange ??= record;
    // The Roll back button on an old Slack message must not undo a later refresh.
    if (undoes && lastChange && lastChange.id !== undoes) break;
    if (imageId) {
      const settings = await settingsOf(table, entry, imageId);
      if (settings) return { is: 'found', restorePoint: settings, imageId, lastChange };
    } else if (lastChange || (!undoes && record.kind === 'refresh')) {
      const [first] = Object.values(restorePoint ?? {});
      if (restorePoint && first) return { is: 'found', restorePoint, imageId: first.imageId, lastChange };
      return whyNothingToUndo(table, record);
    }
  }
  if (undoes) {
    const message = `${undoes} is not the last change to ${fleet}. To undo the last one, use: rollback ${fleet}`;
    return { is: 'missing', message };
  }
  const what = imageId ? `does not show ${fleet} on ${imageId}` : `holds no refresh of ${fleet} to roll back`;
  return { is: 'missing', message: `History ${what}.` };
}

/**
 * If the last refresh is already undone, returns the `unchanged` ending for this rollback. Otherwise a second rollback
 * would undo the good refresh before it.
 */
export async function whyNoRollback(table: Table, request: RefreshRequest): Promise<Partial<Run> | undefined> {
  // `leaveImageId` marks a `quarantine --rollback`, which leaves that AMI whatever the last refresh was.
  const target = request.rollback && !request.leaveImageId ? await findRollbackTarget(table, request) : undefined;
  if (target?.is !== 'already-undone') return undefined;
  return { ending: { outcome: 'unchanged' }, warnings: [{ code: 'already-undone', message: target.message }] };
}

export async function requireRollbackTarget(
  table: Table,
  fleet: Fleet,
  query: RollbackQuery,
): Promise<Extract<RollbackTarget, { is: 'found' }>> {
  const target = await findRollbackTarget(table, query);
  if (target.is === 'found') return target;
  const advice = target.is === 'missing' && !query.undoes ? ` ${startInstead(fleet, query.imageId)}` : '';
  throw refusal('bad-input', `${target.message}${advice}`);
}

/** The most recent AMI in the fleet's history that is not ruled out. */
export async function findImageToReturnTo(
  table: Table,
  fleet: string,
  isRuledOut: (imageId: string) => boolean,
): Promise<string | undefined> {
  for await (const { record, restorePoint } of historyOf(table, fleet)) {
    const after = record.outcome === 'succeeded' ? record.imageId : null;
    const before = Object.values(restorePoint ?? {})[0]?.imageId;
    const found = [after, before].find((imageId) => imageId && !isRuledOut(imageId));
    if (found) return found;
  }
  return undefined;
}

/** The settings on that AMI that the fleet ran after this refresh, or else before it. */
async function settingsOf(table: Table, entry: HistoryEntry, imageId: string): Promise<RestorePoint | undefined> {
  const { record, restorePoint } = entry;
  const side = record.outcome === 'succeeded' && record.imageId === imageId ? 'forward' : 'back';
  if (side === 'back') {
    if (Object.values(restorePoint ?? {}).some((group) => group.imageId === imageId)) return restorePoint;
    if (record.previousImageId !== imageId) return undefined;
  }
  const groups = (await readRun(table, record.id))?.body.launch?.groups;
  return groups && Object.fromEntries(Object.entries(groups).map(([name, sides]) => [name, sides[side]]));
}

async function whyNothingToUndo(table: Table, record: RefreshRecord): Promise<RollbackTarget> {
  const { id, kind, fleet, outcome, imageId, previousImageId } = record;
  const last = `The last refresh of ${fleet} (${id})`;
  if (outcome === 'failed') {
    return { is: 'missing', message: `${last} could not go back, and no instance of it stayed.` };
  }
  const before = previousImageId ?? 'what ran before';
  const state =
    kind === 'rollback'
      ? `${fleet} has already been rolled back to ${imageId} (${id})`
      : `${last} ${outcome === 'cancelled' ? 'was cancelled, and left it on' : 'already went back to'} ${before}`;
  const earlier = await imageBefore(table, fleet, kind === 'rollback' ? imageId : previousImageId);
  const further = earlier ? ` To go further back: fleet-refresh rollback ${fleet} --to ${earlier}` : '';
  return { is: 'already-undone', message: `${state}.${further}` };
}

/** The AMI from which a refresh brought the fleet to this one. */
async function imageBefore(table: Table, fleet: string, imageId: string | null): Promise<string | null> {
  for await (const { record, restorePoint } of historyOf(table, fleet)) {
    if (restorePoint && record.imageId === imageId && record.previousImageId !== imageId) return record.previousImageId;
  }
  return null;
}

/** The advice to give when there is nothing to roll back to. */
export function startInstead({ name, follow }: Fleet, imageId = 'AMI'): string {
  return follow
    ? `To roll an earlier version of its template: fleet-refresh start ${name} --from-version NUMBER`
    : `To roll an AMI with today's user data: fleet-refresh start ${name} --image ${imageId}`;
}
