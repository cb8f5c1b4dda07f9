import { styleText } from 'node:util';

export function printLines(lines: string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

export function printJson(value: unknown): void {
  printLines([JSON.stringify(value, null, 2)]);
}

/** Progress, warnings and errors go to standard error, so that results can be piped. */
export function printNotes(lines: string[]): void {
  process.stderr.write(lines.map((line) => `${line}\n`).join(''));
}

export type Colour = 'green' | 'red' | 'yellow' | 'bold' | 'dim';

export function paint(colour: Colour, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(colour, text, { validateStream: false }) : text;
}

export function indent(text: string, by = '  '): string[] {
  return text.split('\n').map((line) => by + line);
}

/** Names, reasons and output come from other people, and must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}
