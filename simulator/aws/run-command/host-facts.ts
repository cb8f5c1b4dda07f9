// What a Linux host prints for a script that reports on its boot. Each line of the script is recognised by the file or
// command that it reads.
import { cloudInitLog, dataSourceOf, warningsOf } from '../ec2/boot.ts';
import type { Machine } from '../ec2/machines.ts';

const SCRIPT_FAILED = "('scripts-user', RuntimeError('Runparts: 1 failures in 1 attempted commands'))";
const AGENT_FAILED = 'Failed to start ecs.service - Amazon Elastic Container Service - container agent.';

export function cloudInitStatusOf({ boot, result }: Machine): string {
  if (boot === 'running') return 'running';
  if (result.skipped === 'disabled') return 'disabled';
  return result.hasError ? 'error' : 'done';
}

const hasAgentFailed = ({ agentUnitFailsAt }: Machine): boolean =>
  agentUnitFailsAt !== undefined && agentUnitFailsAt <= Date.now();

function resultFile({ boot, result }: Machine): string[] {
  if (boot === 'running' || result.skipped === 'disabled') return [];
  return [JSON.stringify({ v1: { datasource: dataSourceOf(result), errors: result.hasError ? [SCRIPT_FAILED] : [] } })];
}

function agentUnit(machine: Machine): string[] {
  if (hasAgentFailed(machine)) return ['LoadState=loaded', 'SubState=failed'];
  return machine.intent.cluster ? ['LoadState=loaded', 'SubState=running'] : ['LoadState=not-found', 'SubState=dead'];
}

function agentJournal(machine: Machine): string[] {
  const { log } = machine.result;
  if (!hasAgentFailed(machine)) return [];
  return log.length > 0 ? log : [AGENT_FAILED];
}

function signalLog({ id, result }: Machine): string[] {
  return result.hasSignalled ? [`Signaling resource Hosts in stack hosts with unique ID ${id} and status SUCCESS`] : [];
}

const READERS: [reads: RegExp, print: (machine: Machine) => string[]][] = [
  [/cloud-init status/, (machine) => [`status: ${cloudInitStatusOf(machine)}`]],
  [/\/run\/cloud-init\/result\.json/, resultFile],
  [/\/var\/log\/cfn-init\.log/, signalLog],
  [/\/var\/log\/cloud-init\.log/, warningsOf],
  [
    /\/etc\/fstab/,
    ({ intent }) => intent.mounts.flatMap(({ path, fstabOptions }) => (fstabOptions ? `${fstabOptions} ${path}` : [])),
  ],
  // With TLS the kernel knows an EFS mount only as NFS to a local tunnel.
  [
    /print \$3, \$2.*\/proc\/mounts/,
    ({ result }) => result.mounted.map(({ path, type }) => `${/efs|auto/.test(type) ? 'nfs4' : type} ${path}`),
  ],
  [/systemctl show ecs/, agentUnit],
  [/journalctl/, agentJournal],
  [/grep .*cloud-init-output\.log/, (machine) => cloudInitLog(machine).filter((line) => /mount|efs|nfs/i.test(line))],
  [/tail .*cloud-init-output\.log/, (machine) => (cloudInitStatusOf(machine) === 'done' ? [] : cloudInitLog(machine))],
];

export function factsFor(script: string, machine: Machine): string {
  const lines = script.split('\n').flatMap((line) => {
    const heading = /^echo '(.*)'$/.exec(line)?.[1];
    return heading ?? READERS.find(([reads]) => reads.test(line))?.[1](machine) ?? [];
  });
  return lines.map((line) => `${line}\n`).join('');
}
