// https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_elements_condition_operators.html
import { NotModelled } from '../service.ts';
import { listOf, matchesArn, matchesPattern, type OneOrMore, withoutVariables } from './patterns.ts';

/** A statement's Condition block: for each operator, the allowed values of each condition key. */
export type Condition = Record<string, Record<string, OneOrMore<string | number | boolean>>>;

type Comparison = (wanted: string, given: string) => boolean;

const equalIgnoringCase: Comparison = (wanted, given) => wanted.toLowerCase() === given.toLowerCase();

const COMPARISONS = new Map<string, Comparison>([
  ['StringEquals', (wanted, given) => wanted === given],
  ['StringEqualsIgnoreCase', equalIgnoringCase],
  ['StringLike', matchesPattern],
  // AWS documents these two as identical.
  ['ArnEquals', matchesArn],
  ['ArnLike', matchesArn],
  ['Bool', equalIgnoringCase],
  ['NumericEquals', (wanted, given) => Number(given) === Number(wanted)],
  ['NumericLessThan', (wanted, given) => Number(given) < Number(wanted)],
  ['NumericLessThanEquals', (wanted, given) => Number(given) <= Number(wanted)],
  ['NumericGreaterThan', (wanted, given) => Number(given) > Number(wanted)],
  ['NumericGreaterThanEquals', (wanted, given) => Number(given) >= Number(wanted)],
]);

const OPERATOR = /^(?:(ForAllValues|ForAnyValue):)?(String|Arn|Numeric|Bool)(Not(?=Equals|Like))?(\w*?)(IfExists)?$/;

/** Every operator and every key must hold. The names of keys ignore letter case. */
export function meetsCondition(condition: Condition, context: Record<string, string | string[]>): boolean {
  return Object.entries(condition).every(([operator, keys]) =>
    Object.entries(keys).every(([key, wanted]) => {
      const [, given = []] = Object.entries(context).find(([name]) => equalIgnoringCase(name, key)) ?? [];
      const values = listOf(wanted).map((value) => withoutVariables(String(value)));
      return holds(operator, values, listOf(given));
    }),
  );
}

function holds(operator: string, wanted: readonly string[], given: readonly string[]): boolean {
  const absent = given.length === 0;
  if (operator === 'Null') return wanted.includes(String(absent));
  const [, quantifier, type, negated, relation, ifExists] = OPERATOR.exec(operator) ?? [];
  const compare = COMPARISONS.get(`${type}${relation}`);
  if (!compare) throw new NotModelled(`The simulator does not model the condition operator ${operator}.`);
  if (absent && ifExists) return true;
  const passes = (value: string): boolean => wanted.some((each) => compare(each, value)) !== Boolean(negated);
  // Like ForAllValues, a plain negated operator holds for a key that is absent.
  const needsAll = quantifier ? quantifier === 'ForAllValues' : negated;
  return needsAll ? given.every(passes) : given.some(passes);
}
