// Handles Unicode text as Terraform does: normalizing, counting characters, trimming and ordering. `countWork` and
// `checkSize` stop a template that takes too long or makes too much text.
import { unsupported } from '../failure.ts';
import { checkSize, countWork, countWorkOnText } from '../limits.ts';

// Terraform uses Unicode 15.0. Intl.Segmenter follows later rules for Indic scripts, and is quadratic on Node 20,
// so this spells out the grapheme rules of https://www.unicode.org/reports/tr29/tr29-41.html#Regex_Definitions
const PREPEND = String.raw`[\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\u{110bd}\u{110cd}\u{111c2}\u{111c3}\u{1193f}\u{11941}\u{11a3a}\u{11a84}-\u{11a89}\u{11d46}\u{11f02}]`;
const EXTEND = String.raw`[\p{Grapheme_Extend}\p{Emoji_Modifier}]`;
const CONTROL = String.raw`(?!${PREPEND}|${EXTEND}|\u200d)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u2065\ufff0-\ufff8\u{e0000}-\u{e0fff}]`;
const SPACING_MARK = String.raw`(?![\u102b\u102c\u1038\u1062-\u1064\u1067-\u106d\u1083\u1087-\u108c\u108f\u109a-\u109c\u1a61\u1a63\u1a64\uaa7b\uaa7d\u{11720}\u{11721}])[\p{Mc}\u0e33\u0eb3]`;
const LEAD = String.raw`[\u1100-\u115f\ua960-\ua97c]`;
const VOWEL = String.raw`[\u1160-\u11a7\ud7b0-\ud7c6]`;
const TAIL = String.raw`[\u11a8-\u11ff\ud7cb-\ud7fb]`;
const OPEN_SYLLABLES = Array.from({ length: 399 }, (_, index) => String.fromCharCode(0xac00 + 28 * index)).join('');
const HANGUL = String.raw`${LEAD}*(?:(?:${VOWEL}|[${OPEN_SYLLABLES}])${VOWEL}*|[\uac00-\ud7a3])${TAIL}*|${LEAD}+|${TAIL}+`;
const EMOJI = String.raw`\p{RI}{2}|\p{Extended_Pictographic}(?:${EXTEND}*\u200d\p{Extended_Pictographic})*`;
const GRAPHEME = String.raw`\r\n|${CONTROL}|${PREPEND}*(?:${HANGUL}|${EMOJI}|(?!${CONTROL}).)(?:${EXTEND}|\u200d|${SPACING_MARK})*`;
// Terraform counts these in its own way: marks added after Unicode 15.0, and a mark on a replacement character.
const NEWER_MARK =
  /\u0897|[\u1acf-\u1aff]|[\u{10d69}-\u{10d6d}\u{10efa}-\u{10efc}\u{11380}-\u{113ff}\u{11b60}-\u{11b67}\u{11f5a}\u{1611e}-\u{1612f}\u{16d63}-\u{16d6a}\u{1e5ee}-\u{1e5ef}\u{1e6e3}-\u{1e6f5}]|\ufffd(?:\p{M}|\u200d)/u;
const SYMBOL_FIRST = /^[\p{So}\p{Sm}\p{Cn}\p{Extended_Pictographic}]/u;

let graphemePattern: RegExp | undefined;

const SPACE = /\p{White_Space}/u;
const LONG_RUN_OF_MARKS = /[\p{M}\u1160-\u11ff\u314f-\u3163\uff9e\uff9f]{28}/u;

export function isAscii(text: string): boolean {
  return Buffer.byteLength(text) === text.length;
}

/** Makes a string value. Terraform keeps every string in Unicode's composed form. */
export function normalize(text: string): string {
  countWorkOnText(text.length);
  checkSize(text.length);
  if (isAscii(text)) return text;
  countWork(text.length / 8);
  // Go breaks up a long run of marks with characters of its own, and sorting one takes quadratic time.
  if (LONG_RUN_OF_MARKS.test(text)) unsupported('Text with 28 or more combining marks in a row is not supported.');
  const composed = text.normalize('NFC');
  checkSize(Buffer.byteLength(composed));
  return composed;
}

/** The characters that a reader sees, which is what Terraform counts. */
export function graphemes(text: string): string[] {
  countWork(text.length / 4);
  if (isAscii(text) && !text.includes('\r\n')) return text.split('');
  graphemePattern ??= new RegExp(GRAPHEME, 'gsu');
  const clusters = text.match(graphemePattern) ?? [];
  const hasStrayJoiner = clusters.some(
    (cluster, at) => cluster.endsWith('\u200d') && SYMBOL_FIRST.test(clusters[at + 1] ?? ''),
  );
  if (hasStrayJoiner || NEWER_MARK.test(text)) {
    unsupported(
      'Counting the characters of text with a stray joiner or a very recent combining mark is not supported.',
    );
  }
  return clusters;
}

/** Go's white space, which has U+0085 and not U+FEFF, unlike JavaScript's. */
export function trimStart(text: string): string {
  return text.replace(/^\p{White_Space}+/u, '');
}

export function trimEnd(text: string): string {
  let end = text.length;
  while (SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Orders by UTF-8 bytes. JavaScript orders by UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  let index = 0;
  while (index < shared && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
