// Splits multipart user data as Python's email package does for cloud-init, and keeps each part's line numbers.
import { textOf } from '../content.ts';
import { type SourceText, sourceOn } from './boot.ts';

/** A MIME message, or one of its parts. */
export interface Entity {
  /** Lower case, without parameters. */
  type: string;
  boundary?: string;
  /** How a cloud-config part joins those before it. */
  mergeType?: string;
  body: SourceText;
}

function slice(source: SourceText, lines: string[], start: number, end?: number): SourceText {
  return { text: lines.slice(start, end).join('\n'), lineOf: (index) => source.lineOf(start + index) };
}

/** The headers end at a blank line, or at the first line that cannot be one. */
export function readEntity(source: SourceText): Entity {
  const lines = source.text.split('\n');
  const end = lines.findIndex(
    (line, index) => !(/^(?:[!-9;-~]+:|From )/.test(line) || (index > 0 && /^[ \t]/.test(line))),
  );
  const count = end < 0 ? lines.length : end;
  const headers = lines
    .slice(0, count)
    .join('\n')
    .replace(/\r?\n[ \t]/g, ' ');
  const contentType = /^content-type:(.*)/im.exec(headers)?.[1] ?? 'text/plain';
  const boundary = /boundary *= *(?:"([^"]*)"|([^\s;]+))/i.exec(contentType);

  let body = slice(source, lines, lines[count]?.trim() === '' ? count + 1 : count);
  if (/^content-transfer-encoding: *base64/im.test(headers)) {
    // Decoded lines have no place in the user data, so all get the number of the body's first line.
    body = sourceOn(textOf(Buffer.from(body.text, 'base64')), body.lineOf(0));
  } else if (/^content-transfer-encoding: *quoted-printable/im.test(headers)) {
    const text = body.text.replace(/=(?:\r?\n|([\dA-F]{2}))/g, (_, hex = '') =>
      Buffer.from(hex, 'hex').toString('latin1'),
    );
    body = { ...body, text };
  }
  return {
    type: contentType.replace(/;.*/, '').trim().toLowerCase(),
    boundary: boundary?.[1] ?? boundary?.[2],
    mergeType: /^(?:x-)?merge-type:(.*)/im.exec(headers)?.[1]?.trim(),
    body,
  };
}

export function partsOf({ body, boundary }: Entity): SourceText[] {
  const lines = body.text.split('\n');
  const parts: SourceText[] = [];
  let start: number | undefined;
  for (const [index, line] of lines.entries()) {
    const isLast = line.trimEnd() === `--${boundary}--`;
    if (!isLast && line.trimEnd() !== `--${boundary}`) continue;
    if (start !== undefined) parts.push(slice(body, lines, start, index));
    if (isLast) return parts;
    start = index + 1;
  }
  return start === undefined ? parts : [...parts, slice(body, lines, start)];
}
