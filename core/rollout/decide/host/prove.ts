// Takes a launched host through its checks while the launch hook holds it, and keeps watching its health after them.
// The host is `proving` until it has passed them all, and then `held` until it is admitted. `observed` is what this
// poll read of the host, and its `node` is the host's ECS container instance.

import { formatDuration } from '../../../config/duration.ts';
import { ifKnown } from '../../../model/read.ts';
import { healthProblemOf } from '../../analysis/checks/health.ts';
import { checksOf } from '../../analysis/checks/index.ts';
import type { Answer } from '../../analysis/checks/types.ts';
import type { GroupFacts, HostObservation, HostUpdate } from '../../analysis/host-facts.ts';
import { secondsHealthy } from '../../analysis/passing.ts';
import { type Effect, secondsBetween, surveyIn, wakeIn } from '../../effects.ts';
import { FAILING_CALL_LIMIT_SECONDS } from '../../failing-calls.ts';
import { type Failure, type Host, type HostState, isInService, isWarm, type Symptom } from '../../state/host.ts';

/**
 * How long an ECS agent may stay disconnected. A healthy one drops its connection for a moment several times an hour.
 */
export const AGENT_GRACE_SECONDS = 90;

type ProvingState = Extract<HostState, { is: 'proving' }>;

export function failHost(host: Host, symptom: Omit<Failure, 'at'>, now: number, effects: Effect[] = []): HostUpdate {
  const failure = { ...symptom, at: now };
  // An admission cannot be taken back, so an admitted host goes on into service, and is replaced from there.
  const state: HostState = host.state.is === 'admitted' ? host.state : { is: 'failed' };
  // `surveyIn` asks for a poll that reads every host and task.
  return { host: { ...host, state, failure, unwellSince: undefined }, effects: [...effects, surveyIn(1)] };
}

/** Runs the host's remaining checks in order, until one fails or has to wait. */
export function prove(host: Host, state: ProvingState, observed: HostObservation, groupFacts: GroupFacts): HostUpdate {
  const { now } = observed;
  const node = ifKnown(observed.node);
  // `refused` means that ECS registration has failed for good, so there is no point in waiting for earlier checks.
  if (node?.standing === 'refused' && node.problem && !isWarm(host))
    return failHost(host, { ...node.problem, check: 'join' }, now);
  const [name, check] = checksOf(host, groupFacts).find(([each]) => !state.passed.includes(each)) ?? [];
  if (!name || !check) return proven(host, now);

  const answer = check({ host, since: state.since, passed: state.passed, observed, groupFacts });
  const { effects = [], passed = state.passed } = answer;
  const symptom = failureIn(answer, host, state, now, groupFacts);
  // The old version has run before, so its hosts skip a check that a failing call of ours keeps from being made.
  const isWaived =
    host.side !== 'new' && (symptom?.fault === 'ours' || (answer.is === 'unknown' && groupFacts.goesBackWithoutReads));
  if (answer.is === 'passed' || isWaived) {
    const checked: Host = answer.is === 'passed' ? host : { ...host, skippedCheck: true };
    const next = prove(checked, { is: 'proving', since: now, passed: [...passed, name] }, observed, groupFacts);
    return { host: next.host, effects: [...effects, ...next.effects] };
  }
  if (symptom) return failHost(host, { ...symptom, check: name }, now, effects);

  // `targeted` marks a host that is being registered in target groups, and must be taken out if it is rejected.
  const times = answer.targeted ? { targeted: now, ...host.times } : host.times;
  const waitingFor = 'what' in answer ? answer.what : undefined;
  // An `expect` effect says what the host is on its way to, so that the next poll can be timed for it.
  const isPaced = effects.some(({ type }) => type === 'expect');
  const pace: Effect[] = isPaced ? [] : [{ type: 'expect', milestone: 'proven', since: host.times.launched ?? now }];
  return { host: { ...host, times, state: { ...state, passed, waitingFor } }, effects: [...effects, ...pace] };
}

/**
 * The failure that a check's answer amounts to, if any. A waiting host fails with `answer.late` at `readyTimeout`. If
 * the check's reads keep failing, it gets longer, and the failure is marked as `ours` so that the AMI is not blamed.
 */
function failureIn(
  answer: Answer,
  host: Host,
  state: ProvingState,
  now: number,
  { config }: GroupFacts,
): Symptom | undefined {
  if (answer.is === 'passed') return undefined;
  if (answer.is === 'failed') return answer.symptom;
  if (answer.is === 'waiting') {
    const since = answer.since ?? host.times.launched ?? state.since;
    return secondsBetween(since, now) >= config.readyTimeout ? answer.late : undefined;
  }
  if (secondsBetween(state.since, now) < config.readyTimeout + FAILING_CALL_LIMIT_SECONDS) return undefined;
  const symptom = `could not be checked, because ${answer.what} stayed unknown`;
  return { code: 'service-error', symptom, output: answer.why, fault: 'ours' };
}

function proven(host: Host, now: number): HostUpdate {
  const state: HostState = isInService(host) ? { is: 'serving' } : { is: 'held', since: now };
  const since = host.times.launched ?? now;
  const effects: Effect[] =
    isWarm(host) || host.times.launched === undefined ? [] : [{ type: 'reached', milestone: 'proven', since }];
  return { host: { ...host, state, times: { ...host.times, proven: now } }, effects };
}

/** Marks a proven host as degraded (`unwellSince`) when it has a health problem, and fails it if the problem lasts. */
export function watch(host: Host, observed: HostObservation): HostUpdate {
  const { now } = observed;
  const healthProblem = healthProblemOf(host, observed);
  if (!healthProblem.known) return { host, effects: [] };
  if (!healthProblem.value)
    return { host: host.unwellSince === undefined ? host : { ...host, unwellSince: undefined }, effects: [] };

  // The grace period allows for a reboot, which takes no longer than the host's first boot did.
  const { proven = 0, launched = proven } = host.times;
  const grace = AGENT_GRACE_SECONDS + Math.max(0, secondsBetween(launched, proven));
  const { unwellSince = now } = host;
  const degraded = { host: { ...host, unwellSince }, effects: [wakeIn(10)] };
  if (secondsBetween(unwellSince, now) < grace) return degraded;
  const symptom = `${healthProblem.value.symptom} for ${formatDuration(grace)}`;
  return failHost(
    host,
    { ...healthProblem.value, check: 'health', symptom, afterSeconds: secondsHealthy(observed, host) },
    now,
  );
}
