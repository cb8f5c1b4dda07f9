// Works out the values of a shell script's words, as far as they can be known without running it. UNKNOWN_TEXT stands
// for the rest, such as a command's output.
import type { Assignment, HereDoc, Word, WordPart } from 'unbash';
import { UNKNOWN_TEXT } from './boot.ts';

export type Variables = Map<string, string>;

/** Keeps a variable that doubles itself from growing without end. */
const MAX_VALUE_LENGTH = 1024;

function partValue(part: WordPart, variables: Variables): string {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return part.value;
    case 'DoubleQuoted':
    case 'LocaleString':
      return joinParts(part.parts, variables);
    case 'Glob':
      return part.parts ? `[${joinParts(part.parts, variables)}]` : part.text;
    case 'BraceExpansion':
      return part.text.includes('$') ? UNKNOWN_TEXT : part.text.slice(1, -1).replaceAll(',', ' ');
    case 'SimpleExpansion':
      return variables.get(part.text.slice(1)) ?? UNKNOWN_TEXT;
    case 'ParameterExpansion':
      return (part.text === `\${${part.parameter}}` ? variables.get(part.parameter) : undefined) ?? UNKNOWN_TEXT;
    default:
      return UNKNOWN_TEXT;
  }
}

function joinParts(parts: readonly WordPart[], variables: Variables): string {
  return parts.map((part) => partValue(part, variables)).join('');
}

export function wordValue(word: Word | Assignment, variables: Variables): string {
  if (word.type === 'Assignment') return `${word.name}=${assignedValue(word, variables)}`;
  return word.parts ? joinParts(word.parts, variables) : word.value;
}

export function assignedValue({ value, append }: Assignment, variables: Variables): string {
  const text = value.type === 'Word' && !append ? wordValue(value, variables) : UNKNOWN_TEXT;
  return text.length > MAX_VALUE_LENGTH ? UNKNOWN_TEXT : text;
}

export function hereDocValue({ body, operator }: HereDoc, variables: Variables): string {
  const text = body.parts ? joinParts(body.parts, variables) : body.text;
  return operator === '<<-' ? text.replace(/^\t+/gm, '') : text;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The arguments that are neither options nor the values of the options that `takesValue` matches. */
export function operandsOf(args: string[], takesValue?: RegExp): string[] {
  return args.filter((arg, index) => !arg.startsWith('-') && !takesValue?.test(args[index - 1] ?? ''));
}

const WRAPPERS = new Set(['sudo', 'env', 'exec', 'command', 'nohup', 'nice', 'time', 'timeout', 'setsid', 'stdbuf']);

export interface Unwrapped {
  words: string[];
  timed: boolean;
  detached: boolean;
}

/**
 * Finds the command behind wrappers such as sudo, and behind the script's own, such as a retry function. The result is
 * `timed` under `timeout`, and `detached` under `setsid --fork`.
 */
export function unwrap(words: string[], isOwnWrapper: (name: string) => boolean): Unwrapped {
  const result = { timed: false, detached: false };
  let index = 0;
  for (;;) {
    const name = baseName(words[index] ?? '');
    const next = words[index + 1] ?? '';
    // The form is `cloud-init-per FREQUENCY NAME COMMAND`.
    if (name === 'cloud-init-per') index += 3;
    else if ((WRAPPERS.has(name) && !(name === 'command' && /^-[vV]/.test(next))) || isOwnWrapper(name)) {
      result.timed ||= name === 'timeout';
      result.detached ||= name === 'setsid' && /^(?:-f|--fork)$/.test(next);
      index++;
      // Skip the wrapper's options, numbers and variables. The options -u, -g and -s take a value.
      while (/^(?:-|\d|\w+=)/.test(words[index] ?? '')) index += /^-[ugs]$/.test(words[index] ?? '') ? 2 : 1;
    } else return { ...result, words: words.slice(index) };
  }
}
