// Decodes a user's file as UTF-8, and explains the usual cause if it is not.
import { InputError } from '../model/errors.ts';

/** The text of a UTF-8 file, without its byte order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    const hint = 'Windows tools may write UTF-16 ("Unicode") or ANSI. Save it as UTF-8.';
    throw new InputError(`${file}:1: the file is not UTF-8 text. ${hint}`, { cause });
  }
}
