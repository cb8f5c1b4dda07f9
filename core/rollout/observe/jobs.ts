// Reads the results of jobs: the SSM commands, function calls and ECS tasks that check or prepare a host during a
// rollout. A job's `askedAt` is when it was sent, and its `ref` is its ID in AWS. If the reply with that ID was lost,
// the job is found by its token, a hash that was sent with it. A `cut-off` job was interrupted, and will be run again.
// It is `ours` if the fault was this service's, and not the host's.
import { forEachCall } from '../../aws/batches.ts';
import { findCommand, readCommandOutput, readInvocations } from '../../aws/commands.ts';
import { type Execution, executionArn, readExecution } from '../../aws/executions.ts';
import { REPORT_JOB } from '../../host-report/command.ts';
import { parseReport } from '../../host-report/report.ts';
import { ifKnown, type Reader } from '../../model/read.ts';
import type { Orchestrator } from '../../orchestrators/types.ts';
import { type PollDependencies, tokenOf } from '../dependencies.ts';
import { excerpt } from '../diagnosis/quote.ts';
import { type JobResult, jobId } from '../snapshot.ts';
import type { Job } from '../state/rollout.ts';

const OUTPUTS_PER_POLL = 10;
/** DescribeExecution refills at 10 calls a second, for the whole account. */
const LOOKUPS_PER_POLL = 25;
/** Errors that are no fault of the user's function. Lambda.Unknown is its fault: it timed out or ran out of memory. */
const NOT_THE_FUNCTIONS_FAULT = /^Lambda\.(?!Unknown)|^States\.Permissions$/;

type Results = [Job, JobResult][];

/**
 * Results by `jobId`. A job that AWS does not list yet is left out. Secrets in output are masked before it is stored.
 */
export async function observeJobs(
  dependencies: PollDependencies,
  orchestrator: Orchestrator,
  read: Reader,
  jobs: Job[],
): Promise<Map<string, JobResult>> {
  const of = async (kind: Job['kind'], what: string, results: (jobs: Job[]) => Promise<Results>): Promise<Results> => {
    const own = jobs.filter((job) => job.kind === kind && job.askedAt !== undefined);
    return own.length > 0 ? (ifKnown(await read(what, () => results(own))) ?? []) : [];
  };
  const results = await Promise.all([
    of('run', "the commands' results", (own) => commandResults(dependencies, own)),
    of('invoke', "the functions' results", (own) => invocationResults(dependencies, own.slice(0, LOOKUPS_PER_POLL))),
    of('task', "the step tasks' results", (own) => taskResults(dependencies, orchestrator, own)),
  ]);
  const masked = (result: JobResult): JobResult =>
    result.status === 'failed' ? { ...result, output: result.output && excerpt(result.output) } : result;
  return new Map(results.flat().map(([job, result]) => [jobId(job), masked(result)]));
}

/** Splits jobs into those that have a reference, now or from before, and those of which AWS knows nothing. */
async function locate(
  jobs: Job[],
  find: (job: Job) => Promise<string | undefined>,
): Promise<{ started: [Job, string][]; missing: Results }> {
  const sought = await forEachCall(
    jobs.filter(({ ref }) => !ref).slice(0, LOOKUPS_PER_POLL),
    async (job) => [job, await find(job)] as const,
  );
  const all = [...jobs.map((job) => [job, job.ref] as const), ...sought];
  return {
    started: all.flatMap(([job, ref]): [Job, string][] => (ref ? [[job, ref]] : [])),
    missing: sought.flatMap(([job, ref]): Results => (ref ? [] : [[job, { status: 'missing' }]])),
  };
}

async function commandResults(dependencies: PollDependencies, jobs: Job[]): Promise<Results> {
  const { aws } = dependencies;
  const { started, missing } = await locate(jobs, (job) => findCommand(aws, job.host, tokenOf(dependencies, job)));
  const ids = [...new Set(started.map(([, ref]) => ref))];
  const commands = new Map(await forEachCall(ids, async (id) => [id, await readInvocations(aws, id)] as const));
  let outputsLeft = OUTPUTS_PER_POLL;
  const wholeOutput = async (ref: string, host: string): Promise<string | undefined> =>
    outputsLeft-- > 0 ? readCommandOutput(aws, ref, host).catch(() => undefined) : undefined;
  const results = await forEachCall(started, async ([job, ref]): Promise<Results> => {
    const invocation = commands.get(ref)?.get(job.host);
    if (!invocation) return [];
    const { outcome, details, output, isOutputCut } = invocation;
    // The report job is our own command, whose output describes the host's boot and mounts.
    if (outcome === 'passed' && job.key === REPORT_JOB) {
      const whole = isOutputCut ? await wholeOutput(ref, job.host) : output;
      const report = parseReport(whole || output);
      if (report) return [[job, { status: 'passed', ref, report }]];
      // If the full output could not be fetched, the next poll tries again. If even that is no report, the host is
      // asked again.
      return whole ? [[job, { status: 'cut-off', why: 'The report was not complete.', ours: true }]] : [];
    }
    if (outcome === 'running' || outcome === 'passed') return [[job, { status: outcome, ref }]];
    if (outcome === 'cut-off')
      return [[job, { status: 'cut-off', why: `The command was cut off. SSM reports ${details}.`, ours: false }]];
    return [[job, { status: 'failed', output: (await wholeOutput(ref, job.host)) || `SSM reports ${details}` }]];
  });
  return [...missing, ...results.flat()];
}

export const jobExecutionName = (dependencies: PollDependencies, job: Pick<Job, 'host' | 'key' | 'askedAt'>): string =>
  `${job.host}-${tokenOf(dependencies, job)}`;

function invocationResults(dependencies: PollDependencies, jobs: Job[]): Promise<Results> {
  return forEachCall(jobs, async (job): Promise<Results[number]> => {
    // Each function is called by an execution of `stepMachine`. The execution's name is made from the job's token.
    const ref = job.ref ?? executionArn(dependencies.stepMachine, jobExecutionName(dependencies, job));
    const execution = await readExecution(dependencies.aws, ref);
    return [job, execution ? resultOf(execution, ref) : job.ref ? { status: 'running', ref } : { status: 'missing' }];
  });
}

function resultOf({ status, error, cause }: Execution, ref: string): JobResult {
  if (status === 'RUNNING' || status === 'SUCCEEDED')
    return { status: status === 'RUNNING' ? 'running' : 'passed', ref };
  const output = `${error ?? status}: ${cause ?? ''}`;
  return NOT_THE_FUNCTIONS_FAULT.test(error ?? '')
    ? { status: 'cut-off', why: excerpt(output), ours: true }
    : { status: 'failed', output };
}

async function taskResults(dependencies: PollDependencies, orchestrator: Orchestrator, jobs: Job[]): Promise<Results> {
  const { started, missing } = await locate(jobs, (job) => orchestrator.findTask(job.host, tokenOf(dependencies, job)));
  const tasks = await orchestrator.readTasks(started.map(([, ref]) => ref));
  const results = started.flatMap(([job, ref]): Results => {
    const task = tasks.get(ref);
    if (!task) return [];
    if (!task.ended) return [[job, { status: 'running', ref }]];
    return [[job, task.succeeded ? { status: 'passed', ref } : { status: 'failed', output: task.reason }]];
  });
  return [...missing, ...results];
}
