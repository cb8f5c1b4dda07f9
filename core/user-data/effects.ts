// Works out from the text of user data what it will do on a host: what it mounts, and how it ends. The checks of a new
// host need to know that. `readBoot` lists the script's commands and file writes without running it, and puts
// UNKNOWN_TEXT, a NUL character, wherever a value is known only on the instance.
import type { Platform } from '../model/plan.ts';
import { textOf } from './content.ts';
import { type Boot, linesOf, UNKNOWN_TEXT, withoutComments } from './lint/boot.ts';
import { readBoot } from './lint/formats.ts';
import { operandsOf } from './lint/shell-words.ts';
import { endsWithSignal } from './lint/signal.ts';
import { endsByJoiningCluster } from './lint/windows.ts';
import { NETWORK_SOURCE, NETWORK_TYPE, plainPath } from './mount-points.ts';

const EFS_ID = /\bfs-(?:[0-9a-f]{17}|[0-9a-f]{8})\b/;
const WINDOWS_MOUNT = /\bNew-Smb(?:Global)?Mapping\b|\b(?:net use|New-PSDrive)\b.*\\\\/i;

export interface UserDataEffects {
  /** Where it is sure to mount a network file system, and leave it mounted. */
  networkMounts: string[];
  /** Every place where it may mount something. A `*` stands for what only the instance knows. */
  possibleMounts: string[];
  /** It may mount a network file system, even where `networkMounts` cannot say where. */
  mountsFileSystem: boolean;
  /** A cfn-signal is its script's last command. */
  endsWithSignal: boolean;
  /** How many scripts cloud-init runs at the end of the boot. */
  scripts: number;
  /**
   * True if a Windows script joins its ECS cluster last, so that registration shows that it ran to its end. Unset if it
   * joins none.
   */
  endsByJoining?: boolean;
}

const NO_EFFECTS: UserDataEffects = {
  networkMounts: [],
  possibleMounts: [],
  mountsFileSystem: false,
  endsWithSignal: false,
  scripts: 0,
};

interface Mount {
  path: string;
  isNetwork: boolean;
  /** True if the command runs under no condition (`guard`), and not in the background (`detached`). */
  isCertain: boolean;
  /** An /etc/fstab entry that nothing mounts unless a command asks for it. */
  isLeftUnmounted?: boolean;
}

/** Mounts of local disks are ignored, so that one cannot hide the loss of a network mount at the same path. */
const LOCAL_SOURCE = /^(?:\/dev\/|UUID=|LABEL=)/;

const isNetwork = (source: string, type: string): boolean => NETWORK_TYPE.test(type) || NETWORK_SOURCE.test(source);

function mountCommands({ calls }: Boot): Mount[] {
  return calls.flatMap(({ name, args, guard, detached }) => {
    const [isMount, helperType] = /^mount(?:\.(\w+))?$/.exec(name) ?? [];
    const operands = operandsOf(args, /^(?:-[a-zA-Z]*[to]|--types|--options)$/);
    const path = operands.at(-1);
    if (!isMount || path === undefined || LOCAL_SOURCE.test(operands.at(-2) ?? '')) return [];
    const type = helperType ?? args.find((_, index) => /^(?:-[a-zA-Z]*t|--types)$/.test(args[index - 1] ?? ''));
    // With one operand, mount takes the rest from /etc/fstab.
    const isOfNetwork = operands.length > 1 && isNetwork(operands.at(-2) ?? '', type ?? '');
    return { path, isNetwork: isOfNetwork, isCertain: guard === undefined && !detached };
  });
}

/**
 * None of these counts as certain. It need not, because the host reports its own /etc/fstab and is checked against
 * that.
 */
function fstabEntries({ writes }: Boot): Mount[] {
  const lines = writes.filter(({ path }) => path === '/etc/fstab').flatMap(({ source }) => linesOf(source));
  return lines.flatMap(({ text }) => {
    const [source = '', path, type = '', options = ''] = withoutComments(text)
      .trim()
      .split(/(?:\s|\\t)+/);
    if (path === undefined)
      return source === UNKNOWN_TEXT ? { path: UNKNOWN_TEXT, isNetwork: false, isCertain: false } : [];
    const flags = options.split(',');
    const isLeftUnmounted = flags.includes('noauto') && !flags.includes('x-systemd.automount');
    if (LOCAL_SOURCE.test(source)) return [];
    return { path, isNetwork: isNetwork(source, type), isCertain: false, isLeftUnmounted };
  });
}

function mountUnits({ writes }: Boot): Mount[] {
  return writes.flatMap(({ path: file, source }) => {
    const setting = (key: string): string => new RegExp(`^\\s*${key}=(.*)`, 'm').exec(source.text)?.[1]?.trim() ?? '';
    const path = file.endsWith('.mount') && setting('Where');
    return path ? { path, isNetwork: isNetwork(setting('What'), setting('Type')), isCertain: false } : [];
  });
}

export function effectsOf(userData: Uint8Array, platform: Platform): UserDataEffects {
  const text = textOf(userData);
  const boot = readBoot(text);
  // A host does not run user data that was written for another platform.
  if (boot.platform !== platform) return NO_EFFECTS;
  const mounts = [...mountCommands(boot), ...fstabEntries(boot), ...mountUnits(boot)];
  const unmounts = boot.calls.some(({ name }) => name === 'umount');
  const isKnown = ({ path }: Mount): boolean => path.startsWith('/') && !path.includes(UNKNOWN_TEXT);
  const certain = mounts.filter((mount) => mount.isNetwork && mount.isCertain && isKnown(mount) && !unmounts);
  // A relative path depends on the script's working folder.
  const patternOf = ({ path }: Mount): string =>
    plainPath(/^[/\0]/.test(path) ? path : `${UNKNOWN_TEXT}/${path}`).replace(/\0+/g, '*');
  // An ID may also be handed to a script that the user data fetches.
  const namesFileSystem = (boot.platform === 'windows' ? WINDOWS_MOUNT : EFS_ID).test(withoutComments(text));
  return {
    networkMounts: [...new Set(certain.map(({ path }) => plainPath(path)))],
    possibleMounts: [...new Set(mounts.filter(({ isLeftUnmounted }) => !isLeftUnmounted).map(patternOf))],
    mountsFileSystem: mounts.some((mount) => mount.isNetwork) || namesFileSystem,
    endsWithSignal: endsWithSignal(boot),
    scripts: boot.scripts,
    endsByJoining: platform === 'windows' ? endsByJoiningCluster(text) : undefined,
  };
}
