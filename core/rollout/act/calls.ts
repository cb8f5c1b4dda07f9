// The AWS call behind each action that a poll of the rollout can decide on. A "job" is an SSM command, Lambda function
// or ECS task that checks or prepares one host. It is started here, and later polls read its result.
import { INSTANCES_PER_COMMAND, sendCommand } from '../../aws/commands.ts';
import { isDenied, isNamed } from '../../aws/errors.ts';
import { startExecution } from '../../aws/executions.ts';
import { replaceInstance, setProtection } from '../../aws/group-instances.ts';
import { setSuspended, updateGroup } from '../../aws/groups.ts';
import { answerHook, deleteHooks, extendHook, putHooks } from '../../aws/hooks.ts';
import { cancelRefresh, startRefresh } from '../../aws/refreshes.ts';
import { deregisterTargets, registerTargets } from '../../aws/targets.ts';
import { messageOf } from '../../model/errors.ts';
import type { Orchestrator } from '../../orchestrators/types.ts';
import type { Action, HostAction } from '../actions.ts';
import { type PollDependencies, tokenOf } from '../dependencies.ts';
import { excerpt } from '../diagnosis/quote.ts';
import { jobExecutionName } from '../observe/jobs.ts';
import type { Job } from '../state/rollout.ts';
import type { Receipt } from './receipts.ts';

type Reply = Pick<Receipt, 'refreshId' | 'job'> | undefined;
type StartJob = Extract<HostAction, { type: 'start-job' }>;

/** How many hosts one call takes. Each call succeeds or fails by itself. */
export function hostsPerCall(action: HostAction): number {
  if (action.type === 'start-job') return 'run' in action.work ? INSTANCES_PER_COMMAND : 1;
  if (action.type === 'drain' || action.type === 'activate') return 10;
  return ['protect', 'unprotect', 'register-targets', 'deregister-targets'].includes(action.type) ? 50 : 1;
}

export async function carryOut(
  dependencies: PollDependencies,
  orchestrator: Orchestrator,
  action: Action,
): Promise<Reply> {
  if (action.type === 'start-refresh')
    return { refreshId: await startRefresh(dependencies.aws, action.group, action.terms) };
  if (action.type === 'start-job') return { job: await startJob(dependencies, orchestrator, action) };
  await call(dependencies, orchestrator, action);
  return undefined;
}

function call(
  { aws, config }: PollDependencies,
  orchestrator: Orchestrator,
  action: Exclude<Action, { type: 'start-refresh' | 'start-job' }>,
): Promise<void> {
  const { group } = action;
  const hosts = 'hosts' in action ? action.hosts : [];
  const [host = ''] = hosts;
  switch (action.type) {
    case 'put-hooks':
      return putHooks(aws, group);
    case 'delete-hooks':
      return deleteHooks(aws, group);
    case 'cancel-refresh':
      return cancelRefresh(aws, group);
    case 'suspend':
    case 'resume':
      return setSuspended(aws, group, action.process, action.type === 'suspend');
    case 'set-max-size':
      return updateGroup(aws, group, { MaxSize: action.maxSize });
    case 'set-desired':
      return updateGroup(aws, group, { DesiredCapacity: action.desired });
    case 'point-forward':
    case 'point-back':
      return updateGroup(aws, group, action.setting);
    case 'protect':
    case 'unprotect':
      return setProtection(aws, group, hosts, action.type === 'protect');
    case 'activate':
    case 'drain':
      // The orchestrator is the fleet's ECS cluster.
      return orchestrator.setDraining(hosts, action.type === 'drain');
    case 'stop-task':
      return orchestrator.stopTask(action.task, `Stopped by fleet-refresh ${config.runId}`);
    case 'remove':
      return orchestrator.remove(host, action.force);
    case 'register-targets':
      return registerTargets(aws, action.targetGroup, hosts);
    case 'deregister-targets':
      return deregisterTargets(aws, action.targetGroup, hosts);
    case 'evict':
      return replaceInstance(aws, host);
    case 'admit':
      return answerHook(aws, group, 'launch', host, 'CONTINUE');
    case 'abandon':
      return answerHook(aws, group, 'launch', host, 'ABANDON');
    case 'release':
      return answerHook(aws, group, 'terminate', host, 'CONTINUE');
    case 'heartbeat':
      return extendHook(aws, group, action.hook, host);
  }
}

/**
 * Returns what to store of the job: its ID in AWS (`ref`), or why AWS refused to start it (`setback`). A refused job is
 * tried again until its timeout, and `ours` keeps the failure from being held against the host. After any other error
 * the job may have started, so the error is thrown and the next poll looks for the job.
 */
async function startJob(
  dependencies: PollDependencies,
  orchestrator: Orchestrator,
  action: StartJob,
): Promise<Partial<Job>> {
  const setback = (why: string, more: { ours: boolean; denied?: boolean }): Partial<Job> => ({
    askedAt: undefined,
    setback: { why: excerpt(why), at: Date.now(), ...more },
  });
  try {
    const started = await start(dependencies, orchestrator, action);
    return 'ref' in started ? started : setback(started.refused, { ours: true });
  } catch (error) {
    if (!isDenied(error) && !isNamed(error, 'ClientException', 'InvalidParameterException')) throw error;
    return setback(messageOf(error), { ours: true, denied: isDenied(error) });
  }
}

async function start(
  dependencies: PollDependencies,
  orchestrator: Orchestrator,
  action: StartJob,
): Promise<{ ref: string } | { refused: string }> {
  const { aws, config } = dependencies;
  const { work, hosts, group } = action;
  const [host = ''] = hosts;
  // The token lets a later poll find the job if the reply to its start is lost.
  const token = tokenOf(dependencies, action);
  if ('run' in work) {
    const comment = `fleet-refresh ${config.fleet}: ${work.name}`;
    const ref = await sendCommand(aws, hosts, {
      text: work.run,
      powerShell: config.platform === 'windows',
      timeout: work.timeout,
      comment,
      token,
    });
    return ref ? { ref } : { refused: 'SSM cannot reach one of the instances.' };
  }
  if ('task' in work) {
    const task = await orchestrator.startTask(host, work.task, token);
    return 'id' in task ? { ref: task.id } : { refused: `The cluster would not start ${work.task}: ${task.refused}` };
  }
  // The user's function is called through a state machine, so that it can run for longer than one poll.
  const payload = {
    refreshId: config.runId,
    fleet: config.fleet,
    group,
    cluster: config.cluster,
    instanceId: host,
    step: work.name,
    when: work.when,
  };
  const input = { functionArn: work.invoke, timeout: work.timeout, payload };
  return {
    ref: await startExecution(
      aws,
      dependencies.stepMachine,
      jobExecutionName(dependencies, { ...action, host }),
      input,
    ),
  };
}
