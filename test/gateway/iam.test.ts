import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allows } from '../../simulator/aws/iam/index.ts';
import { matchesPattern } from '../../simulator/aws/iam/patterns.ts';
import { NotModelled } from '../../simulator/aws/service.ts';

const GROUP = 'arn:aws:autoscaling:us-east-1:1:autoScalingGroup:uuid:autoScalingGroupName/web';
const request = { action: 'autoscaling:PutLifecycleHook', resource: GROUP };
const everything = { Effect: 'Allow', Action: '*', Resource: '*' };
const policy = (...Statement) => ({ Statement });

test('nothing is allowed by default, and a denial in any policy wins', () => {
  expect(allows([], request)).toBe(false);
  expect(allows([policy(everything)], request)).toBe(true);
  expect(allows([policy(everything), policy({ ...everything, Effect: 'Deny' })], request)).toBe(false);
});

test.each([
  [{ Action: 'AutoScaling:put*', Resource: '*' }, true],
  [{ Action: ['ec2:*', 'autoscaling:Put'], Resource: '*' }, false],
  [{ NotAction: 'ec2:*', Resource: '*' }, true],
  [{ Action: '*', NotResource: GROUP }, false],
  [{ Action: '*', Resource: 'arn:aws:autoscaling:*:1:autoScalingGroup:*:autoScalingGroupName/w?b' }, true],
  [{ Action: '*', Resource: 'arn:aws:autoscaling:*:1:*/web' }, true],
  [{ Action: '*', Resource: 'arn:aws:autoscaling:*:1:*/Web' }, false],
  [{ Action: '*', Resource: 'arn:aws:autoscaling:*:1:*/w.b' }, false],
  [{ Action: '*', Resource: 'arn:aws:autoscaling:*:uuid:*' }, false],
  [{ Action: '*', Resource: 'arn:aws:autoscaling' }, true],
])('the statement %j allows the request: %s', (statement, expected) => {
  expect(allows([policy({ Effect: 'Allow', ...statement })], request)).toBe(expected);
});

test('an action that AWS does not scope needs the resource *', () => {
  const scoped = policy({ ...everything, Resource: 'arn:aws:ec2:*:*:*' });
  expect(allows([scoped], { action: 'ec2:DescribeImages', resource: '*' })).toBe(false);
});

test.each([
  ['StringEquals', ['a', 'b'], 'b', true],
  ['StringEquals', 'a', 'A', false],
  ['StringEquals', 'a*', 'ab', false],
  ['StringEquals', 'a', undefined, false],
  ['StringEqualsIfExists', 'a', undefined, true],
  ['StringEqualsIfExists', 'a', 'b', false],
  ['StringEqualsIgnoreCase', 'a', 'A', true],
  ['StringNotEquals', ['a', 'b'], 'b', false],
  ['StringNotEquals', 'a', undefined, true],
  ['StringLike', 'a*', 'ab', true],
  ['StringNotLike', 'a*', 'ba', true],
  ['ArnEquals', 'arn:aws:ecs:*:1:cluster/*', 'arn:aws:ecs:r:1:cluster/prod', true],
  ['ArnNotLike', 'arn:aws:ecs:*:1:cluster/*', 'arn:aws:ecs:r:2:cluster/prod', true],
  ['Bool', true, 'true', true],
  ['NumericLessThan', 10, '9', true],
  ['Null', 'true', undefined, true],
  ['Null', false, undefined, false],
  ['Null', false, 'a', true],
  ['ForAllValues:StringEquals', ['a', 'b'], ['a', 'c'], false],
  ['ForAllValues:StringEquals', ['a', 'b'], undefined, true],
  ['ForAnyValue:StringEquals', ['a', 'b'], ['a', 'c'], true],
  ['ForAnyValue:StringNotEquals', 'a', undefined, false],
])('the condition %s %j, given %j, holds: %s', (operator, wanted, given, expected) => {
  const conditional = policy({ ...everything, Condition: { [operator]: { 'aws:resourcetag/app': wanted } } });
  const context = given === undefined ? {} : { 'aws:ResourceTag/App': given };
  expect(allows([conditional], { ...request, context })).toBe(expected);
});

test('every key of a condition must hold', () => {
  const conditional = policy({ ...everything, Condition: { StringEquals: { a: '1', b: '2' } } });
  expect(allows([conditional], { ...request, context: { a: '1', b: '3' } })).toBe(false);
});

test.each([
  { Condition: { IpAddress: { 'aws:SourceIp': '10.0.0.0/8' } } },
  { Condition: { StringEqual: { key: 'a' } } },
  { Resource: 'arn:aws:iam::1:user/${aws:username}' },
  { Resource: undefined },
])('%j is not modelled, so it throws', (change) => {
  expect(() => allows([policy({ ...everything, ...change })], request)).toThrow(NotModelled);
});

test('wildcards match as the same regular expression does', () => {
  const text = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const agrees = fc.property(text('ab*?'), text('ab*'), (pattern, given) => {
    const expression = new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`);
    expect(matchesPattern(pattern, given)).toBe(expression.test(given));
  });
  fc.assert(agrees, { seed: 1, numRuns: 2_000 });
});
