// The last part of a poll: it makes the AWS calls that the poll has decided on, in order. Actions fail one by one, and
// a failure stops only those that depend on it. A "receipt" is the result of a call that succeeded.

import { forEachCall } from '../../aws/batches.ts';
import type { Orchestrator } from '../../orchestrators/types.ts';
import { type Action, DISPENSABLE, NEEDS } from '../actions.ts';
import type { PollDependencies } from '../dependencies.ts';
import { actionOf, callOf, longFailingCalls, noteAttempts } from '../failing-calls.ts';
import { failureOf } from '../observe/reader.ts';
import type { CallOutcome } from '../snapshot.ts';
import { type Rollout, verdictOf } from '../state/rollout.ts';
import { carryOut, hostsPerCall } from './calls.ts';
import { noteReceipt, type Receipt } from './receipts.ts';

export interface ActionsOutcome {
  rollout: Rollout;
  /** Whether something failed, or was left for lack of time. The next poll decides it again. */
  isIncomplete: boolean;
}

type Result = { call: Action; receipt?: Receipt; failure?: CallOutcome['failure'] };

export async function carryOutActions(
  dependencies: PollDependencies,
  orchestrator: Orchestrator,
  before: Rollout,
  actions: Action[],
  deadline: number,
): Promise<ActionsOutcome> {
  // Once the refresh has decided to go back (its verdict), an action that it can do without (`DISPENSABLE`) stops
  // blocking others after it has been failing for a long time.
  const givenUp = verdictOf(before) ? longFailingCalls(before).map(actionOf) : [];
  const notDone: Action[] = [];
  const attempts: CallOutcome[] = [];
  let rollout = before;
  for (const action of actions) {
    const blockers = notDone.filter(({ type }) => !(DISPENSABLE.includes(type) && givenUp.includes(type)));
    const results = await forEachCall(callsOf(action), async (call): Promise<Result> => {
      const isBlocked = Date.now() > deadline || blockers.some((other) => needs(call, other));
      return isBlocked ? { call } : attempt(dependencies, orchestrator, call);
    });
    const receipts = results.flatMap(({ receipt }) => receipt ?? []);
    notDone.push(...results.flatMap(({ call, receipt }) => (receipt ? [] : call)));
    rollout = merge(receipts).reduce(noteReceipt, rollout);

    const named = callOf(action.type, action.group);
    const failure = results.find((result) => result.failure)?.failure;
    if (failure)
      dependencies.log('WARN', `The action "${named.what}" failed`, {
        runId: dependencies.config.runId,
        why: failure.why,
      });
    if (failure || receipts.length > 0) attempts.push({ ...named, failure: receipts.length > 0 ? undefined : failure });
  }
  // One timestamp covers all hosts' heartbeats. If any was not sent, it is put back, so the next poll sends them again.
  if (notDone.some(({ type }) => type === 'heartbeat')) rollout = { ...rollout, clock: before.clock };
  // `troubles` is the stored list of the calls that keep failing.
  const failingCalls = noteAttempts(rollout.troubles, attempts, Date.now());
  const isSame = failingCalls.length === 0 && rollout.troubles.length === 0;
  return { rollout: isSame ? rollout : { ...rollout, troubles: failingCalls }, isIncomplete: notDone.length > 0 };
}

/** Whether `call` must be skipped because `other` was not carried out. */
function needs(call: Action, other: Action): boolean {
  if (!NEEDS[call.type]?.includes(other.type)) return false;
  // A failed deregistration from ECS blocks only the calls for the same host.
  if (other.type === 'remove') return 'hosts' in call && call.hosts.some((id) => other.hosts.includes(id));
  // Our hooks must be on every group before any group launches the new version.
  return other.group === call.group || call.type === 'point-forward';
}

/** Splits an action on many hosts into calls of the size that its API takes. */
function callsOf(action: Action): Action[] {
  if (!('hosts' in action)) return [action];
  const size = hostsPerCall(action);
  return Array.from({ length: Math.ceil(action.hosts.length / size) }, (_, n) => ({
    ...action,
    hosts: action.hosts.slice(n * size, (n + 1) * size),
  }));
}

async function attempt(dependencies: PollDependencies, orchestrator: Orchestrator, call: Action): Promise<Result> {
  try {
    const reply = await carryOut(dependencies, orchestrator, call);
    return { call, receipt: { action: call, at: Date.now(), ...reply } };
  } catch (error) {
    return { call, failure: failureOf(error) };
  }
}

/**
 * Joins the receipts of one action's calls, because noting each receipt copies every host. The start of a job (a
 * command, function call or task) keeps its own receipt, which has the job's ID.
 */
function merge(receipts: Receipt[]): Receipt[] {
  const last = receipts.at(-1);
  if (!last || !('hosts' in last.action) || last.job) return receipts;
  const hosts = receipts.flatMap(({ action }) => ('hosts' in action ? action.hosts : []));
  return [{ ...last, action: { ...last.action, hosts } }];
}
