import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { expect, it } from 'vitest';
import { matches, type Pattern } from '../../simulator/runner/events/pattern.ts';
import { sleep } from '../support/account.ts';
import { WORKER, withStack } from './small-stack.ts';

const event = { source: 'aws.ec2', resources: ['a', 'b'], detail: { State: 'available', error: null } };

it.each<[Pattern, boolean]>([
  [{ source: ['aws.ssm', 'aws.ec2'], detail: { State: ['available'] } }, true],
  [{ source: ['aws.ec2'], detail: { State: ['failed'] } }, false],
  [{ resources: ['b'] }, true],
  [{ source: [{ prefix: 'aws.' }] }, true],
  [{ source: [{ suffix: 'aws.' }] }, false],
  [{ source: [{ 'anything-but': ['aws.ec2'] }] }, false],
  [{ absent: [{ 'anything-but': 'x' }] }, false],
  [{ detail: { exception: [{ exists: false }], error: [null] } }, true],
  [{ $or: [{ source: ['other'] }, { resources: ['a'] }] }, true],
])('the pattern %j gives %s', (pattern, expected) => {
  expect(matches(pattern, event)).toBe(expected);
});

it('refuses an operator that it does not know', () => {
  expect(() => matches({ source: [{ cidr: '10.0.0.0/8' }] }, event)).toThrow('cidr');
});

it('fires a schedule once each period, also across a deployment', async () => {
  const rules = [{ arn: 'rule', everySeconds: 300, targets: [{ arn: WORKER }] }];
  const types: string[] = [];
  await withStack({ rules, work: (tick) => types.push(tick['detail-type']) }, async ({ cloud }) => {
    await sleep(610_000);
    cloud.deploy({ functions: [], machines: [], rules: [], tables: [], parameters: [] });
    await sleep(610_000);
    expect(cloud.activity.labels()).toHaveLength(1);
  });
  expect(types).toEqual(['Scheduled Event', 'Scheduled Event']);
});

it('reports a bad entry of PutEvents in the reply, and puts the others on the timeline', async () => {
  await withStack({}, async ({ aws, cloud }) => {
    const Entries = ['{"n":1}', 'not JSON'].map((Detail) => ({ Source: 'test', DetailType: 'Test', Detail }));
    const reply = await aws.client(EventBridgeClient).send(new PutEventsCommand({ Entries }));
    expect(reply.FailedEntryCount).toBe(1);
    expect(cloud.timeline.filter(({ type }) => type === 'message')).toMatchObject([
      { channel: 'eventbridge', body: { n: 1 } },
    ]);
  });
});
