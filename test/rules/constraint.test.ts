import { expect, it } from 'vitest';
import { attributesNamedIn, rulesOut } from '../../core/model/constraint.ts';

const FACTS = { 'attribute:type': 'm5.large', 'attribute:ami': 'ami-2', 'attribute:gpu': null };
const YES = 'attribute:ami == ami-2';
const NO = 'attribute:ami == ami-1';
const MAYBE = 'attribute:zone == a';

it.each([
  NO,
  'attribute:ami==ami-1',
  "attribute:ami equals 'ami-1'",
  'attribute:ami != ami-2',
  'attribute:ami not_equals "ami-2"',
  'attribute:ami in [ami-0,ami-1]',
  "attribute:ami !in ('ami-1', 'ami-2')",
  'attribute:ami not_in [ami-2]',
  'attribute:type =~ m5',
  'attribute:type matches c5.*',
  '(attribute:type !~ (c5|m5)\\.[a-z]+)',
  "attribute:type not_matches 'm5.*'",
  'attribute:gpu exists',
  'attribute:gpu == yes',
  'attribute:ami !exists',
  'attribute:ami not_exists',
  `${MAYBE} and ${NO}`,
  `${YES} && ${NO}`,
  `${NO} OR ${NO}`,
  `not(${YES})`,
  `!(${MAYBE} || ${YES})`,
  `(${YES} or ${NO}) and ${NO}`,
  `attribute:type > 1 and attribute:type <= 2 and attribute:type < 3 and attribute:type >= 0 and ${NO}`,
])('the placement constraint %s rules the host out', (expression) =>
  expect(rulesOut(expression, (subject) => FACTS[subject])).toBe(true),
);

it.each([
  YES,
  MAYBE,
  `not(${MAYBE})`,
  `not(${NO})`,
  `${NO} or ${MAYBE}`,
  `${YES} and ${MAYBE}`,
  `${YES} or ${NO} and ${NO}`,
  'attribute:ami in [ami-1, ami-2]',
  'attribute:type =~ m5.*',
  'attribute:type exists',
  'attribute:gpu != yes',
  'attribute:gpu !exists',
  'attribute:type >= z',
  'not(attribute:type >= z)',
  'attribute:type =~ (?<=c)5.*',
  '',
  `${NO} ${NO}`,
  `(${NO}`,
  'attribute:ami in ami-1]',
  'attribute:ami in [ami-1',
  'attribute:ami = ami-1',
  'attribute:ami constructor ami-1',
  'attribute:ami =~',
])('the placement constraint "%s" does not rule the host out', (expression) =>
  expect(rulesOut(expression, (subject) => FACTS[subject])).toBe(false),
);

it('names the attributes of an expression', () => {
  expect(attributesNamedIn('attribute:a.b-c==1 or not(attribute:d exists)')).toEqual(['a.b-c', 'd']);
  expect(attributesNamedIn('task:group == x')).toEqual([]);
});
