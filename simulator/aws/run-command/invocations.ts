// What a command does on an instance. Nothing is executed: the result follows from the boot and the faults.
import { cloudInitLog } from '../ec2/instances.ts';
import { commandFault, type Machine } from '../ec2/machines.ts';
import type { Environment } from '../environment.ts';

export interface Command {
  id: string;
  document: string;
  comment: string;
  script: string;
  timeoutSeconds: number;
  sentAt: number;
}

export interface Invocation {
  command: Command;
  machine: Machine;
  status: 'InProgress' | 'Success' | 'Failed' | 'TimedOut';
  details: string;
  exitCode: number;
  stdout: string;
  stderr: string;
}

type Result = Pick<Invocation, 'exitCode' | 'stdout' | 'stderr'>;

const RUN_SECONDS = 1;

export function invoke(environment: Environment, command: Command, machine: Machine): Invocation {
  const invocation: Invocation = {
    command,
    machine,
    status: 'InProgress',
    details: 'InProgress',
    exitCode: -1,
    stdout: '',
    stderr: '',
  };
  const waits = machine.os === 'linux' && /cloud-init status[^\n;|&]* (--wait|-w)\b/.test(command.script);
  const seconds = Math.max(RUN_SECONDS, waits ? (machine.bootEndsAt - Date.now()) / 1000 : 0);
  environment.after(Math.min(seconds, command.timeoutSeconds), () => {
    if (machine.state !== 'running') Object.assign(invocation, { status: 'Failed', details: 'Undeliverable' });
    else if (seconds > command.timeoutSeconds)
      Object.assign(invocation, { status: 'TimedOut', details: 'ExecutionTimedOut', exitCode: 137 });
    else finish(invocation, resultOf(command.script, machine));
  });
  return invocation;
}

function finish(invocation: Invocation, { exitCode, stdout, stderr }: Result): void {
  const status = exitCode === 0 ? 'Success' : 'Failed';
  const note = exitCode === 0 ? '' : `failed to run commands: exit status ${exitCode}`;
  Object.assign(invocation, { status, details: status, exitCode, stdout, stderr: `${stderr}${note}` });
}

function resultOf(script: string, machine: Machine): Result {
  const fault = commandFault(machine, script);
  if (fault) return { exitCode: 1, stdout: '', stderr: fault.console ? `${fault.console.trimEnd()}\n` : '' };
  if (!script.includes('cloud-init status')) return { exitCode: 0, stdout: '', stderr: '' };
  if (machine.os !== 'linux') return { exitCode: 127, stdout: '', stderr: 'cloud-init: command not found\n' };
  if (machine.boot !== 'failed') return { exitCode: 0, stdout: `status: ${machine.boot}\n`, stderr: '' };
  const log = script.includes('/var/log/cloud-init-output.log') ? cloudInitLog(machine) : [];
  return { exitCode: 1, stdout: ['status: error', ...log, ''].join('\n'), stderr: '' };
}
