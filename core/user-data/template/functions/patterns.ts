// Terraform's `regex`, `regexall` and `replace`. Each estimates its cost for `countWork`, which stops a template that
// would take too long.
import { MatcherInput, RE2JS, RE2JSException } from 're2js';
import { fail, unsupported } from '../failure.ts';
import { checkSize, countWork, TextBuilder } from '../limits.ts';
import { STRING } from '../values/types.ts';
import { normalize } from '../values/unicode.ts';
import { list, Null, object, sizeOf, tuple, typeOf, type Value } from '../values/value.ts';
import { define, type Library, textArgument } from './define.ts';
import { replaceText } from './strings.ts';

interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, then each group, or null where a group took no part. */
  readonly groups: readonly (string | null)[];
}

const MAX_PATTERN_LENGTH = 10_000;
const INSTRUCTIONS_PER_STEP = 16;
const SKIPS_PER_STEP = 1000;
/** In a replacement: `$$`, `$name` or `${name}`, where the name may be a group's number. */
const REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

export const patternFunctions: Library = {
  regex: define([textArgument, textArgument], (source, string) => {
    const pattern = compile(source);
    const toValue = resultMaker(pattern);
    const [match] = findMatches(pattern, string);
    return match ? toValue(match.groups) : fail('The pattern does not match. Use regexall or can to test for a match.');
  }),
  regexall: define([textArgument, textArgument], (source, string) => {
    const pattern = compile(source);
    const toValue = resultMaker(pattern);
    let size = 0;
    const results = Array.from(findMatches(pattern, string), ({ groups }) => {
      const result = toValue(groups);
      size += sizeOf(result);
      checkSize(size);
      return result;
    });
    return list(typeOf(toValue([])), results);
  }),
  replace: define([textArgument, textArgument, textArgument], (string, search, replacement) =>
    /^\/.*\/$/s.test(search)
      ? replaceMatches(string, compile(search.slice(1, -1)), replacement)
      : replaceText(string, search, replacement),
  ),
};

let lastCompiled: RE2JS | undefined;

/** RE2JS is a port of the engine that Terraform uses, which never backtracks. */
function compile(source: string): RE2JS {
  if (lastCompiled?.pattern() === source) return lastCompiled;
  if (source.length > MAX_PATTERN_LENGTH) unsupported('Patterns of more than 10,000 characters are not supported.');
  // To ignore case in a Unicode range, the engine visits each of its characters.
  const foldsUnicode = /\(\?[a-zA-Z]*i/.test(source) && /\\[pPx]|\P{ASCII}/u.test(source);
  countWork(source.length * (foldsUnicode ? 1000 : 30));
  try {
    lastCompiled = RE2JS.compile(source);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    if (error.message.includes('duplicate')) unsupported('Two groups with one name are not supported.');
    fail('The pattern is not valid RE2 syntax, which has no lookaround and no backreferences.');
  }
  countWork(lastCompiled.programSize() * 3);
  return lastCompiled;
}

/**
 * One search is linear, but may read to the end of the text before it settles on an early match, as `a*b|a` does.
 * Finding all matches is then quadratic. The engine does not say how far it read, so the text counts that itself.
 */
class CountingText extends String {
  /** Characters that went through the pattern, and ones that a search for a literal passed over. */
  reads = 0;
  skips = 0;

  override charCodeAt(index: number): number {
    this.reads++;
    return super.charCodeAt(index);
  }

  override indexOf(search: string, from = 0): number {
    const found = super.indexOf(search, from);
    this.skips += (found < 0 ? this.length : found) - from;
    return found;
  }
}

/** Like Go, skips an empty match that touches the match before it. */
function* findMatches(pattern: RE2JS, string: string): Generator<Match> {
  const subject = new CountingText(string);
  const matcher = pattern.matcher(MatcherInput.utf16(subject));
  const stepsPerCharacter = pattern.programSize() / INSTRUCTIONS_PER_STEP;
  countWork(50 + stepsPerCharacter * string.length);
  let previousEnd = -1;
  while (matcher.find()) {
    countWork(5 + pattern.groupCount() + stepsPerCharacter * subject.reads);
    countWork(subject.skips / SKIPS_PER_STEP);
    subject.reads = subject.skips = 0;
    const [start, end] = [matcher.start(), matcher.end()];
    if (end > previousEnd) {
      yield {
        start,
        end,
        groups: Array.from({ length: pattern.groupCount() + 1 }, (_, index) => matcher.group(index)),
      };
    }
    previousEnd = end;
  }
}

/** A match is a string without groups, a tuple with unnamed ones, and an object with named ones. */
function resultMaker(pattern: RE2JS): (groups: Match['groups']) => Value {
  const names = Object.entries(pattern.namedGroups());
  const length = pattern.groupCount();
  if (names.length > 0 && names.length < length) fail('A pattern cannot mix named and unnamed groups.');
  return (groups) => {
    const group = (index: number): Value => {
      const found = groups[index];
      return typeof found === 'string' ? normalize(found) : new Null(STRING);
    };
    if (names.length > 0) return object(names.map(([name, index]) => [name, group(index)]));
    return length > 0 ? tuple(Array.from({ length }, (_, index) => group(index + 1))) : group(0);
  };
}

/** A reference takes as many letters and digits as it can, so `$1x` is the group named "1x", which is empty. */
function replaceMatches(string: string, pattern: RE2JS, replacement: string): string {
  const names = new Map(Object.entries(pattern.namedGroups()));
  const output = new TextBuilder();
  let copied = 0;
  for (const { start, end, groups } of findMatches(pattern, string)) {
    countWork(replacement.length);
    output.add(string.slice(copied, start));
    let expanded = 0;
    for (const { 0: reference, 1: bare, 2: braced, index } of replacement.matchAll(REFERENCE)) {
      const name = bare ?? braced;
      output.add(replacement.slice(expanded, index));
      output.add(name ? (groups[/^(0|[1-9]\d*)$/.test(name) ? Number(name) : (names.get(name) ?? -1)] ?? '') : '$');
      expanded = index + reference.length;
    }
    output.add(replacement.slice(expanded));
    copied = end;
  }
  output.add(string.slice(copied));
  return output.text;
}
