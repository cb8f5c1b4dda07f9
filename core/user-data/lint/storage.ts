// The lint rules tmp-write and mount-not-persistent, for files and mounts that are gone when they are needed.
// UNKNOWN_TEXT (`\0` in the patterns) stands for text that is known only on the instance. A `Boot` lists the commands
// that the user data runs and the files that it writes, each with its cloud-init `stage`.
import { plainPath } from '../mount-points.ts';
import { type Boot, type CommandCall, UNKNOWN_TEXT, withoutComments } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';
import { mountMistake } from './settings.ts';
import { expandEscapes } from './shell-output.ts';
import { baseName, operandsOf } from './shell-words.ts';

/** Files that can restore a mount at the next boot. */
const READ_AT_BOOT = /fstab|\.(?:auto)?mount$|\.service$|rc\.local|cron|per-boot|\/auto\.|^\0$/;
/** Arguments of `mount` that show that it attaches no lasting storage. */
const NOT_STORAGE = /remount|bind|loop|tmpfs|^(?:devpts|--move|--make-.*)$/;
/** A disk or a network file system. The kernel's own file systems, such as hugetlbfs, have any word as their source. */
const STORAGE_SOURCE = /^(?:\/dev\/|[A-Z]+=|fs-|\/\/)|[:\0]/;

/** Nothing needs a log later, so losing it does no harm. */
const LOG = /\.(?:log|out|err)(?:\.\d+)?$|[/._-](?:logs?|out|output|errors?|stdout|stderr|debug|trace)(?:\.txt)?$/i;

const pathsIn = (text: string): string[] =>
  text.split(/[\s,="'[\]]+/).flatMap((word) => (word ? word.replace(/(?<=.)\/$/, '') : []));

function* temporaryFiles({ writes, calls }: Boot): Generator<LintFinding> {
  const uses = new Map<string, number>();
  for (const { name, args, line } of calls) for (const word of [name, ...args]) uses.set(baseName(word), line);
  const seen = new Set<string>();
  for (const { path, stage, source } of writes) {
    if (!path.startsWith('/tmp/') || LOG.test(path) || seen.has(path)) continue;
    seen.add(path);
    const line = source.lineOf(0);
    // A script's own scratch file is used at once, and late in the boot.
    const isScratch = path.includes(UNKNOWN_TEXT) || path.endsWith('/') || (uses.get(baseName(path)) ?? 0) > line;
    if (isScratch && (stage === 'script' || stage === 'per-boot')) continue;
    const message =
      `systemd cleans /tmp during the boot and later, so ${path} may be gone when it is needed. ` +
      'Write it under /run, or under /var/lib or /var/log to keep it.';
    yield lintWarning('tmp-write', line, message);
  }
}

/** What is mounted and where. With one operand, mount reads /etc/fstab. */
function mountOf({ name, args }: CommandCall): string[] {
  if (!/^mount(?:\.\w+)?$/.test(name) || args.some((arg) => NOT_STORAGE.test(arg))) return [];
  const operands = operandsOf(args, /^(?:-[a-zA-Z]*[to]|--types|--options)$/);
  const isStorage = STORAGE_SOURCE.test(operands[0] ?? '') || args.some((arg) => /^(?:-[LU]|efs|zfs)$/.test(arg));
  return operands.length === 2 && isStorage ? operands.map((path, n) => (n === 1 ? plainPath(path) : path)) : [];
}

/**
 * The mounts that a reboot loses. A mount is safe if it runs at every boot: in bootcmd or a boothook (`early`), in a
 * per-boot script, or because cloud-init `repeats` all scripts.
 */
function* mountsLostAtReboot({ calls, writes, repeats }: Boot): Generator<{ folder: string; line: number }> {
  const kept = [
    ...writes.filter(({ path }) => READ_AT_BOOT.test(path)).map(({ source }) => withoutComments(source.text)),
    ...calls
      .filter(({ name, args }) => name === 'sed' && args.includes('/etc/fstab'))
      .map(({ args }) => expandEscapes(args.join(' '))),
  ];
  const words = new Set(kept.flatMap(pathsIn));
  // An fstab line, or its mount point, that only the instance knows may be for any of the mounts.
  const hasUnknownEntry = kept.some((text) => /^[ \t]*(?:\0\s*?$|\S+[ \t]+\S*\0)/m.test(text));
  const unmounted = new Set(calls.filter(({ name }) => name === 'umount').flatMap(({ args }) => args.map(plainPath)));
  for (const call of calls) {
    const [device, folder] = mountOf(call);
    if (!device || !folder || repeats || call.stage === 'early' || call.stage === 'per-boot') continue;
    // A relative folder, such as "efs", would match a file system type.
    const isListed = pathsIn(folder.startsWith('/') ? `${device} ${folder}` : device).some((word) => words.has(word));
    const isUndone = unmounted.has(folder) || unmounted.has(plainPath(device));
    if (isListed || hasUnknownEntry || (folder.includes(UNKNOWN_TEXT) && words.size > 0) || isUndone) continue;
    yield { folder, line: call.line };
  }
}

/**
 * A mount that a reboot loses is an error only if the present user data (`before`) lacks it. Otherwise the refresh adds
 * no risk.
 */
function checkPersistence(boot: Boot, before: Boot | undefined): LintFinding[] {
  const present = before && [...mountsLostAtReboot(before)].map(({ folder }) => folder);
  return [...mountsLostAtReboot(boot)].map(({ folder, line }) => {
    const message =
      `User data runs once, so after a reboot ${folder} is an empty local folder and what is written there is lost. ` +
      'Add the mount to /etc/fstab, with _netdev for a network file system.';
    return (present && !present.includes(folder) ? lintError : lintWarning)('mount-not-persistent', line, message);
  });
}

function* failingMounts({ calls }: Boot): Generator<LintFinding> {
  for (const { name, args, line } of calls.filter((call) => mountOf(call).length > 0)) {
    const after = (flag: string): string => args.filter((_, index) => args[index - 1] === flag).join(',');
    const message = mountMistake(name === 'mount.efs' ? 'efs' : after('-t'), after('-o'), false);
    if (message) yield lintWarning('settings-invalid', line, message);
  }
}

export function checkStorage(boot: Boot, before: Boot | undefined): LintFinding[] {
  return [...temporaryFiles(boot), ...failingMounts(boot), ...checkPersistence(boot, before)];
}
