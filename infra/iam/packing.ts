// https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_iam-quotas.html
import { InputError } from '../../core/errors.ts';
import { documentOf, type PolicyDocument, type Statement } from './statement.ts';

const INLINE_CHARACTERS = 10_240;
const MANAGED_CHARACTERS = 6_144;
const MANAGED_POLICIES = 10;
/** Small pieces leave little unused room in each policy. */
const PIECE_CHARACTERS = 1_900;

export interface PackedPolicies {
  inline: PolicyDocument;
  managed: PolicyDocument[];
}

type Measure = (value: unknown) => number;

/** Spreads a role's statements over as few policies as IAM's size limits allow. `measure` gives a deployed length. */
export function pack(role: string, statements: Statement[], measure: Measure): PackedPolicies {
  const whole = documentOf(statements);
  if (measure(whole) <= INLINE_CHARACTERS) return { inline: whole, managed: [] };

  const inline = documentOf([]);
  const policies = [{ document: inline, room: INLINE_CHARACTERS - measure(inline) }];
  for (const piece of statements.flatMap((statement) => split(statement, measure))) {
    const size = measure(piece) + ','.length;
    let policy = policies.find(({ room }) => room >= size);
    if (!policy) {
      policy = { document: documentOf([]), room: MANAGED_CHARACTERS - measure(documentOf([])) };
      policies.push(policy);
    }
    policy.document.Statement.push(piece);
    policy.room -= size;
    if (policy.room < 0 || policies.length > 1 + MANAGED_POLICIES) throw tooLarge(role);
  }
  return { inline, managed: policies.slice(1).map(({ document }) => document) };
}

function tooLarge(role: string): InputError {
  return new InputError(
    `The fleet file names more groups, clusters, roles and parameters than IAM lets the ${role} role hold ` +
      `(one inline and ${MANAGED_POLICIES} managed policies). Select several groups with one set of tags, ` +
      'share instance roles between fleets, or give roles by ARN, which takes half the room of a name.',
  );
}

/** A list of resources or condition values means "any of these", so two statements with half each mean the same. */
function split(statement: Statement, measure: Measure): Statement[] {
  if (measure(statement) <= PIECE_CHARACTERS) return [statement];
  const { values, replace } = listsOf(statement).reduce((a, b) => (b.values.length > a.values.length ? b : a));
  const count = Math.ceil(measure(values) / PIECE_CHARACTERS);
  const length = Math.ceil(values.length / count);
  if (length === values.length) return [statement];
  return Array.from({ length: Math.ceil(values.length / length) }, (_, index) =>
    replace(values.slice(index * length, (index + 1) * length)),
  );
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
