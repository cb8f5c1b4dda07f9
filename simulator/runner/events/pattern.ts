// https://docs.aws.amazon.com/eventbridge/latest/userguide/eb-event-patterns.html
import { NotModelled } from '../../aws/service.ts';

export type Pattern = { [field: string]: Pattern | unknown[] };

/** Every field of the pattern must match; a list offers alternatives, and so does a list in the event. */
export function matches(pattern: Pattern, event: unknown): boolean {
  if (Array.isArray(event)) return event.some((item) => matches(pattern, item));
  return Object.entries(pattern).every(([field, expected]) => {
    if (field === '$or') return (expected as Pattern[]).some((option) => matches(option, event));
    const value = isObject(event) ? event[field] : undefined;
    if (!Array.isArray(expected)) return matches(expected, value);
    return expected.some((rule) => [value].flat().some((item) => satisfies(rule, item)));
  });
}

function satisfies(rule: unknown, value: unknown): boolean {
  if (!isObject(rule)) return rule === value;
  const [operator, operand] = Object.entries(rule)[0] ?? [];
  if (operator === 'exists') return operand === (value !== undefined && !isObject(value));
  if (operator === 'anything-but') {
    return value !== undefined && ![operand].flat().some((other) => satisfies(other, value));
  }
  if (typeof operand === 'string' && operator === 'prefix')
    return typeof value === 'string' && value.startsWith(operand);
  if (typeof operand === 'string' && operator === 'suffix') return typeof value === 'string' && value.endsWith(operand);
  throw new NotModelled(`The simulator does not know the event pattern ${JSON.stringify(rule)}.`);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}
