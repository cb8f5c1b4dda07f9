// The boot check: a launched host must have run its user data without error before it is admitted. The ECS agent
// registers even after user data has failed, so registration does not show this.
//
// The host is asked by an SSM command, whose output is its "report". `bootCheck` says whether the group's hosts can be
// asked, and `bootBaseline` holds what the old ones answered. An answer's `late` is the failure that the host gets if
// it is still waiting at `readyTimeout`.
import { bootProblemsOf } from '../../../host-report/judge.ts';
import type { HostReport } from '../../../host-report/report.ts';
import { ifKnown } from '../../../model/read.ts';
import { excerpt } from '../../diagnosis/quote.ts';
import { type Effect, secondsBetween, setGroup, wakeIn, warn } from '../../effects.ts';
import type { Symptom } from '../../state/host.ts';
import { askForReport, bootAgentOf, expectationsOfHost, type Unanswered } from '../ask-host.ts';
import { type Answer, type Check, type CheckInput, PASSED, withinReadyTimeout } from './types.ts';

/** A boot counts as hanging only once the command has had this long. Failed polls may have delayed sending it. */
const ANSWERED_WITHIN_SECONDS = 30;
const CONSOLE_READ_EVERY_SECONDS = 15;

const failed = (symptom: string, more?: Partial<Symptom>): Symptom => ({ code: 'boot-failed', symptom, ...more });

export const bootsCleanly: Check = (input) => {
  const { host, observed, groupFacts } = input;
  const { config, bootCheck, bootBaseline } = groupFacts;
  if (bootCheck === undefined)
    return { is: 'waiting', what: `the current instances' report from ${bootAgentOf(config)}` };
  if (bootBaseline?.readsConsole) return judgeConsole(input);
  if (!bootCheck) return PASSED;
  const request = askForReport(host, config, observed);
  return request.is === 'reported' ? judge(request.report, input) : withoutReport(request, input);
};

/** A boot problem fails the host unless the old hosts have it too. In that case the boot proves nothing either way. */
function judge(report: HostReport, { host, groupFacts: { config, bootBaseline } }: CheckInput): Answer {
  const problems = bootProblemsOf(report, bootAgentOf(config), expectationsOfHost(host, config));
  const own = problems.find(({ id }) => !bootBaseline?.problems.includes(id));
  if (own) return { is: 'failed', symptom: failed(own.symptom, { output: excerpt(report.log), next: own.next }) };
  const [shared] = problems;
  if (!shared || !bootBaseline || host.side !== 'new') return PASSED;
  const message = `A new instance of ${host.group} ${shared.symptom}. So did the old ones, so its boot proves nothing.`;
  const waived = setGroup({ name: host.group }, { bootBaseline: { ...bootBaseline, isWaived: true } });
  return { is: 'passed', effects: [waived, warn('boot-unchecked', message)] };
}

function judgeConsole(input: CheckInput): Answer {
  const { observed, groupFacts } = input;
  const report = ifKnown(observed.console);
  if (report) return judge(report, input);
  const silent = failed(
    `did not show the end of cloud-init on its console ${withinReadyTimeout(groupFacts.config)}, as the current instances do`,
  );
  // A console that cannot be read does not fail the host. That is a failing call of ours, which has its own deadline.
  const late = observed.console.known ? silent : undefined;
  return { is: 'waiting', what: 'cloud-init to end', late, effects: [wakeIn(CONSOLE_READ_EVERY_SECONDS)] };
}

/**
 * The answer of a check whose host has not given its report. `ours` marks a failure of this service, which is not held
 * against the host.
 */
export function withoutReport(request: Unanswered, { host, observed, groupFacts: { config } }: CheckInput): Answer {
  const agent = bootAgentOf(config);
  if (request.is === 'failed') {
    const symptom = request.ours
      ? failed(`could not be checked: the ${agent} check ${request.how}`, { code: 'service-error', fault: 'ours' })
      : failed(`did not boot cleanly: the ${agent} check ${request.how}`);
    return { is: 'failed', symptom: { ...symptom, output: request.output } };
  }
  // The job is the SSM command: `askedAt` is when it was sent, `ref` its ID, and `setback` why the last try failed.
  const { job, effects } = request;
  if (job.askedAt !== undefined) {
    const isHanging = job.ref !== undefined && secondsBetween(job.askedAt, observed.now) >= ANSWERED_WITHIN_SECONDS;
    const isRead = observed.jobs.some(({ result }) => result.known);
    const late =
      isHanging && isRead
        ? failed(`hung in its user data: ${agent} did not end ${withinReadyTimeout(config)}`)
        : undefined;
    return { is: 'waiting', what: `${agent} to end`, late, effects };
  }
  const silent: Symptom =
    ifKnown(observed.node)?.standing === 'absent'
      ? {
          code: 'never-registered',
          symptom: `reached neither SSM nor the cluster ${config.cluster} ${withinReadyTimeout(config)}`,
        }
      : failed(`did not come online in SSM ${withinReadyTimeout(config)}, as the current instances do`);
  const late = ifKnown(observed.online) === false && !job.setback ? silent : undefined;
  // This times the next poll for when the host's SSM agent is likely to be online.
  const expected: Effect = { type: 'expect', milestone: 'online', since: host.times.launched ?? job.since };
  return { is: 'waiting', what: 'its boot', late, effects: [...effects, expected] };
}
