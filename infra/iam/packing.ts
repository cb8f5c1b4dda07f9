// IAM's limits on the policies of one role: https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_iam-quotas.html
import { InputError } from '../../core/model/errors.ts';
import { documentOf, type PolicyDocument, type Statement } from './statement.ts';

const INLINE_CHARACTERS = 10_240;
const MANAGED_CHARACTERS = 6_144;
const MANAGED_POLICIES = 10;

export interface PackedPolicies {
  inline: PolicyDocument;
  managed: PolicyDocument[];
}

type Measure = (value: unknown) => number;

/**
 * Spreads a role's statements over as few policies as IAM's size limits allow. `measure` returns a value's length in
 * characters once deployed.
 */
export function pack(role: string, statements: Statement[], measure: Measure): PackedPolicies {
  const waiting = [...statements];
  const fill = (limit: number): PolicyDocument => {
    const document = documentOf([]);
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const { taken, left } = splitStatement(next, limit - measure(document) - ','.length, measure);
      if (taken) document.Statement.push(taken);
      if (left) {
        waiting.unshift(left);
        break;
      }
    }
    return document;
  };

  const inline = fill(INLINE_CHARACTERS);
  const managed: PolicyDocument[] = [];
  while (waiting.length > 0) {
    if (managed.length === MANAGED_POLICIES) throw tooLarge(role);
    managed.push(fill(MANAGED_CHARACTERS));
  }
  return { inline, managed };
}

function tooLarge(role: string): InputError {
  return new InputError(
    `The fleet file names more groups, clusters, roles and parameters than IAM lets the ${role} role hold ` +
      `(one inline and ${MANAGED_POLICIES} managed policies). Select several groups with one set of tags, ` +
      'share instance roles between fleets, or give roles by ARN, which takes half the room of a name.',
  );
}

/**
 * Splits a statement so that `taken` fits in `room` characters. A list of resources or condition values means "any of
 * these", so dividing the longest list between two statements grants the same.
 */
function splitStatement(statement: Statement, room: number, measure: Measure): { taken?: Statement; left?: Statement } {
  if (measure(statement) <= room) return { taken: statement };
  const { values, replace } = listsOf(statement).reduce((a, b) => (b.values.length > a.values.length ? b : a));
  let size = measure(replace([])) - ','.length;
  const count = values.findIndex((value) => {
    size += measure(value) + ','.length;
    return size > room;
  });
  if (count <= 0) return { left: statement };
  return { taken: replace(values.slice(0, count)), left: replace(values.slice(count)) };
}

interface List {
  values: string[];
  replace(values: string[]): Statement;
}

function listsOf(statement: Statement): List[] {
  const conditions = Object.entries(statement.Condition ?? {}).flatMap(([operator, tests]) =>
    Object.entries(tests).map(
      ([key, value]): List => ({
        values: [value].flat(),
        replace: (values) => ({
          ...statement,
          Condition: { ...statement.Condition, [operator]: { ...tests, [key]: values } },
        }),
      }),
    ),
  );
  return [{ values: statement.Resource, replace: (Resource) => ({ ...statement, Resource }) }, ...conditions];
}
