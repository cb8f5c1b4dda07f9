import type { z } from 'zod';
import { isMapping } from './fields.ts';
import { crossCheck } from './references.ts';
import { type World, type WorldProblem, worldSchema } from './schema.ts';

const MOST_DEPTH = 100;
const PROBLEMS_SHOWN = 20;

const KINDS: Record<string, string> = {
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

/** A world that the user must correct. Each line of the message holds a place and its fix. */
export class WorldError extends Error {
  override readonly name = 'WorldError';
}

/** `placeOf` turns the path of a wrong value into `file:line`. */
export function parseWorld(value: unknown, placeOf: (path: WorldProblem['path']) => string = () => 'world'): World {
  const refuse = (problems: readonly WorldProblem[]): WorldError => {
    const lines = problems
      .slice(0, PROBLEMS_SHOWN)
      .map(({ path, message }) => `${placeOf(path)}: ${nameOf(path)} ${message}`);
    if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
    return new WorldError(lines.join('\n'));
  };
  if (nestsDeeperThan(value, MOST_DEPTH))
    throw refuse([{ path: [], message: `nests deeper than ${MOST_DEPTH} levels; flatten it` }]);
  // A key with nothing under it is how YAML looks once its last item is commented out.
  const given = isMapping(value)
    ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null))
    : value;
  const { data: world, error } = worldSchema.safeParse(given, { error: explain });
  if (!world) throw refuse(error.issues);
  const problems = crossCheck(world);
  if (problems.length > 0) throw refuse(problems);
  return { ...world, events: world.events.toSorted((a, b) => a.at - b.at) };
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type': {
      const kind = KINDS[issue.expected] ?? issue.expected;
      return issue.input === undefined ? `is missing; give ${kind}` : `must be ${kind}`;
    }
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'invalid_union':
      return `must be one of ${(issue.options as unknown[] | undefined)?.join(', ')}`;
    case 'too_small':
      return `must be at least ${issue.minimum}`;
    case 'too_big':
      return `must be at most ${issue.maximum}`;
    default:
      return undefined;
  }
}

function nameOf(path: WorldProblem['path']): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').slice(1) || 'the world';
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((each) => nestsDeeperThan(each, levels - 1));
}
