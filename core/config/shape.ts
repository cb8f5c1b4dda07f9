// Checks the fleet file against its schema, and turns zod's issues into messages for the person who wrote the file.
import * as z from 'zod';
import { isMapping, type Mistake, type Path, valueAt } from './mistake.ts';
import { type FleetFile, fleetFileSchema } from './schema.ts';
import { EXPECTS_DURATION } from './values.ts';
import { quoted, suggest } from './wording.ts';

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Record<string, string> = {
  object: 'a mapping of keys to values',
  record: 'a mapping of names to values',
  array: 'a list, such as [a, b]',
  boolean: 'true or false',
};

/**
 * The message for an issue whose schema gives none. It completes the sentence "… must be". For unknown keys it is
 * instead the list of known keys, from which `explain` picks a suggestion.
 */
function expectation(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join() : '';
    case 'invalid_type':
      return TYPE_NAMES[issue.expected] ?? issue.expected;
    case 'invalid_value':
      return issue.values.join(' or ');
    case 'too_small':
      return 'a list with at least one item';
    default:
      return 'text, a finite number, true, false, a list or a mapping';
  }
}

function describeValue(value: unknown, path: Path): string {
  if (Array.isArray(value)) return value.length > 0 ? 'a list' : 'an empty list';
  if (isMapping(value)) return Object.keys(value).length > 0 ? 'a mapping' : 'an empty mapping';
  // An invalid value under `secret` may be the secret itself, pasted in place of its name, so it is never quoted.
  if (path.at(-1) === 'secret') return 'something else';
  return typeof value === 'string' ? quoted(value) : String(value);
}

/**
 * Whether a branch of a union failed only because the value has another type, so that the user cannot have meant it.
 */
function isOtherKind([issue]: Issue[]): boolean {
  if (!issue || issue.path.length > 0) return false;
  if (issue.code === 'invalid_union') return issue.errors.every(isOtherKind);
  return issue.code === 'invalid_type' || issue.code === 'invalid_value';
}

function quotingHint(issue: Issue, given: unknown): string {
  if (issue.code !== 'invalid_type' || typeof given === 'object') return '';
  if (issue.expected !== 'string')
    return /^(?:\d+|true|false)$/.test(String(given)) && typeof given === 'string' ? ' Remove the quotes.' : '';
  return issue.message === EXPECTS_DURATION ? ' Add the unit.' : ' Put it in quotes.';
}

function explain(issue: Issue, parent: Path, root: unknown): Mistake[] {
  const path = [...parent, ...(issue.path as Path)];
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(',');
    return issue.keys.map((key) => ({ path: [...path, key], message: `is not a known key. ${suggest(key, known)}` }));
  }
  if (issue.code === 'invalid_key') return [{ path, message: `is a bad name. Use ${issue.issues[0]?.message}.` }];
  // Of a union's branches, explain the one that has the value's type, since that is the one that the user meant.
  const meant = issue.code === 'invalid_union' ? issue.errors.find((branch) => !isOtherKind(branch)) : undefined;
  if (meant) return meant.flatMap((inner) => explain(inner, path, root));

  const given = valueAt(root, path);
  if (given === undefined) return [{ path, message: `is missing. Add it: ${issue.message}.` }];
  if (given === null) return [{ path, message: `is empty. It must be ${issue.message}.` }];
  if (issue.code === 'invalid_value' && issue.values.length > 1) {
    return [
      { path, message: `cannot be ${describeValue(given, path)}. ${suggest(String(given), issue.values.map(String))}` },
    ];
  }
  return [
    { path, message: `must be ${issue.message}, but is ${describeValue(given, path)}.${quotingHint(issue, given)}` },
  ];
}

/**
 * A copy of the file without its invalid values. A list with an invalid item is removed whole, because removing one
 * item would shift the indexes that later messages report.
 */
function withoutMistakes(root: unknown, mistakes: Mistake[]): unknown {
  const copy: unknown = JSON.parse(JSON.stringify(root ?? null));
  for (const { path } of mistakes) {
    const present = valueAt(root, path) === undefined ? path.slice(0, -1) : path;
    const last = present.findLastIndex((key) => typeof key === 'string');
    const parent = valueAt(copy, present.slice(0, last));
    if (last >= 0 && isMapping(parent)) delete parent[String(present[last])];
  }
  return copy;
}

export interface Shape {
  mistakes: Mistake[];
  /** The file without its invalid values, so that the later checks can still report on the rest. */
  file?: FleetFile;
}

/**
 * Removing an invalid value can make its parent invalid, which the next round then removes. The schema nests no deeper
 * than this, so more rounds cannot help.
 */
const MAX_ROUNDS = 6;

/** Returns the schema's complaints about the file as it was written, and what remains of the file without them. */
export function checkShape(value: unknown): Shape {
  let mistakes: Mistake[] | undefined;
  let rest = value;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const result = fleetFileSchema.safeParse(rest, { error: expectation });
    if (result.success) return { mistakes: mistakes ?? [], file: result.data };
    const found = result.error.issues.flatMap((issue) => explain(issue, [], rest));
    mistakes ??= found;
    rest = withoutMistakes(rest, found);
  }
  return { mistakes: mistakes ?? [] };
}
