// Finds values whose name says that they are secret: NAME=value, "name": "value", --name value, an HTTP header, a URL's
// query or an XML element.
import { secrecyOf } from './names.ts';

/**
 * `at` is the offset of the name, and `start` and `end` enclose its value. All are masked, but the user data lint
 * reports only a likely secret.
 */
export interface Named {
  at: number;
  start: number;
  end: number;
  isLikely: boolean;
}

const QUOTE = String.raw`\\{0,7}["']`;
/** What can stand between a name and its value. */
const SEPARATOR = new RegExp(
  [
    // {"name": "DB_PASSWORD", "value": …} and ParameterKey=DbPassword,ParameterValue=…
    String.raw`(?<pair>(?:${QUOTE})?,?\s{0,40}(?:${QUOTE}Type${QUOTE}: ?\S{1,30}\s{0,40})?(?:${QUOTE}|--)?(?:Parameter)?value(?:${QUOTE})?[:= ] ?)`,
    String.raw`(?:${QUOTE})?\]?[ \t]{0,20}(?:(?<equals>=>|:?=(?!=))|(?<colon>:(?!:)))[ \t]{0,20}(?:[|>][-+]?\r?\n[ \t]{1,40}|\[ ?(?=${QUOTE}))?`,
    '(?<element>>)',
    // In a list of arguments, as Python prints one, a comma follows the flag.
    String.raw`(?<space>(?:${QUOTE},)?[ \t]{1,20}(?:\\\r?\n[ \t]{0,40})?)`,
  ].join('|'),
  'iy',
);
const OPENING_QUOTE = /\$?(\\{0,7}["'])/y;
/** An unquoted value. It ends at a space, or at the next setting of a query, connection string or list of options. */
const UNQUOTED_VALUE = /(?:\\ |(?![,;&][\w -]{1,40}=|\\?["'][,}\]]|\\n)\S)+/y;
const ELEMENT_TEXT = /[^<\r\n]*/y;
const SCHEME = /(?:Bearer|Basic|token) +/iy;
const REST_OF_LINE = /[^\r\n]*/y;

/** A value that starts like this is an expression, or says where the secret is kept, and is not the secret itself. */
const REFERENCE = /^(?:\\*\$[{(]|`|\{\{|\.\.?\/|\/(?:etc|run|var|opt|home|root|tmp|usr)\/|arn:|https?:|file:|ssm:)/i;
/** A placeholder such as `<password>`, or a setting such as `true`. */
const NOT_A_VALUE =
  /^(?:\*+|<[^>]*>|%\w+%|%s|[{}[\]|>,;]*|true|false|yes|no|none|null|required|optional|enabled|disabled|all)[),;.]?$/i;
const VARIABLE = /^\\*\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|env:\w+|\d)$/;
/** Words that continue an error message, as in "could not read the token: permission denied". */
const ERROR_WORDS =
  /^(?:the|is|must|error|failed|unable|cannot|can't|could|no|not|permission|access|connection|invalid|unbound|command|authentication|operation|request|timeout|timed|context|expired|missing|denied|unauthorized|forbidden)(?:$|[:,]?\s)/i;
const ERROR_CODE = /^[\w.]*(?:Exception|Error|Denied|NotFound)\b/;
/** Values that are probably no secret: a PowerShell command, a secret's path, a YAML tag, an option or a phrase. */
const UNLIKELY =
  /^\\*["']?[!/~$%<{[(-]|\$[{(]|^[\w.]+[([]|^[A-Z][A-Za-z]+-[A-Z][A-Za-z]+(?:$| )|^[a-z-]+(?:\/[a-z0-9_.-]+)+$|^[a-z]+ [a-z /-]+$|\\s|\[\^/;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

const endOf = (pattern: RegExp, text: string, start: number): number =>
  start + (matchAt(pattern, text, start)?.[0].length ?? 0);

/** Finds the end of a quoted value. If the quote is never closed, as on a line that was cut, it ends with the line. */
function endOfQuoted(text: string, start: number, quote: string): number {
  let end = text.indexOf(quote, start);
  // The shell writes a quote within quotes as '\''.
  while (end >= 0 && (text[end - 1] === '\\' || text.startsWith("'\\''", end)))
    end = text.indexOf(quote, end + (text.startsWith("'\\''", end) ? 4 : 1));
  const isClosed = end >= 0 && (!text.slice(start, end).includes('\n') || /^\s?$/.test(text[end + quote.length] ?? ''));
  return isClosed ? end : endOf(REST_OF_LINE, text, start);
}

/**
 * `text` starts with a name. Returns where that name's value is, if it has one. `before` is the line up to the name.
 */
function valueAfter(
  text: string,
  name: string,
  before: string,
): { start: number; end: number; quote?: string } | undefined {
  const separator = matchAt(SEPARATOR, text, name.length);
  if (!separator) return undefined;
  const { colon, element, space } = separator.groups ?? {};
  let start = name.length + separator[0].length;
  if (element) return before.endsWith('<') ? { start, end: endOf(ELEMENT_TEXT, text, start) } : undefined;
  if (/authorization$/i.test(name)) start = endOf(SCHEME, text, start);
  const opening = matchAt(OPENING_QUOTE, text, start);
  const inside = start + (opening?.[0].length ?? 0);
  const rest = text.slice(inside, inside + 80);
  if (REFERENCE.test(rest)) return undefined;
  // A space introduces a value only after a flag, unless another flag follows, or in `password "…"`.
  const takesValueAfterSpace = name.startsWith('-') ? text[start] !== '-' : opening && /^password$/i.test(name);
  if (space && !takesValueAfterSpace) return undefined;
  // A name after "/" or ":" is the end of a path or an ARN, or a URL's user, so the colon after it starts no value.
  if (colon && /[/:]$/.test(before)) return undefined;
  if (opening?.[1]) return { start: inside, end: endOfQuoted(text, inside, opening[1]), quote: opening[1] };
  // The value is an object, whose own keys are checked in their turn.
  if (/^\[?\{\s*\\*["']/.test(rest)) return undefined;
  // The name is within the quotes too, as in -H 'X-Api-Key: a b'.
  const around = /["']/.test(separator[0]) ? undefined : /["']$/.exec(before)?.[0];
  const isProse = /[a-z,] $/i.test(before) && /^[A-Z]?[a-z]+:? \S/.test(rest) && /^[a-z]+$/.test(name);
  if ((colon || space) && (ERROR_WORDS.test(rest) || ERROR_CODE.test(rest) || isProse)) return undefined;
  if (around) return { start, end: endOfQuoted(text, start, around), quote: around };
  // In a YAML entry or an HTTP header, the value is the rest of the line, unless a comment follows its first word.
  const isWholeLine =
    colon && !/["']/.test(separator[0]) && /(?:^|[-<>+:])[ \t]*$/.test(before) && !/^\S+ +#/.test(rest);
  return { start, end: endOf(isWholeLine ? REST_OF_LINE : UNQUOTED_VALUE, text, start) };
}

/**
 * Only this many characters of a value are read and masked, which keeps the search linear in the length of the text.
 */
const MAX_VALUE_LENGTH = 8192;

export function* namedSecrets(text: string): Generator<Named> {
  const names = /[\w.-]+/g;
  for (let match = names.exec(text); match; match = names.exec(text)) {
    const { 0: name, index: at } = match;
    const secrecy = secrecyOf(name);
    if (!secrecy) continue;
    const before = /[^\n]*$/.exec(text.slice(Math.max(0, at - 40), at))?.[0] ?? '';
    const found = valueAfter(text.slice(at, at + MAX_VALUE_LENGTH), name, before);
    if (!found) continue;
    const [start, end] = [at + found.start, at + found.end];
    const value = text.slice(start, end);
    if (NOT_A_VALUE.test(value) || (found.quote !== "'" && VARIABLE.test(value))) continue;
    const isProse = /(?:[a-z] |# *)$/i.test(before) && text[start - 2] === ':' && /^[A-Za-z]+\.?$/.test(value);
    yield { at, start, end, isLikely: secrecy === 'likely' && !isProse && value.length >= 6 && !UNLIKELY.test(value) };
    names.lastIndex = end;
  }
}
