// One poll of a rollout: read AWS, decide, save, act. A rollout is the part of a refresh that replaces hosts. The state
// machine waits, and then calls it again.
import { orchestratorOf } from '../orchestrators/index.ts';
import { carryOutActions } from './act/index.ts';
import { decide } from './decide/index.ts';
import { planReads } from './decide/read-plan.ts';
import { describeFailingCall } from './decide/verdicts/outside.ts';
import type { PollDependencies } from './dependencies.ts';
import { secondsUntilRetry, whatBlocksCleanup } from './failing-calls.ts';
import { observe } from './observe/index.ts';
import { newRollout, type Rollout } from './state/rollout.ts';

/**
 * No action starts later than this into the poll. The rest of the Lambda function's 60 seconds is for calls under way
 * and the last save.
 */
const ACT_WITHIN_MS = 48_000;

/** Observes, decides and acts once. Returns the seconds to wait, or undefined when the rollout is over. */
export async function poll(dependencies: PollDependencies, stored: Rollout | undefined): Promise<number | undefined> {
  const { aws, config, log } = dependencies;
  const before =
    stored ??
    newRollout(
      config.groups.map(({ name }) => name),
      Date.now(),
    );
  if (before.phase.is === 'done') return undefined;

  // The orchestrator reads and drains the ECS cluster. Its `memory` is stored between polls, to save calls.
  const orchestrator = orchestratorOf(aws, config.cluster, before.orchestrator);
  const snapshot = await observe(dependencies, orchestrator, before, (listing) => planReads(config, before, listing));
  for (const { what, failure } of snapshot.attempts)
    if (failure) log('WARN', `Reading ${what} failed`, { runId: config.runId, why: failure.why });
  const { rollout, actions, waitSeconds } = decide(
    config,
    { ...before, orchestrator: orchestrator.memory() },
    snapshot,
  );

  // The state is saved before any action. That records each temporary change before it is made, so that it can be
  // undone, and stops an execution from which the refresh has been taken over.
  const isDone = rollout.phase.is === 'done';
  await dependencies.save(isDone ? { ...rollout, orchestrator: undefined } : rollout);
  if (isDone) return undefined;
  if (actions.length > 0) {
    const listed = actions.map((action) => ({
      type: action.type,
      group: action.group,
      hosts: 'hosts' in action ? action.hosts : undefined,
    }));
    log('INFO', 'Acting', { runId: config.runId, group: actions[0]?.group, phase: rollout.phase.is, actions: listed });
  }
  const acted = await carryOutActions(dependencies, orchestrator, rollout, actions, snapshot.now + ACT_WITHIN_MS);
  if (acted.rollout !== rollout) await dependencies.save(acted.rollout);
  throwIfCleanupIsBlocked(acted.rollout);
  const isIncomplete = acted.isIncomplete || snapshot.attempts.some(({ failure }) => failure);
  return isIncomplete ? Math.min(waitSeconds, secondsUntilRetry(acted.rollout)) : waitSeconds;
}

function throwIfCleanupIsBlocked(rollout: Rollout): void {
  const blocker = whatBlocksCleanup(rollout, Date.now());
  if (!blocker) return;
  if (!Array.isArray(blocker)) throw new Error(describeFailingCall(blocker));
  const left = blocker.slice(0, 10).map((change) => `${change.of} of ${'host' in change ? change.host : change.group}`);
  throw new Error(`AWS has not confirmed that these temporary changes were undone: ${left.join(', ')}.`);
}
