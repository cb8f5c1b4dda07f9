// Everything that a command prints passes through here. Names, reasons and instances' output come from other people, so
// control characters are replaced before they can act on the terminal.
import { styleText } from 'node:util';

const COLOURS = ['green', 'red', 'yellow', 'bold', 'dim'] as const;
export type Colour = (typeof COLOURS)[number];

// Unicode reserves U+FDD0 to U+FDEF for a program's internal use. `paint` marks colours with them, and `print` turns
// the marks into escape codes once it knows whether the stream is a terminal.
const FIRST_MARK = 0xfdd0;
const END_MARK = '\uFDEF';
const PAINTED = /([\uFDD0-\uFDD4])(.*?)\uFDEF/gs;

export function paint(colour: Colour, text: string): string {
  return `${String.fromCharCode(FIRST_MARK + COLOURS.indexOf(colour))}${text}${END_MARK}`;
}

export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '\uFFFD');
}

function print(stream: NodeJS.WriteStream, lines: string[]): void {
  const text = printable(lines.map((line) => `${line}\n`).join(''));
  const hasColours = stream.isTTY && stream.hasColors();
  stream.write(
    text.replace(PAINTED, (_, mark: string, inner: string) => {
      const colour = COLOURS[mark.charCodeAt(0) - FIRST_MARK];
      return hasColours && colour ? styleText(colour, inner, { validateStream: false }) : inner;
    }),
  );
}

export function printLines(lines: string[]): void {
  print(process.stdout, lines);
}

/** Progress, warnings and errors go to standard error, so that results can be piped. */
export function printNotes(lines: string[]): void {
  print(process.stderr, lines);
}

export function printWarnings(warnings: string[]): void {
  printNotes(warnings.map((warning) => `${paint('yellow', 'warning')}: ${warning}`));
}

export function printJson(value: unknown, indentation = 2): void {
  // Escapes DEL and the C1 control characters, which JSON.stringify leaves as they are and a terminal may act on.
  const json = JSON.stringify(value, null, indentation).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
  process.stdout.write(`${json}\n`);
}

/** When a reader such as `head` closes the pipe, the command must not crash, or a cleanup would stop halfway. */
export function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
}

export function indent(text: string): string[] {
  return text.split(/\r?\n/).map((line) => `  ${line}`);
}

/** Indents every line but the first, so that the next item in a list is easy to find. */
export function hanging(text: string): string {
  return text.replaceAll('\n', '\n  ');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
