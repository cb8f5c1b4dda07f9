// The commands of user data that can fail in the model: mounts of network file systems, and cfn-signal.
// Scripts are read line by line, and every branch counts as taken.
import type { Parts, Script } from './user-data-parts.ts';

export interface Mount {
  source: string;
  path: string;
  type: string;
  /** Its options in /etc/fstab, if it is listed there. */
  fstabOptions?: string[];
  /** False for a `noauto` entry that nothing mounts. */
  isAttempted: boolean;
  /** True if cloud-init ends with an error when this mount fails. */
  isFatal: boolean;
}

export interface Commands {
  mounts: Mount[];
  /** The paths of the mounts whose failure makes a boothook fail. */
  boothookMounts: string[];
  /** Set if the user data runs cfn-signal for a stack. */
  signal?: { isFatal: boolean };
}

interface Line {
  text: string;
  isFatal: boolean;
}

const NETWORK_TYPE = /^(?:efs|nfs4?|cifs|lustre)$/;
const FSTAB_ENTRY = /([^\s"']+)[ \t]+(\/[^\s"']*)[ \t]+(efs|nfs4?|cifs|lustre|auto)[ \t]+([^\s"'\\]+)/;
/** Matches `mount`, and also `mountpoint`, which fails if the mount did. */
const MOUNT_COMMAND = /(?:^|[\s;&|({'"/])mount(?:point|\.(\w+))?[ \t]+([^;&|>)#]*)/g;
const ASSIGNMENT = /(?:^|[;\s])(\w+)=["']?([^\s"';]*)/g;
const COMMAND_OUTPUT = /\$\([^()\n]*\)|`[^`\n]*`/g;
const TAKES_VALUE = /^(?:-[to]|--types|--options)$/;
const HANDLES_FAILURE = /\|\|(?![^|]*\bexit [1-9])|^(?:if|elif|while|until|!) |&/;
const CLOSES_BLOCK = /^(?:fi|done|esac|\}|exit|exit \$\?)$/;

const isNetwork = (source: string, type: string): boolean => NETWORK_TYPE.test(type) || /:\/|^\/\//.test(source);
const withoutEndSlash = (path: string): string => path.replace(/(?<=.)\/+$/, '');

function linesOf({ text, failureCounts }: Script): Line[] {
  // A shell function may use a variable that is set further down the script, so each variable starts with the first
  // value that is assigned to it.
  const assignments = [...text.replace(COMMAND_OUTPUT, 'computed').matchAll(ASSIGNMENT)].reverse();
  const variables = new Map(assignments.map(([, name = '', value = '']) => [name, value]));
  let stopsOnError = /^#!.* -[a-z]*e/.test(text);
  const lines = text
    .replaceAll('\\\n', '')
    .split('\n')
    .map((line) => line.trim().replaceAll('\\t', ' ').replace(COMMAND_OUTPUT, 'computed'))
    .filter((line) => line !== '' && !line.startsWith('#') && !CLOSES_BLOCK.test(line));
  return lines.map((written, index) => {
    const line = written.replace(/\$\{?(\w+)\}?/g, (reference, name: string) => variables.get(name) ?? reference);
    for (const [, name = '', value = ''] of line.matchAll(ASSIGNMENT)) variables.set(name, value);
    const sign = /^set .*?([-+])(?:[a-z]*e|o errexit)/.exec(line)?.[1];
    if (sign) stopsOnError = sign === '-';
    // A script has the exit status of its last command, unless `set -e` ends it sooner.
    const decidesStatus = stopsOnError || (index === lines.length - 1 && !line.startsWith('trap '));
    const isHandled = HANDLES_FAILURE.test(line.replace(/>&|&>|^.*&& (?=\S*(?:mount|cfn-signal) )/g, ''));
    return { text: line, isFatal: failureCounts && decidesStatus && !isHandled };
  });
}

function fstabEntryIn(text: string): Mount | undefined {
  const [, source = '', path = '', type = '', options = ''] = FSTAB_ENTRY.exec(text) ?? [];
  if (!isNetwork(source, type)) return undefined;
  const fstabOptions = options.split(',');
  const isAttempted = !fstabOptions.includes('noauto') || fstabOptions.includes('x-systemd.automount');
  return { source, path: withoutEndSlash(path), type, fstabOptions, isAttempted, isFatal: false };
}

function applyMountCommand(mounts: Map<string, Mount>, helper: string, args: string, isFatal: boolean): void {
  const words = args
    .replace(/["']|\s\d$/g, '')
    .trim()
    .split(/\s+/);
  const type = helper || (words.find((_, index) => /^(?:-t|--types)$/.test(words[index - 1] ?? '')) ?? '');
  const operands = words.filter((word, index) => !word.startsWith('-') && !TAKES_VALUE.test(words[index - 1] ?? ''));
  const [source = '', path = source] = operands.map(withoutEndSlash);
  if (words.includes('-a')) {
    for (const mount of mounts.values()) mount.isFatal ||= isFatal && mount.isAttempted;
    return;
  }
  const known = mounts.get(path);
  if (known) Object.assign(known, { isAttempted: true, isFatal: known.isFatal || isFatal });
  else if (operands.length > 1 && isNetwork(operands[0] ?? '', type))
    mounts.set(path, { source, path, type, isAttempted: true, isFatal });
}

export function commandsOf(parts: Parts): Commands {
  const scripts = parts.scripts.flatMap((script) => (script.isBoothook ? { ...script, failureCounts: true } : []));
  const boothookMounts = readCommands({ scripts, fstab: [] }).mounts.flatMap(({ path, isFatal }) =>
    isFatal ? path : [],
  );
  return { ...readCommands(parts), boothookMounts };
}

function readCommands({ scripts, fstab }: Parts): Omit<Commands, 'boothookMounts'> {
  const mounts = new Map<string, Mount>();
  let signal: Commands['signal'];
  for (const { text, isFatal } of [...fstab.map((text) => ({ text, isFatal: false })), ...scripts.flatMap(linesOf)]) {
    const entry = fstabEntryIn(text);
    if (entry) mounts.set(entry.path, { ...entry, ...mounts.get(entry.path), fstabOptions: entry.fstabOptions ?? [] });
    for (const [, helper = '', args = ''] of text.matchAll(MOUNT_COMMAND))
      applyMountCommand(mounts, helper, args, isFatal);
    const unmounted = /\bumount +(?:-\w+ +)*["']?([^\s"';]+)/.exec(text)?.[1];
    if (unmounted && !mounts.get(unmounted)?.fstabOptions) mounts.delete(unmounted);
    // A cfn-signal with a non-zero exit code belongs to an error handler, which does not run.
    if (/cfn-signal\b.* --(?:stack|resource)\b/.test(text) && !/(?:-e|--exit-code)[ =][1-9]/.test(text))
      signal = { isFatal: isFatal || (signal?.isFatal ?? false) };
  }
  return { mounts: [...mounts.values()], ...(signal && { signal }) };
}
