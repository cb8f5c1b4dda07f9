// The result of a shell script. Nothing is executed: the result follows from the instance's boot and the world's
// faults.
import { cloudInitLog } from '../ec2/boot.ts';
import { commandFault, type Machine } from '../ec2/machines.ts';
import { cloudInitStatusOf, factsFor } from './host-facts.ts';

export interface Result {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface Interpreter {
  /** The exit code of a script that the agent kills. */
  killed: number;
  waitsForBoot(script: string, machine: Machine): boolean;
  run(script: string, machine: Machine): Result;
}

export const SUCCESS: Result = { exitCode: 0, stdout: '', stderr: '' };

export function failureOf({ console }: { console?: string | undefined }): Result {
  return { exitCode: 1, stdout: '', stderr: console ? `${console.trimEnd()}\n` : '' };
}

export const shell: Interpreter = {
  killed: 137,
  waitsForBoot: (script, { os }) => os === 'linux' && /cloud-init status[^\n;|&]* (--wait|-w)\b/.test(script),
  run(script, machine) {
    const fault = commandFault(machine, script);
    if (fault) return failureOf(fault);
    if (!script.includes('cloud-init status')) return SUCCESS;
    if (machine.os !== 'linux') return { exitCode: 127, stdout: '', stderr: 'cloud-init: command not found\n' };
    if (/\nexit 0$/.test(script)) return { ...SUCCESS, stdout: factsFor(script, machine) };
    const status = cloudInitStatusOf(machine);
    if (status !== 'error') return { ...SUCCESS, stdout: `status: ${status}\n` };
    const log = script.includes('/var/log/cloud-init-output.log') ? cloudInitLog(machine) : [];
    return { exitCode: 1, stdout: ['status: error', ...log, ''].join('\n'), stderr: '' };
  },
};
