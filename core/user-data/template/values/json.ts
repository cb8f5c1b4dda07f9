// Converts between JSON and template values: for a template's variables, and for Terraform's `jsondecode` and
// `jsonencode`. A `Sequence` becomes an array, a `Mapping` an object, and a `BigFloat` is Terraform's
// arbitrary-precision number.
import type { Json } from '../../../model/fleet.ts';
import { fail } from '../failure.ts';
import { checkNesting, countWork, TextBuilder } from '../limits.ts';
import { BigFloat } from './number.ts';
import { numberText, parseNumber } from './number-text.ts';
import { sameType } from './types.ts';
import { normalize } from './unicode.ts';
import { Mapping, NULL, object, Sequence, tuple, typeOf, type Value } from './value.ts';

/** After any white space: a string, a number, a keyword, or else one character. It is empty at the end of the text. */
const TOKEN =
  /[ \t\r\n]*("(?:[ !#-[\]-\uffff]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|.?)/sy;

/** A JavaScript number counts as the digits that it prints as, which are those that the user wrote. */
export function fromJson(json: Json, depth = 0): Value {
  checkNesting(depth - 1);
  if (json === null) return NULL;
  if (typeof json === 'boolean') return json;
  if (typeof json === 'string') return fromJsonString(json);
  if (typeof json === 'number') {
    return parseNumber(Object.is(json, -0) ? '-0' : String(json)) ?? fail('A variable is not a finite number.');
  }
  if (Array.isArray(json)) return tuple(json.map((item) => fromJson(item, depth + 1)));
  return object(Object.entries(json).map(([key, member]) => [fromJsonString(key), fromJson(member, depth + 1)]));
}

/**
 * JSON is parsed here, because JSON.parse rounds numbers to doubles, and on Node 20 does not always give an error's
 * position. `ends` lists the tokens that may follow the value, where the empty one is the end of the text.
 */
export function decodeJson(text: string, ends: readonly string[] = ['']): Value {
  const reader = new JsonReader(text);
  const value = reader.readValue(0);
  if (!ends.some((end) => reader.accept(end))) reader.unexpected('the end of the text');
  return value;
}

export function encodeJson(value: Value): string {
  const output = new TextBuilder();
  writeJson(value, output);
  return output.text;
}

function writeJson(value: Value, output: TextBuilder): void {
  countWork(1);
  if (value instanceof Sequence || value instanceof Mapping) {
    const isObject = value instanceof Mapping;
    let separator = '';
    output.add(isObject ? '{' : '[');
    for (const [key, member] of isObject ? value.entries : value.items.entries()) {
      output.add(typeof key === 'string' ? `${separator}${quote(key)}:` : separator);
      writeJson(member, output);
      separator = ',';
    }
    output.add(isObject ? '}' : ']');
  } else if (value instanceof BigFloat) {
    output.add(value.infinite ? fail('JSON cannot hold infinity.') : numberText(value));
  } else if (typeof value === 'string') {
    output.add(quote(value));
  } else {
    output.add(typeof value === 'boolean' ? String(value) : 'null');
  }
}

/** Terraform uses Go's encoder, which also escapes the characters that could end a script element in HTML. */
function quote(text: string): string {
  return JSON.stringify(text).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function fromJsonString(text: string): string {
  return normalize(text.replace(/\p{Surrogate}/gu, '\uFFFD'));
}

class JsonReader {
  private token = '';
  private end = 0;

  constructor(private readonly text: string) {
    this.advance();
  }

  readValue(depth: number): Value {
    if (this.token === '[' || this.token === '{') checkNesting(depth, this.at);
    if (this.accept('[')) return tuple(this.readMembers(']', () => this.readValue(depth + 1)));
    if (this.accept('{')) return this.readObject(depth);
    if (this.accept('null')) return NULL;
    if (this.token === 'true' || this.token === 'false') return this.advance() === 'true';
    const number = parseNumber(this.token);
    if (!number) return this.readString('a value');
    this.advance();
    return number;
  }

  private expect(token: string, wanted: string): void {
    if (!this.accept(token)) this.unexpected(wanted);
  }

  private get at(): number {
    return this.end - this.token.length;
  }

  private readObject(depth: number): Value {
    const entries = new Map<string, Value>();
    this.readMembers('}', () => {
      const { at } = this;
      const key = this.readString('a name in double quotes');
      this.expect(':', '":"');
      const value = this.readValue(depth + 1);
      const earlier = entries.get(key) ?? value;
      if (!sameType(typeOf(earlier), typeOf(value))) fail('This name appears twice in one JSON object.', at);
      entries.set(key, value);
    });
    return object(entries);
  }

  private readMembers<T>(closer: string, read: () => T): T[] {
    const members: T[] = [];
    if (this.accept(closer)) return members;
    do members.push(read());
    while (this.accept(','));
    this.expect(closer, `"," or "${closer}"`);
    return members;
  }

  private readString(wanted: string): string {
    if (this.token.length < 2 || !this.token.startsWith('"')) this.unexpected(wanted);
    return fromJsonString(JSON.parse(this.advance()));
  }

  accept(token: string): boolean {
    if (this.token !== token) return false;
    this.advance();
    return true;
  }

  private advance(): string {
    countWork(1);
    const passed = this.token;
    TOKEN.lastIndex = this.end;
    this.token = TOKEN.exec(this.text)?.[1] ?? '';
    this.end = TOKEN.lastIndex;
    return passed;
  }

  unexpected(wanted: string): never {
    return fail(`This is not valid JSON: expected ${wanted}.`, this.at);
  }
}
