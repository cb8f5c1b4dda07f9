// Finds credentials in text, in linear time: the text may be a whole console log.
import { FORMATS, KEY_LINE } from './formats.ts';
import { namedSecrets } from './named.ts';

export interface Secret {
  /** What kind of secret it is, with the article, as in "a private key". */
  kind: string;
  /** The offset of the name or header that marks it as a secret. `start` and `end` enclose the value itself. */
  at: number;
  start: number;
  end: number;
  /**
   * False if the value may just as well be prose or the name of a secret. It is then masked, but the lint does not
   * report it.
   */
  isLikely: boolean;
}

export const MASK = '****';
/** The kind of a secret that is recognised only by its name. */
export const NAMED_KIND = 'a password or key';

function* matches(text: string, kind: string, pattern: RegExp): Generator<Secret> {
  for (const match of text.matchAll(pattern)) {
    const [start, end] = match.indices?.slice(1).find(Boolean) ?? [0, 0];
    yield { kind, at: match.index, start, end, isLikely: true };
  }
}

/** Returns the secrets in the order of their position. Those that overlap are merged. */
export function findSecrets(text: string): Secret[] {
  const known = FORMATS.flatMap(([kind, pattern]) => [...matches(text, kind, pattern)]);
  const named = Array.from(namedSecrets(text), (found) => ({ kind: NAMED_KIND, ...found }));
  const keyLines = text.includes('PRIVATE KEY') ? [...matches(text, 'a private key', KEY_LINE)] : [];
  const possible = keyLines.map((secret) => ({ ...secret, isLikely: false }));
  const secrets: Secret[] = [];
  for (const secret of [...known, ...named, ...possible].sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1);
    if (last && secret.start < last.end) last.end = Math.max(last.end, secret.end);
    else secrets.push(secret);
  }
  return secrets;
}

/** Replaces each secret, and keeps the line breaks within it so that line numbers hold. */
export function maskSecrets(text: string, mask = MASK): string {
  let masked = '';
  let position = 0;
  for (const { start, end } of findSecrets(text)) {
    masked += text.slice(position, start) + text.slice(start, end).replace(/[^\r\n]+/g, mask);
    position = end;
  }
  return masked + text.slice(position);
}
