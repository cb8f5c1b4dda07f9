// The `join` check: before it is admitted, a launched host must be in the ECS cluster, with its agent connected. While
// it is not, an SSM command asks the host whether its agent has failed, so that a broken AMI is found before
// `readyTimeout`.
import { AGENT_FAILED } from '../../../host-report/judge.ts';
import { excerpt } from '../../diagnosis/quote.ts';
import type { Symptom } from '../../state/host.ts';
import { askAgainIn, askForReport } from '../ask-host.ts';
import { type Answer, type Check, type CheckInput, PASSED, withinReadyTimeout } from './types.ts';

/**
 * How often a host is asked about its agent. Once another host has passed, few will fail, so SSM is asked less often.
 */
const ASK_AGAIN_SECONDS = { atFirst: 15, later: 60 };

export const joins: Check = (input) => {
  const { node } = input.observed;
  if (!node.known) return { is: 'unknown', what: `the cluster ${input.groupFacts.config.cluster}`, why: node.why };
  const { problem, disconnected } = node.value;
  if (problem) return awaitAgent(problem, input);
  if (!disconnected) return PASSED;
  return awaitAgent({ code: 'agent-disconnected', symptom: 'registered, but its agent did not stay connected' }, input);
};

/** The host has until `readyTimeout` to register, unless systemd has stopped restarting its agent. */
function awaitAgent(problem: Symptom, { host, observed, groupFacts }: CheckInput): Answer {
  const { config, bootCheck, bootBaseline, hasProvenHost } = groupFacts;
  // `late` is the failure that the host gets if it is still waiting at `readyTimeout`.
  const late = { ...problem, symptom: `${problem.symptom} ${withinReadyTimeout(config)}` };
  const waiting = { is: 'waiting', what: `the cluster ${config.cluster}`, late } as const;
  // `bootCheck` is true if the group's hosts can be asked over SSM. If the agent's systemd unit has failed on the old
  // hosts too (`bootBaseline`), the fleet runs its agent in some other way.
  if (!bootCheck || config.platform !== 'linux' || bootBaseline?.problems.includes(AGENT_FAILED)) return waiting;
  const request = askForReport(host, config, observed);
  if (request.is === 'waiting') return { ...waiting, effects: request.effects };
  if (request.is === 'reported' && request.report.hasAgentFailed) {
    const symptom = `${problem.symptom}, and the agent's systemd unit has failed`;
    return { is: 'failed', symptom: { ...problem, symptom, output: excerpt(request.report.log) } };
  }
  return {
    ...waiting,
    effects: askAgainIn(ASK_AGAIN_SECONDS[hasProvenHost ? 'later' : 'atFirst'], host, observed.now),
  };
}
