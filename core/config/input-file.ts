// Reads the files that a user names, such as the fleet file, with a size limit and errors that say what to do.
import { closeSync, openSync, readSync } from 'node:fs';
import { InputError, messageOf } from '../model/errors.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path.',
  EISDIR: 'this is a folder. Name a file.',
  EACCES: 'you may not read this file. Check its permissions.',
};

/** Reads at most `limit` bytes. The size cannot be checked beforehand, because a pipe or a device has none. */
function readUpTo(path: string | number, limit: number): Buffer {
  const buffer = Buffer.allocUnsafe(limit);
  const descriptor = typeof path === 'number' ? path : openSync(path, 'r');
  try {
    let length = 0;
    for (let count = -1; count !== 0 && length < limit; length += count) {
      count = readSync(descriptor, buffer, length, limit - length, null);
    }
    return Buffer.from(buffer.subarray(0, length));
  } finally {
    if (descriptor !== path) closeSync(descriptor);
  }
}

/**
 * Reads a file that the user named. `source` may be a file descriptor, such as 0. Error messages call the file `name`.
 */
export function readInputFile(name: string, source: string | number = name, megabytes = 1): Buffer {
  const limit = megabytes * 2 ** 20;
  let bytes: Buffer;
  try {
    bytes = readUpTo(source, limit + 1);
  } catch (error) {
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new InputError(`${name}: ${reason}`, { cause: error });
  }
  if (bytes.length > limit)
    throw new InputError(`${name}: the file is over the limit of ${megabytes} MB. Make it smaller.`);
  return bytes;
}
