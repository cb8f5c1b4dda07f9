import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { invokeLater } from '../../core/aws/functions.ts';
import type { Notice } from '../../core/model/notice.ts';
import { abridged } from '../../core/model/record.ts';
import { addToHistory, readHistory } from '../../core/workflow/documents/history.ts';
import type { Operator } from '../../simulator/runner/index.ts';
import { recordOf } from '../support/record.ts';
import { HOUR, OLD_AMI, type Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';
import { slackCalls, small } from './support.ts';

function announced(outcomes = ['succeeded']): Scenario {
  const scenario = small();
  scenario.config.notify = { topic: 'arn:aws:sns:us-east-1:111122223333:pager', outcomes };
  return scenario;
}

test('every record but that of a dry run goes to EventBridge, and the chosen outcomes to SNS', async () => {
  const scenario = announced(['unchanged', 'planned']).withSlack();
  const trace = await play(scenario.execute(HOUR).execute(2 * HOUR, { dryRun: true, force: true }));
  expect(trace.outcomes).toEqual(['succeeded', 'unchanged', 'planned']);
  expect(JSON.stringify(trace.messages('eventbridge'))).toContain(JSON.stringify(trace.refreshes[0]));
  expect(trace.messages('eventbridge')).toHaveLength(2);
  expect(trace.rows('message').filter(({ channel }) => channel === 'sns')).toMatchObject([
    { body: trace.refreshes[1], attributes: { outcome: 'unchanged', fleet: 'shop' } },
  ]);
  expect(trace.rows('message').filter(({ at }) => at >= 2 * HOUR)).toEqual([]);
});

test('Slack being down does not delay the refresh or the other channels', async () => {
  const [up, down] = [await play(announced().withSlack()), await play(announced().withSlack().fault('slack-down'))];
  expect(down.refreshes).toEqual(up.refreshes);
  expect([down.messages('slack').length, down.messages('sns').length, down.messages('eventbridge').length]).toEqual([
    0, 1, 1,
  ]);
});

test('the outcome reaches Slack once a rate limit lifts', async () => {
  const limit = async ({ cloud }: Operator): Promise<void> => {
    cloud.account.platform.slack.setRateLimited(true);
    while (!cloud.timeline.some((row) => row.type === 'message' && row.channel === 'sns')) await wait(5);
    await wait(30);
    cloud.account.platform.slack.setRateLimited(false);
  };
  const wait = (seconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  const trace = await play(announced().withSlack(), { actions: [{ at: 0, act: limit }] });
  expect(slackCalls(trace.timeline).map(({ text }) => text)).toEqual(['Refresh of shop succeeded']);
  expect(trace.messages('sns')).toHaveLength(1);
});

test('notices that come late, twice or at once say nothing twice', async () => {
  const repeat = async ({ aws, address, table }: Operator): Promise<void> => {
    const [entry] = await readHistory(table, 'shop');
    if (!entry) throw new Error('The refresh has not ended.');
    const runId = entry.record.id;
    const fresh: Notice = { type: 'record', record: { ...entry.record, id: 'another' } };
    const late: Notice[] = [
      { type: 'progress', runId },
      { type: 'approval', runId },
      { type: 'stalled', runId, since: 0 },
    ];
    const notices = [...late, { type: 'record', record: entry.record }, fresh, fresh, fresh];
    await Promise.all(notices.map((notice) => invokeLater(aws, address.notifyFunction, notice)));
  };
  const trace = await play(announced().withSlack(), { actions: [{ at: HOUR, act: repeat }] });
  const after = trace.rows('message').filter(({ at }) => at >= HOUR);
  expect(after.map(({ channel }) => channel).sort()).toEqual(['eventbridge', 'slack', 'sns']);
  for (const { body } of after) expect(JSON.stringify(body)).toContain('another');
});

test('an alert reaches every channel once for each key, whatever the chosen outcomes', async () => {
  const alert = (key: string): Notice => ({
    type: 'alert',
    fleet: 'shop',
    code: 'host-kept',
    key,
    message: `<!here> ${key}`,
  });
  const act = ({ aws, address }: Operator) =>
    Promise.all(['i-1', 'i-1', 'i-2', 'i-1'].map((key) => invokeLater(aws, address.notifyFunction, alert(key))));
  const trace = await play(announced(['failed']).manual().withSlack(), { actions: [{ at: 5, act }] });
  for (const channel of ['sns', 'eventbridge', 'slack'] as const) expect(trace.messages(channel)).toHaveLength(2);
  expect(trace.messages('sns')).toContainEqual(expect.objectContaining({ code: 'host-kept', message: '<!here> i-2' }));
  expect(JSON.stringify(trace.messages('slack'))).not.toContain('<!here>');
});

test('without Slack, the topic is asked for approval', async () => {
  const scenario = announced();
  scenario.fleet.approval = { timeout: '10m' };
  const trace = await play(scenario);
  expect(trace.messages('sns')).toMatchObject([{ message: expect.stringContaining('fleet-refresh approve shop') }]);
});

test('a refresh that makes no progress says so, once on each channel', async () => {
  const scenario = announced(['failed']).withSlack();
  scenario.world.jobs = [{ cluster: 'shop', seconds: HOUR }];
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['succeeded']);
  expect(trace.messages('sns')).toMatchObject([{ message: expect.stringContaining('no progress') }]);
  const [message, ...replies] = slackCalls(trace.timeline, /postMessage/);
  expect(replies).toMatchObject([{ thread_ts: message?.ts, text: 'Refresh of shop has made no progress' }]);
});

test('mail leads with what happened to the fleet, why, what to do, and where', async () => {
  const trace = await play(announced(['rolled-back']).fault('boot-fails'));
  const [{ subject, body }] = trace.rows('message').filter(({ channel }) => channel === 'sns') as never;
  const { summary, ...record } = body as { summary: string[] };
  expect(subject).toBe('fleet-refresh: shop rolled-back in account 111122223333, us-east-1');
  expect([Object.keys(body)[0], record]).toEqual(['summary', trace.refreshes[0]]);
  expect(summary.join('\n')).toMatch(
    new RegExp(`^shop is back on ${OLD_AMI}.*\nWhy \\(boot-failed\\): i-[^]*\nNext: [^]*start shop --region us-east-1`),
  );
});

test('input that names no fleet is announced on every channel, whatever it is', async () => {
  const scenario = announced(['refused']).manual().withSlack();
  const inputs = [null, false, '', 'shop', [], { Fleet: 'shop' }, { fleet: null }];
  for (const [at, input] of inputs.entries()) scenario.event(5 + at, 'execute', { input });
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(inputs.map(() => 'refused: bad-input'));
  for (const channel of ['sns', 'eventbridge', 'slack'] as const)
    expect(trace.messages(channel)).toHaveLength(inputs.length);
});

test('the largest record is stored whole, and reaches every channel', async () => {
  // 2,500 hosts that were all replaced, and then replaced again by the rollback.
  const ids = (seed: string) =>
    Array.from({ length: 5000 }, (_, n) => `i-${createHash('md5').update(`${seed}${n}`).digest('hex').slice(0, 17)}`);
  const record = recordOf({
    outcome: 'rolled-back',
    cause: { code: 'alarm', message: '語'.repeat(8000) },
    warnings: Array.from({ length: 25 }, () => ({ code: 'lint', message: '語'.repeat(800) })),
    instances: { added: ids('added'), removed: ids('removed') },
  });
  const act = async ({ aws, address, table }: Operator): Promise<void> => {
    await addToHistory(table, { record });
    await invokeLater(aws, address.notifyFunction, { type: 'record', record: abridged(record) });
  };
  const trace = await play(announced(['rolled-back']).manual().withSlack(), { actions: [{ at: 5, act }] });
  expect(trace.refreshes).toEqual([record]);
  expect(
    trace
      .rows('message')
      .map(({ channel }) => channel)
      .sort(),
  ).toEqual(['eventbridge', 'slack', 'sns']);
  expect(trace.messages('sns')).toMatchObject([{ instances: { counts: { added: 5000, removed: 5000 } } }]);
  expect(JSON.stringify(trace.messages('slack'))).toContain('and 4980 more');
});
