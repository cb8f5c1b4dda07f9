// Reads from user data which EFS mount target it uses. By default, a file system's DNS name resolves to the mount
// target in the instance's own zone.

export const FILE_SYSTEM_ID: RegExp = /\bfs-(?:[0-9a-f]{17}|[0-9a-f]{8})\b/g;

/** The mount helper's `az` and `mounttargetip` options, and a mount target's own DNS name. */
const TARGET_CHOICE = /\b(?:az|mounttargetip)=["']?([^\s,"'\]]+)|([\w${}-]+)\.(?:fs-[0-9a-f]+|\$\{?\w+\}?)\.efs\./;
/** An NFS source that gives the mount target's IP address, such as `10.0.1.5:/`. */
const ADDRESS = /\b(\d+\.\d+\.\d+\.\d+):\//;

/** The lines of the user data without comment lines, and with each continued line joined. */
function codeOf(userData: string): string[] {
  const lines = userData.replace(/\\\r?\n/g, ' ').split('\n');
  return lines.filter((line) => !line.trimStart().startsWith('#'));
}

export function namedFileSystems(userData: string): string[] {
  return codeOf(userData).flatMap((line) => line.match(FILE_SYSTEM_ID) ?? []);
}

/**
 * The zone, zone ID, address or shell variable with which the user data picks a mount target, if it does. A mount
 * command that names no file system ID may get it from a variable, so it is taken to mount `fileSystemId`.
 */
export function chosenTarget(userData: string, fileSystemId: string): string | undefined {
  const lines = codeOf(userData);
  const own = lines.filter((line) => line.includes(fileSystemId));
  const withoutId = lines.filter((line) => !line.match(FILE_SYSTEM_ID) && /efs|nfs/.test(line));
  // One mount by the plain DNS name needs a mount target in every zone, whatever other lines do.
  const isMount = (line: string): boolean => /:\/|\bmount\s/.test(line) && !/^\s*(?:grep|sed)\b/.test(line);
  if (own.some((line) => isMount(line) && !TARGET_CHOICE.test(line))) return undefined;
  const choiceIn = (line: string): string[] =>
    (TARGET_CHOICE.exec(line) ?? ADDRESS.exec(line))?.slice(1).filter(Boolean) ?? [];
  return [...own, ...withoutId].flatMap(choiceIn)[0];
}
