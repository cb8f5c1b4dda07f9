// Reads how cloud-init ended from an instance's console output, for hosts that SSM cannot reach. The console says
// nothing of mounts.
import { type BootError, type HostReport, isDataSource, loggedFailuresIn, moduleName } from './report.ts';

const FINISHED = /Cloud-init v\. \S+ finished at .*?Datasource (\w+)/g;
const MODULE_FAILED = /Failed to run module ([\w-]+)|Running module ([\w-]+) .*failed/g;
const SCRIPT_FAILED = /Failed running \/var\/lib\/cloud\/instance\/scripts\//g;
/** CloudFormation's answer to a cfn-signal that is sent outside a stack operation, as during a refresh. */
const SIGNAL_REFUSED = /cannot be signal+ed/;
/** cfn-init's complaint, or the trace of a signal that carries a failure. */
const FAILED_BEFORE_SIGNAL = /Error occurred during build|cfn-signal\b.*(?:-e|--exit-code)[ =][1-9]/;

/** Undefined until the console shows that cloud-init has ended. */
export function parseConsole(text: string): HostReport | undefined {
  const dataSource = [...text.matchAll(FINISHED)].at(-1)?.[1];
  if (!dataSource) return undefined;
  const modules = new Set([...text.matchAll(MODULE_FAILED)].map(([, one, other]) => moduleName(one ?? other ?? '')));
  // Newer versions do not name the scripts that failed.
  const failedScripts = text.match(SCRIPT_FAILED)?.length;
  const refusedAt = text.search(SIGNAL_REFUSED);
  const signalledResult = FAILED_BEFORE_SIGNAL.test(text.slice(0, refusedAt)) ? 'failure' : 'success';
  return {
    skipped: isDataSource(dataSource) ? undefined : 'no-data-source',
    errors: [...[...modules].map((module): BootError => ({ module, failedScripts })), ...loggedFailuresIn(text)],
    signal: refusedAt < 0 ? undefined : signalledResult,
    // The diagnosis of a failed host reads the console itself.
    log: '',
  };
}
