// The `pause` and `resume` commands, which stop and restart a fleet's automatic refreshes. A command's `order` is its
// input.
import type { Table } from '../../store/table.ts';
import { ALL_FLEETS, type Pauses, pauseOf, updatePauses } from '../../workflow/documents/fleet-state.ts';
import type { Command, Declined, Done } from './types.ts';

export async function pause(table: Table, { by, order }: Command): Promise<Done | Declined> {
  const { fleet = ALL_FLEETS, reason } = order;
  const since = Date.now();
  const until = order.until === undefined ? undefined : Date.parse(order.until);
  if (until !== undefined && until <= since) {
    return { result: 'bad-input', message: `until: ${order.until} has passed. Give a later time, or none.` };
  }
  await updatePauses(table, (pauses) => ({ ...inForce(pauses, since), [fleet]: { by, reason, since, until } }));
  const end = until === undefined ? 'someone resumes' : new Date(until).toISOString();
  const message = `Paused ${order.fleet ?? 'every fleet'} until ${end}. A refresh that is rolling carries on.`;
  return { result: 'done', message };
}

/** Ends only the pause that was named. Resuming all fleets does not end a pause that one fleet has of its own. */
export async function resume(table: Table, { order }: Command): Promise<Done> {
  const { fleet = ALL_FLEETS } = order;
  const now = Date.now();
  const left = await updatePauses(table, (pauses) => {
    const { [fleet]: _lifted, ...others } = inForce(pauses, now);
    return others;
  });
  if (order.fleet === undefined) {
    const names = Object.keys(left).join(', ');
    return { result: 'done', message: names ? `Resumed, but these keep their own pause: ${names}.` : 'Resumed.' };
  }
  const pauseOfAll = pauseOf(left, fleet, now);
  const message = pauseOfAll
    ? `Fleet ${fleet} has no pause of its own now, but ${pauseOfAll.by} has paused every fleet. Resume all to lift that.`
    : `Resumed ${fleet}.`;
  return { result: 'done', message };
}

function inForce(pauses: Pauses, now: number): Pauses {
  return Object.fromEntries(Object.entries(pauses).filter(([, { until }]) => until === undefined || until > now));
}
