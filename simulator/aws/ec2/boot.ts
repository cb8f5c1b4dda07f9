// How a boot ends: what the user data mounted and printed, and the status that cloud-init reports.
import type { Machine } from './machines.ts';
import type { Network } from './network.ts';
import type { Mount } from './user-data-commands.ts';

export interface BootResult {
  /** Why no user data ran, if none did. */
  skipped?: 'disabled' | 'no-data-source';
  /** True if cloud-init ends with an error. */
  hasError: boolean;
  /** True if the application can start: nothing failed, except possibly a signal to CloudFormation. */
  isSetUp: boolean;
  mounted: Mount[];
  /** True if cfn-signal ran and signalled success. */
  hasSignalled: boolean;
  /** True if a boothook failed. cloud-init only logs that. */
  hasBoothookFailed?: boolean;
  /** What user data printed. */
  log: string[];
}

const SIGNAL_REFUSED = 'ValidationError: Stack hosts is in CREATE_COMPLETE state and cannot be signaled';

/**
 * The result for an instance that the world starts with: it booted cleanly, and CloudFormation accepted its signal, if
 * any.
 */
export function cleanBoot({ mounts, signal }: Machine['intent']): BootResult {
  const mounted = mounts.filter(({ isAttempted }) => isAttempted);
  return { hasError: false, isSetUp: true, mounted, hasSignalled: signal !== undefined, log: [] };
}

export function bootOf(machine: Machine, network: Network): BootResult {
  const { faults, intent } = machine;
  const on = { on: machine };
  const printed = faults.on(machine).flatMap((fault) => ('console' in fault && fault.console?.trimEnd()) || []);
  const skip = faults.strike('user-data-skipped', on);
  if (skip) {
    const [skipped, isSetUp] = [skip.cause ?? 'disabled', !machine.data.UserData];
    return { skipped, hasError: false, isSetUp, mounted: [], hasSignalled: false, log: printed };
  }

  const attempted = intent.mounts.filter(({ isAttempted }) => isAttempted);
  const unreachable = [...intent.fileSystems].flatMap(([id, via]) => {
    const error = network.mountError(id, machine, via);
    return error ? { error, mounts: intent.mounts.filter(({ source }) => source.includes(id)) } : [];
  });
  const failed = unreachable.flatMap(({ mounts }) => mounts);
  // A file system ID that appears in no mount is assumed to be mounted by a separate script, which then fails.
  const isFatal = unreachable.some(({ mounts }) => mounts.length === 0) || failed.some((mount) => mount.isFatal);
  const hasFailed = faults.strike('boot-fails', on) !== undefined || isFatal;
  const lacksHelper = attempted.length > 0 && faults.strike('mount-fails', on) !== undefined;
  const hasSignalled = intent.signal !== undefined && !hasFailed;
  return {
    hasError: hasFailed || (intent.signal?.isFatal ?? false),
    isSetUp: !hasFailed,
    mounted: lacksHelper ? [] : attempted.filter((mount) => !failed.includes(mount)),
    hasSignalled,
    hasBoothookFailed: failed.some(({ path }) => intent.boothookMounts.includes(path)),
    log: [
      ...printed,
      ...unreachable.map(({ error }) => error),
      ...(lacksHelper ? attempted.map(({ path, type }) => `mount: ${path}: unknown filesystem type '${type}'.`) : []),
      ...(hasSignalled ? [SIGNAL_REFUSED] : []),
    ],
  };
}

export function dataSourceOf({ skipped }: BootResult): string {
  return skipped === 'no-data-source' ? 'DataSourceNone' : 'DataSourceEc2';
}

/** The warnings that cloud-init writes to its log and its output for failures that do not change its status. */
export function warningsOf({ result }: Pick<Machine, 'result'>): string[] {
  const script = '/var/lib/cloud/instance/boothooks/part-001';
  return result.hasBoothookFailed ? [`util.py[WARNING]: Boothooks script ${script} execution error`] : [];
}

/** The lines of /var/log/cloud-init-output.log. */
export function cloudInitLog({ boot, bootEndsAt, result }: Machine): string[] {
  const start = "Cloud-init v. 22.2.2 running 'modules:final'";
  if (boot === 'running') return [start];
  if (result.skipped === 'disabled') return result.log;
  const failure =
    'cc_scripts_user.py[WARNING]: Failed to run module scripts-user (scripts in /var/lib/cloud/instance/scripts)';
  const end = `Cloud-init v. 22.2.2 finished at ${new Date(bootEndsAt).toUTCString()}. Datasource ${dataSourceOf(result)}.`;
  return [start, ...result.log, ...warningsOf({ result }), ...(result.hasError ? [failure] : []), end];
}
