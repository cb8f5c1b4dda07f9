// Masks the secrets of some user data wherever their values turn up. A host's log can quote a password with nothing
// around it that marks it as one, as in "hunter2: command not found".
import { secretsOfUserData } from './encoded.ts';
import { MASK, maskSecrets } from './index.ts';

/** A log may cut a line in the middle of a secret, or the shell may split one, so any piece of this length is masked. */
const PIECE_LENGTH = 8;
/** A shorter value would match ordinary words and numbers all over a log. */
const SHORTEST_VALUE = 4;

/** Returns a function that masks what looks like a secret, and also the value of each secret in this user data. */
export function createMasker(userData: Uint8Array[]): (text: string) => string {
  const pieces = new Set<string>();
  for (const { value, isLikely } of userData.flatMap((bytes) => secretsOfUserData(bytes))) {
    // A value that is only possibly a secret is often a path or a command, whose pieces would hide much of the
    // evidence.
    for (const part of isLikely ? [value, ...value.split(/\s+/)] : [value]) {
      const length = isLikely ? Math.min(PIECE_LENGTH, part.length) : part.length;
      if (length < SHORTEST_VALUE) continue;
      for (let at = 0; at + length <= part.length; at++) pieces.add(part.slice(at, at + length));
    }
  }
  // Mask by pattern first, because a piece may be part of the name by which another secret is recognised.
  return (text) => maskPieces(maskSecrets(text), pieces);
}

function maskPieces(text: string, pieces: Set<string>): string {
  const isSecret = new Uint8Array(text.length);
  for (const piece of pieces)
    for (let at = text.indexOf(piece); at >= 0; at = text.indexOf(piece, at + 1))
      isSecret.fill(1, at, at + piece.length);
  let masked = '';
  for (let at = 0; at < text.length; at++) {
    if (!isSecret[at]) masked += text[at];
    else if (!isSecret[at - 1]) masked += MASK;
  }
  return masked;
}
