// Terraform's string functions. `define` takes a checker for each argument, and then the implementation. `countWork`
// and `checkSize` stop a template that takes too long or makes too much text.
import { posix } from 'node:path';
import { fail } from '../failure.ts';
import { checkSize, countWork, joinWithin } from '../limits.ts';
import { compareText, graphemes, isAscii, trimEnd, trimStart } from '../values/unicode.ts';
import { stringList } from '../values/value.ts';
import { define, integer, type Library, textArgument, texts, variadic } from './define.ts';

// Letters that gained another case after Unicode 15.0, which Terraform uses.
const NEWER_CASE =
  /[\u019b\u0264\u1c89\u1c8a\ua7cb-\ua7cf\ua7d2-\ua7d5\ua7da-\ua7dc\u{10d50}-\u{10d85}\u{16ea0}-\u{16ed3}]/u;
// A word starts after white space, or after ASCII other than a letter, digit or underscore.
const WORD_START = /(?<=^|[\p{White_Space}\0-/:-@[-^`{-\x7f])\p{Cased}/gu;
const GEORGIAN = /[\u10d0-\u10ff]/;
const DIGRAPHS = ['Ǆǅǆ', 'Ǉǈǉ', 'Ǌǋǌ', 'Ǳǲǳ'];

export const stringFunctions: Library = {
  upper: define([textArgument], (string) =>
    isAscii(string) ? string.toUpperCase() : mapLetters(string, /./gsu, upperLetter),
  ),
  lower: define([textArgument], (string) =>
    isAscii(string) ? string.toLowerCase() : mapLetters(string, /./gsu, lowerLetter),
  ),
  title: define([textArgument], (string) => mapLetters(string, WORD_START, titleLetter)),
  chomp: define([textArgument], (string) => trimCharacters([...string], '\r\n', false)),
  trim: define([textArgument, textArgument], (string, cut) => trimCharacters([...string], cut, true)),
  trimspace: define([textArgument], (string) => trimEnd(trimStart(string))),
  trimprefix: define([textArgument, textArgument], (string, prefix) =>
    string.slice(string.startsWith(prefix) ? prefix.length : 0),
  ),
  trimsuffix: define([textArgument, textArgument], (string, suffix) =>
    string.endsWith(suffix) ? string.slice(0, string.length - suffix.length) : string,
  ),
  startswith: define([textArgument, textArgument], (string, prefix) => string.startsWith(prefix)),
  endswith: define([textArgument, textArgument], (string, suffix) => string.endsWith(suffix)),
  strcontains: define([textArgument, textArgument], (string, part) => string.includes(part)),
  strrev: define([textArgument], (string) => graphemes(string).reverse().join('')),
  substr: define([textArgument, integer, integer], substring),
  split: define([textArgument, textArgument], (separator, string) => stringList(split(string, separator))),
  join: variadic([textArgument, texts], texts, (separator, first, rest) =>
    joinWithin([first, ...rest].flat(), separator),
  ),
  sort: define([texts], (strings) => {
    countWork(strings.length * Math.log2(strings.length + 1));
    return stringList(strings.sort(compareText));
  }),
  indent: define([integer, textArgument], indent),
  basename: define([textArgument], (path) => posix.basename(path) || (path ? '/' : '.')),
  dirname: define([textArgument], (path) =>
    posix.normalize(path.slice(0, path.lastIndexOf('/') + 1)).replace(/(?<=.)\/$/s, ''),
  ),
};

/** An empty `search` is found around every code point. */
export function replaceText(string: string, search: string, replacement: string): string {
  const pieces = split(string, search);
  return joinWithin(search ? pieces : ['', ...pieces, ''], replacement);
}

function split(string: string, separator: string): string[] {
  const pieces = separator ? string.split(separator) : [...string];
  countWork(pieces.length / 2);
  return pieces;
}

function indent(spaces: number, string: string): string {
  if (spaces < 0) fail('The number of spaces must not be negative.');
  checkSize(spaces);
  return replaceText(string, '\n', `\n${' '.repeat(spaces)}`);
}

function substring(string: string, offset: number, length: number): string {
  const rest = graphemes(string).slice(offset);
  // Terraform takes a length of 0 to mean "all the rest" when it counts from the end.
  return (length < 0 || (length === 0 && offset < 0) ? rest : rest.slice(0, length)).join('');
}

function trimCharacters(characters: readonly string[], cut: string, atBothEnds: boolean): string {
  countWork((characters.length + cut.length) / 4);
  const unwanted = new Set(cut);
  const isKept = (character: string): boolean => !unwanted.has(character);
  return characters.slice(atBothEnds ? characters.findIndex(isKept) : 0, characters.findLastIndex(isKept) + 1).join('');
}

/** Go maps one code point to one, without context: ß stays ß, and a final Σ becomes σ. */
function mapLetters(string: string, letters: RegExp, change: (letter: string) => string): string {
  countWork(string.length);
  return string.replace(letters, (letter) => (NEWER_CASE.test(letter) ? letter : change(letter)));
}

function upperLetter(letter: string): string {
  const upper = letter.toUpperCase();
  if ([...upper].length === 1) return upper;
  // Greek letters with a subscript iota have a one-letter capital, 8 or 9 code points on.
  const capitals = [8, 9].map((offset) => String.fromCharCode(letter.charCodeAt(0) + offset));
  return capitals.find((capital) => capital.toLowerCase() === letter) ?? letter;
}

function lowerLetter(letter: string): string {
  return letter === 'İ' ? 'i' : letter.toLowerCase();
}

function titleLetter(letter: string): string {
  if (GEORGIAN.test(letter)) return letter;
  return DIGRAPHS.find((forms) => forms.includes(letter))?.[1] ?? upperLetter(letter);
}
