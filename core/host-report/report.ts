// Parses the report that a host prints, by an SSM command, about its boot and its mounts.
import { plainPath } from '../user-data/mount-points.ts';
import { headingOf, LOGGED_FAILURES, type Section } from './command.ts';

export interface BootError {
  /** The part of cloud-init that failed, such as `scripts-user`. */
  module: string;
  /** How many scripts failed, where the module runs scripts and says so. */
  failedScripts?: number;
}

export interface HostReport {
  /** Why no user data ran, if none did. */
  skipped?: 'not-installed' | 'disabled' | 'no-data-source';
  errors: BootError[];
  /** What the user data's first cfn-signal carried. It counts as a failure if cfn-init had just failed. */
  signal?: 'success' | 'failure';
  /** Mount points of network file systems. Unset where the host was not asked: on Windows, and on a console. */
  mounts?: {
    mounted: string[];
    /** The mount points that /etc/fstab tells the host to mount automatically. */
    listed: string[];
    automounts: string[];
  };
  /** The ECS agent's systemd unit will not be started again. */
  hasAgentFailed?: boolean;
  /** The lines that may show a cause. Secrets are not masked yet. */
  log: string;
}

/** Undefined if the output was cut off before the log. The log comes last, so losing its end loses no fact. */
export function parseReport(output: string): HostReport | undefined {
  const lines = output.split(/\r?\n/).map((line) => line.trim());
  const logAt = lines.indexOf(headingOf('log'));
  if (logAt < 0) return undefined;
  const facts = lines.slice(0, logAt);
  const log = lines.slice(logAt + 1);
  const linesUnder = (section: Section): string[] => {
    const rest = facts.includes(headingOf(section)) ? facts.slice(facts.indexOf(headingOf(section)) + 1) : [];
    const end = rest.findIndex((line) => line.startsWith('== '));
    return rest.slice(0, end < 0 ? undefined : end).filter(Boolean);
  };
  if (facts.includes(headingOf('ec2launch'))) return { ...ec2LaunchOf(linesUnder('ec2launch')), log: log.join('\n') };
  if (!facts.includes(headingOf('status'))) return undefined;

  const boot = cloudInitOf(linesUnder('status'), linesUnder('result').join(''));
  const agent = linesUnder('agent');
  return {
    ...boot,
    errors: [...boot.errors, ...loggedFailuresIn(linesUnder('warnings').join('\n'))],
    signal: signalOf(linesUnder('signal')),
    mounts: mountsOf(linesUnder('fstab'), linesUnder('mounts')),
    hasAgentFailed: agent.includes('SubState=failed') || agent.includes('LoadState=masked'),
    log: (boot.skipped === 'not-installed' ? linesUnder('status') : log).join('\n'),
  };
}

type Ending = Pick<HostReport, 'skipped' | 'errors'>;

/** Reads the exit code of `EC2Launch status`. Any but 0 is a failure, or a state that the agent cannot determine. */
function ec2LaunchOf([status]: string[]): Ending {
  if (status === undefined) return { skipped: 'not-installed', errors: [] };
  return { errors: status === '0' ? [] : [{ module: 'EC2Launch' }] };
}

/** result.json overrides `cloud-init status`, because user data may itself disable cloud-init for later boots. */
function cloudInitOf(statusLines: string[], resultText: string): Ending {
  const result = resultIn(resultText);
  if (result) {
    const errors = result.errors.map(bootErrorOf);
    return isDataSource(result.datasource) ? { errors } : { skipped: 'no-data-source', errors };
  }
  const status = /^status: (.+)/m.exec(statusLines.join('\n'))?.[1];
  if (status === undefined) return { skipped: 'not-installed', errors: [] };
  if (status === 'disabled') return { skipped: 'disabled', errors: [] };
  // `status --wait` returns at the first error, which can be before the last stage has written its result.
  return { errors: [{ module: 'cloud-init' }] };
}

/** The failures that cloud-init reports only as warnings, in its log and on the console. */
export function loggedFailuresIn(text: string): BootError[] {
  return Object.entries(LOGGED_FAILURES).flatMap(([module, message]) =>
    new RegExp(`WARNING\\]: (?:${message})`).test(text) ? { module } : [],
  );
}

export const isDataSource = (name: string): boolean => Boolean(name && !/^DataSourceNone\b/.test(name));

/** cloud-init 23 and later write `scripts_user` for `scripts-user`. */
export const moduleName = (written: string): string => written.replaceAll('_', '-');

/** As in `('scripts-user', RuntimeError('Runparts: 1 failures in 1 attempted commands'))`. */
function bootErrorOf(text: string): BootError {
  const module = /^\(u?'([\w-]+)'/.exec(text)?.[1] ?? 'cloud-init';
  const failedScripts = /Runparts: (\d+) failures/.exec(text)?.[1];
  return { module: moduleName(module), failedScripts: failedScripts ? Number(failedScripts) : undefined };
}

/** /run/cloud-init/result.json's content, or undefined if it is missing or cut off. */
function resultIn(text: string): { datasource: string; errors: string[] } | undefined {
  try {
    const { datasource, errors } = JSON.parse(text).v1;
    return { datasource: String(datasource ?? ''), errors: errors.map(String) };
  } catch {
    return undefined;
  }
}

/**
 * Only the first cfn-signal counts. Outside a stack operation CloudFormation refuses even a signal of success, and that
 * error often runs the script's error handler, which then signals failure.
 */
function signalOf(cfnLog: string[]): HostReport['signal'] {
  const at = cfnLog.findIndex((line) => line.includes(' and status '));
  if (at < 0) return undefined;
  return cfnLog[at]?.endsWith('SUCCESS') && !cfnLog[at - 1]?.includes('BUILD FAILED') ? 'success' : 'failure';
}

function mountsOf(fstab: string[], mounts: string[]): HostReport['mounts'] {
  const pathsOf = (lines: string[], test: (kind: string) => boolean): string[] => {
    const fields = lines.map((line) => /^(\S+) (\/.*)/.exec(line) ?? []);
    return [...new Set(fields.flatMap(([, kind = '', path]) => (path && test(kind) ? decodePath(path) : [])))];
  };
  const mountsByItself = (options: string[]): boolean =>
    !options.includes('noauto') || options.includes('x-systemd.automount');
  return {
    mounted: pathsOf(mounts, (type) => type !== 'autofs'),
    listed: pathsOf(fstab, (options) => mountsByItself(options.split(','))),
    automounts: pathsOf(mounts, (type) => type === 'autofs'),
  };
}

/** /etc/fstab and /proc/mounts write a space in a path as `\040`. */
function decodePath(path: string): string {
  return plainPath(path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8))));
}
