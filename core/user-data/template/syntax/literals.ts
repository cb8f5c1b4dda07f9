// Reads the literal text of a Terraform template, between its `${…}` and `%{…}`, and resolves its escapes.
import { fail } from '../failure.ts';
import { graphemes, trimStart } from '../values/unicode.ts';
import type { Scanner } from './scanner.ts';

/** One kind of template: a file, a quoted string or a heredoc. */
export interface TextReader {
  /** Consumes the end of the template, if it is next. */
  ends(): boolean;
  /** Consumes one piece of text. A `~` strips only the piece beside it, so these are cut where HCL cuts them. */
  readPiece(): string;
}

// HCL ends a piece at each line end and around each $ or %. If a single character stands between one of those
// and a line end, it goes with the $ or %.
const LINE_PIECE = /(?:\$\$|%%)\{~?(?:\r?\n)?|[$%](?:[\0-\x7f](?=\r?\n))?|[^$%\r\n]*\r?\n|[^$%\r\n]+/y;
const QUOTED_PIECE = /(?:\$\$|%%)\{~?|[$%]|(?:\\[^\r\n]|[^$%"\\\r\n])+/y;
const REST = /[\s\S]+/y;
const QUOTE = /"/y;
const LINE = /[^$%\r\n]*(?=\r?\n)/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

export function fileReader(scanner: Scanner): TextReader {
  return {
    ends: () => scanner.position === scanner.text.length,
    // HCL stops scanning at a carriage return without a line feed, and takes all the rest as text.
    readPiece: () => unescapeOpeners(scanner.match(LINE_PIECE) ?? scanner.match(REST) ?? ''),
  };
}

export function quotedReader(scanner: Scanner, opener: number): TextReader {
  return {
    ends: () => scanner.match(QUOTE) !== undefined,
    readPiece() {
      const at = scanner.position;
      const piece = scanner.match(QUOTED_PIECE) ?? fail('This string has no closing quote on its line.', opener);
      return unescapeOpeners(piece).replace(/\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs, (_, code: string, offset) =>
        unescapeCharacter(code, at + offset),
      );
    },
  };
}

export function heredocReader(scanner: Scanner, marker: string, opener: number): TextReader {
  return {
    ends() {
      const start = scanner.position;
      if (scanner.text[start - 1] !== '\n') return false;
      const line = trimStart(scanner.match(LINE) ?? '');
      if (line.startsWith(marker) && trimStart(line.slice(marker.length)) === '') return true;
      scanner.position = start;
      return false;
    },
    readPiece: () =>
      unescapeOpeners(scanner.match(LINE_PIECE) ?? fail(`This heredoc needs ${marker} on a line of its own.`, opener)),
  };
}

/** For `<<-`: removes the indent that all lines share. Blank lines neither count nor change. */
export function removeIndent(pieces: readonly { kind: string; text?: string }[]): void {
  const lineStarts = pieces.filter((piece, index) => {
    const isBlank = piece.text?.endsWith('\n') && trimStart(piece.text) === '';
    return !isBlank && (index === 0 || pieces[index - 1]?.text?.endsWith('\n'));
  });
  const indent = lineStarts.reduce(
    (least, { text = '' }) => Math.min(least, text.length - trimStart(text).length),
    Infinity,
  );
  for (const piece of lineStarts) piece.text &&= graphemes(piece.text).slice(indent).join('');
}

function unescapeOpeners(piece: string): string {
  return piece.replace(/(?:\$\$|%%)\{?/g, (found) => (found.length === 3 ? found.slice(1) : found));
}

function unescapeCharacter(code: string, at: number): string {
  if (code.length === 1) {
    return ESCAPES[code] ?? fail(`\\${code} is not a valid escape here. Write \\\\ for a backslash.`, at);
  }
  const point = Number.parseInt(code.slice(1), 16);
  if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) fail(`\\${code} is not a Unicode character.`, at);
  return String.fromCodePoint(point);
}
