// Terraform's `yamlencode`. Terraform writes YAML with a port of libyaml, whose layout no JavaScript library
// reproduces. `countWork` adds to the count of evaluation steps, which is limited so that no template can run for ever.
import { countWork, TextBuilder } from '../limits.ts';
import { asString } from '../values/convert.ts';
import { Mapping, Null, Sequence, type Value } from '../values/value.ts';

const INDENT = 2;
const WIDTH = 80;
const MAX_SIMPLE_KEY_BYTES = 128;
const BREAK = /[\n\r\x85\u2028\u2029]/;
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const ESCAPES: Readonly<Record<string, string>> = {
  '\0': '0',
  '\x07': 'a',
  '\b': 'b',
  '\t': 't',
  '\n': 'n',
  '\v': 'v',
  '\f': 'f',
  '\r': 'r',
  '\x1b': 'e',
  '"': '"',
  '\\': '\\',
  '\x85': 'N',
  '\u2028': 'L',
  '\u2029': 'P',
};

/** Where a node goes: at the top, after `key:`, or after a `-`, `?` or `:` that starts its line. */
type Place = 'root' | 'key' | 'marker';

export function encodeYaml(value: Value): string {
  const writer = new YamlWriter();
  writer.writeNode(value, 0, 'root');
  writer.startLine(0);
  // An unquoted scalar on its own is followed by an end-of-document mark.
  const isPlain = !(typeof value === 'string' || value instanceof Sequence || value instanceof Mapping);
  return writer.output.text + (isPlain ? '...\n' : '');
}

class YamlWriter {
  readonly output = new TextBuilder();
  private column = 0;

  /** `indent` is that of the node's own lines. */
  writeNode(value: Value, indent: number, place: Place): void {
    countWork(3);
    if (value instanceof Sequence && value.items.length > 0) {
      // A list under a key is not indented.
      const dashes = place === 'key' ? indent - INDENT : indent;
      value.items.forEach((item, index) => {
        this.startEntry(dashes, index === 0 && place === 'marker');
        this.writeMarked('-', item, dashes);
      });
    } else if (value instanceof Mapping && value.entries.size > 0) {
      [...value.entries].forEach(([key, member], index) => {
        this.startEntry(indent, index === 0 && place === 'marker');
        this.writeEntry(key, member, indent);
      });
    } else {
      if (place !== 'root') this.write(' ');
      this.writeScalar(value, Math.max(indent, INDENT));
    }
  }

  startLine(indent: number): void {
    if (this.column > 0) this.output.add('\n');
    this.column = 0;
    this.write(' '.repeat(indent));
  }

  private startEntry(indent: number, sharesLine: boolean): void {
    if (sharesLine) this.write(' ');
    else this.startLine(indent);
  }

  private writeMarked(marker: string, value: Value, indent: number): void {
    this.write(marker);
    this.writeNode(value, indent + INDENT, 'marker');
  }

  private writeEntry(key: string, value: Value, indent: number): void {
    if (BREAK.test(key) || Buffer.byteLength(key) > MAX_SIMPLE_KEY_BYTES) {
      this.writeMarked('?', key, indent);
      this.startLine(indent);
      this.writeMarked(':', value, indent);
    } else {
      this.writeQuoted(key);
      this.write(':');
      this.writeNode(value, indent + INDENT, 'key');
    }
  }

  private writeScalar(value: Value, indent: number): void {
    if (value instanceof Sequence) this.write('[]');
    else if (value instanceof Mapping) this.write('{}');
    else if (value instanceof Null) this.write('null');
    else if (typeof value !== 'string') this.write(asString(value));
    else if (fitsBlock(value)) this.writeBlock(value, indent);
    else this.writeQuoted(value, indent);
  }

  /** Writes a double-quoted string. With `indent`, a line that passes WIDTH is broken at its next space. */
  private writeQuoted(text: string, indent?: number): void {
    const characters = [...text];
    countWork(characters.length);
    // This copies a quirk of Terraform's YAML writer. It means to escape each byte order mark, but tests the first
    // character of the text every time. So in text that starts with one, every character is escaped.
    const escapesAll = text.startsWith('\uFEFF');
    this.write('"');
    characters.forEach((character, index) => {
      const isInnerSpace = !escapesAll && character === ' ' && index > 0 && index < characters.length - 1;
      if (indent !== undefined && isInnerSpace && characters[index - 1] !== ' ' && this.column > WIDTH) {
        this.startLine(indent);
        if (characters[index + 1] === ' ') this.write('\\');
      } else {
        this.write(escaped(character, escapesAll));
      }
    });
    this.write('"');
  }

  /**
   * Writes a `|` block. Its header states the indent if the text hides it, and `+` or `-` for the final line breaks.
   */
  private writeBlock(text: string, indent: number): void {
    const lines = text.split(BREAK);
    const endsInBreak = lines.at(-1) === '';
    const keepsBreaks = lines.at(-2) === '' ? '+' : '';
    this.write(`|${lines[0] === '' || text.startsWith(' ') ? INDENT : ''}${endsInBreak ? keepsBreaks : '-'}\n`);
    countWork(lines.length);
    this.write(text.replace(/[^\n\u2028\u2029]+/g, (line) => ' '.repeat(indent) + line));
    if (endsInBreak) this.column = 0;
  }

  private write(text: string): void {
    this.output.add(text);
    this.column += text.length;
  }
}

function fitsBlock(text: string): boolean {
  return text.includes('\n') && !UNPRINTABLE.test(text) && !/ (?:[\n\u2028\u2029]|$)/.test(text);
}

function escaped(character: string, always: boolean): string {
  const short = ESCAPES[character];
  if (short) return `\\${short}`;
  if (!always && !UNPRINTABLE.test(character)) return character;
  if (character === '\xa0') return '\\_';
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}
