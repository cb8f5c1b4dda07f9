// Recognises network mounts, and compares mount points. This file imports no user data parser, because the rollout's
// Lambda function imports it.
import { posix } from 'node:path';

/** Network file system types, as `mount -t` and /proc/mounts name them. Both patterns must also be valid in awk. */
export const NETWORK_TYPE: RegExp =
  /^(nfs|nfs4|efs|s3files|cifs|smb3|lustre|ceph|glusterfs|fuse[.](ceph|glusterfs|s3fs|sshfs))$/;
/** `server:/export`, or `//server/share`. */
export const NETWORK_SOURCE: RegExp = /:\/|^\/\//;

export const plainPath = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, '');

/** A `*` in the pattern stands for any text. What lies between two of them is not compared. */
export function matchesMount(pattern: string, path: string): boolean {
  const [start = '', ...rest] = pattern.split('*');
  return rest.length === 0 ? pattern === path : path.startsWith(start) && path.endsWith(rest.at(-1) ?? '');
}
