// `start --all`. The service keeps the queue and its order, so queued refreshes continue after this command exits.
import { setTimeout } from 'node:timers/promises';
import { describePlace } from '../../core/triggers/commands/outcome.ts';
import type { FleetStatus } from '../../core/triggers/commands/types.ts';
import { stopsLaterFleets } from '../../core/workflow/earlier-fleets.ts';
import { describeFailure } from '../failure.ts';
import { counted, printNotes } from '../output.ts';
import { deadlineOf, type RunToFollow } from './follow.ts';
import { type FollowRun, followMany, POLLS_PER_SECOND, type Result, reportResults } from './many.ts';
import { openSession, type Session, send } from './service.ts';
import { commandInputOf, type StartOptions } from './start.ts';

interface StartAllContext {
  session: Session;
  followRun: FollowRun;
  action: 'start' | 'plan';
  options: StartOptions;
}

/** A fleet's result once its refresh has passed or failed preflight, and the run to follow if it goes on. */
interface Queued {
  result: Result;
  target?: RunToFollow;
}

export async function startAll(action: 'start' | 'plan', options: StartOptions): Promise<void> {
  const deadline = deadlineOf(options);
  const session = await openSession(options);
  const { fleets } = await send<'status'>(session, { action: 'status' });
  printNotes([`Starting ${counted(fleets.length, 'fleet')} in ${describePlace(session.aws)}.`]);
  const farewell = [
    'Running and queued refreshes continue after this command exits.',
    `  To see them:             ${session.commandLine('status')}`,
    `  To cancel queued ones:   ${session.commandLine('pause')}`,
  ];
  const names = fleets.map(({ fleet }) => fleet);
  const results = await followMany(session, { fleets: names, deadline, farewell }, (followRun) =>
    queueInOrder({ session, followRun, action, options }, fleets).map(async (queued) => {
      const { result, target } = await queued;
      return target && !options.detach ? followRun(target) : result;
    }),
  );
  reportResults(results, session, options);
}

/**
 * A fleet is started only once the fleets that it comes after hold their locks, because those locks are what make it
 * wait.
 */
function queueInOrder(task: StartAllContext, fleets: FleetStatus[]): Promise<Queued>[] {
  const queued = new Map<string, Promise<Queued>>();
  const queueOnce = (status: FleetStatus): Promise<Queued> => {
    const promise = queued.get(status.fleet) ?? queueAfterEarlier(status);
    queued.set(status.fleet, promise);
    return promise;
  };
  const queueAfterEarlier = async (status: FleetStatus): Promise<Queued> => {
    await setTimeout((fleets.indexOf(status) * 1000) / POLLS_PER_SECOND);
    const earlier = task.action === 'start' ? fleets.filter(({ fleet }) => status.after?.includes(fleet)) : [];
    const obstacle = (await Promise.all(earlier.map(queueOnce))).find(({ result }) => holdsBackLaterFleets(result));
    if (!obstacle) return queue(task, status);
    const message = `It comes after ${obstacle.result.fleet}, whose refresh did not go ahead.`;
    return { result: { fleet: status.fleet, state: 'not-started', message } };
  };
  return fleets.map(queueOnce);
}

function holdsBackLaterFleets(result: Result): boolean {
  if (!('outcome' in result)) return result.state !== 'under-way';
  // `busy` does not hold back later fleets: the service itself waits for the refresh that kept this fleet busy, and
  // goes by its outcome.
  return result.cause?.code !== 'busy' && stopsLaterFleets(result);
}

async function queue(
  { session, followRun, action, options }: StartAllContext,
  { fleet, run }: FleetStatus,
): Promise<Queued> {
  // A new AMI may already have triggered an automatic refresh. This one waits for it, and then replaces whatever is
  // left.
  if (run && action === 'start' && !options.detach) {
    const before = await followRun({ fleet, runId: run.id, execution: run.execution });
    if ('state' in before)
      return { result: { fleet, state: before.state, message: `Not started: ${run.id} is still under way.` } };
  }
  try {
    const order = { ...commandInputOf(action, fleet, options), ...(action === 'start' && { awaitTurn: true }) };
    const target = { fleet, ...(await send<'started'>(session, order)) };
    const result = await followRun(target, { detach: true });
    return { result, target: 'state' in result && result.state === 'under-way' ? target : undefined };
  } catch (error) {
    return { result: { fleet, state: 'error', message: describeFailure(error) } };
  }
}
