// Finds and masks the secrets in whole user data, which may hide them in gzip, in UTF-16, or in base64 within a MIME
// part, a cloud-config file or a command.
import { compress, contentOf, isGzip } from '../content.ts';
import { findSecrets, maskSecrets } from './index.ts';

/** A plain word, since asterisks are an alias in YAML and a pattern in the shell, and the result should still parse. */
export const MASK_WORD = 'MASKED';

const DIGIT = '[A-Za-z0-9+/]';
/** Base64 on one line, or wrapped at 60 characters or more, as MIME and the `base64` command write it. */
const BASE64 = new RegExp(
  String.raw`(?<!${DIGIT})${DIGIT}{16,}(?:(?<=${DIGIT}{60})\r?\n[ \t]*${DIGIT}+(?=={0,2}["']?\r?$))*={0,2}`,
  'gm',
);
const MAX_NESTING = 4;

/** `isLikely` is false for a value that may just as well be prose, or the name of a secret. */
export function secretsOfUserData(bytes: Uint8Array, nesting = 0): { value: string; isLikely: boolean }[] {
  const content = Buffer.from(contentOf(bytes));
  const text = content.toString(isUtf16(content) ? 'utf16le' : 'utf8');
  const encoded = nesting < MAX_NESTING ? (text.match(BASE64) ?? []) : [];
  return [
    ...findSecrets(text).map(({ start, end, isLikely }) => ({ value: text.slice(start, end), isLikely })),
    ...encoded.flatMap((each) => secretsOfUserData(Buffer.from(each, 'base64'), nesting + 1)),
  ];
}

/** Returns the same bytes if it finds no secret. */
export function maskUserData(bytes: Uint8Array, nesting = 0): Uint8Array {
  const content = Buffer.from(contentOf(bytes));
  // Latin-1 gives every byte a character, so whatever is not masked comes back exactly.
  const encoding = isUtf16(content) ? 'utf16le' : 'latin1';
  const text = content.toString(encoding);
  const masked = maskSecrets(nesting < MAX_NESTING ? maskWithinBase64(text, nesting) : text, MASK_WORD);
  if (masked === text) return bytes;
  const result = Buffer.from(masked, encoding);
  return isGzip(bytes) ? compress(result) : result;
}

function maskWithinBase64(text: string, nesting: number): string {
  return text.replace(BASE64, (encoded) => {
    const decoded = Buffer.from(encoded, 'base64');
    const masked = maskUserData(decoded, nesting + 1);
    return masked === decoded ? encoded : Buffer.from(masked).toString('base64');
  });
}

/** PowerShell's encoded commands are UTF-16, in which every second byte of ASCII text is zero. */
function isUtf16(bytes: Uint8Array): boolean {
  return bytes[3] === 0 && bytes[5] === 0;
}
