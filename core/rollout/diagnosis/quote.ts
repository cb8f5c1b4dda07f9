// Prepares output from instances and AWS for quoting in messages: it masks secrets, drops control characters and limits
// the length. The result is stored in the table, and sent to Slack and SNS.
import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from '../../user-data/secrets/index.ts';

const LINE_CHARACTERS = 300;
const EXCERPT_LINES = 60;

/** The text's lines that say something, with secrets masked. */
export function maskedLinesOf(text: string): string[] {
  return maskSecrets(stripVTControlCharacters(text))
    .split(/[\r\n]+/)
    .map((line) =>
      line
        .replace(/\p{Cc}/gu, ' ')
        .trim()
        .slice(0, LINE_CHARACTERS),
    )
    .filter((line) => /[^.\s]/.test(line));
}

/** The end of a command's, function's or task's output, which is where it says why it failed. */
export function excerpt(text: string): string {
  return maskedLinesOf(text).slice(-EXCERPT_LINES).join('\n');
}

export function quote(lines: string[]): string {
  return lines.map((line) => `\n  > ${line}`).join('');
}

/** The last lines of the text, each on a line of its own after the sentence that they support. */
export function quoteLines(text: string | undefined, count: number): string {
  return quote(maskedLinesOf(text ?? '').slice(-count));
}
