import { expect, test } from 'vitest';
import { hintOf } from '../../../core/triggers/dispatch/hint.ts';
import { fleetsOfImage, fleetsOfParameter, fleetsWaitingOn } from '../../../core/triggers/dispatch/scope.ts';

const fleet = (name: string, image: object, more = {}) => ({
  name,
  after: [],
  image: { owners: ['self'], exclude: [], ...image },
  ...more,
});
const fleets = [
  fleet('neighbour', { name: 'batch-*' }, { cluster: 'shop' }),
  fleet('shop', { name: 'shop-*' }, { cluster: 'shop' }),
  fleet(
    'follower',
    { parameter: 'arn:aws:ssm:us-east-1:111122223333:parameter/images/shop' },
    { after: [{ fleet: 'shop' }] },
  ),
  fleet('apart', { pipeline: 'base' }),
];
const namesOf = (found) => found.map(({ name }) => name);

test.each([
  ['shop', 4, ['follower', 'neighbour', 'shop']],
  ['apart', 4, ['apart']],
  ['shop', 3, ['follower', 'apart', 'neighbour', 'shop']],
  ['one that has left the file', 4, namesOf(fleets)],
])(
  'the end of a refresh of %s, with maxConcurrent %d, makes the dispatcher look at %j',
  (ended, maxConcurrent, expected) => {
    expect(namesOf(fleetsWaitingOn({ fleets, maxConcurrent }, ended))).toEqual(expected);
  },
);

test('an AMI or a parameter concerns the fleets that may take it', () => {
  const image = { id: 'ami-1', name: 'shop-2', ownerId: '111122223333', tags: {} };
  expect(namesOf(fleetsOfImage(fleets, image, image.ownerId))).toEqual(['shop', 'follower']);
  expect(namesOf(fleetsOfParameter(fleets, '/images/shop'))).toEqual(['follower']);
});

test.each([
  ['{"fleet":"shop"}', 'shop'],
  ['{"fleet":7}', undefined],
  ['null', undefined],
  [null, undefined],
])('an execution with the input %j names the fleet %s', (input, ended) => {
  expect(hintOf({ 'detail-type': 'Step Functions Execution Status Change', detail: { input } }).ended).toBe(ended);
});
