import { expect, test } from 'vitest';
import { describeOutcome } from '../../cli/operate/records.ts';
import { pageOfRun } from '../../cli/page/run.ts';
import { recordMessage } from '../../core/channels/chat/refresh-message.ts';
import { abridged } from '../../core/model/record.ts';
import { describeFleet } from '../../core/triggers/commands/describe.ts';
import { addToHistory } from '../../core/workflow/documents/history.ts';
import { findRollbackTarget } from '../../core/workflow/rollback-target.ts';
import { withAccount } from '../support/account.ts';
import { NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';
import { ask, small } from './support.ts';

const passed = {
  id: 'a-try',
  kind: 'refresh',
  trialOnly: true,
  fleet: 'shop',
  groups: [],
  imageId: NEW_AMI,
  previousImageId: OLD_AMI,
  trigger: 'manual',
  outcome: 'trial-passed',
  startedAt: '2026-03-02T09:00:00.000Z',
  endedAt: '2026-03-02T09:10:00.000Z',
  warnings: [],
  evidence: { services: ['cart', 'search'], untried: ['nightly'] },
};

test.each([
  ['the command line', (record) => describeOutcome(record, (words) => words).join('\n'), 'shop  try '],
  ['Slack', (record) => JSON.stringify(recordMessage(record, undefined, { operators: [] })), 'Try of shop'],
  ['the page', (record) => pageOfRun(record, { hosts: [] }), 'Try of shop'],
])('%s says which services ran on the new hosts, and which did not', (_, show, title) => {
  const text = show(passed);
  for (const part of [title, 'Ran healthy on the new hosts: cart, search', 'Not proven on the new hosts: nightly'])
    expect(text).toContain(part);
  expect(show({ ...passed, evidence: undefined })).not.toContain('new hosts');
});

test('the evidence of a huge cluster fits in an execution and is still counted', () => {
  const services = Array.from({ length: 5000 }, (_, n) => String(n).padEnd(255, 'x'));
  const sent = abridged({ ...passed, evidence: { services, untried: services } });
  expect(JSON.stringify(sent).length).toBeLessThan(128 * 1024);
  expect(describeOutcome(sent, String).join()).toContain('4980 more');
});

test('status calls it a try, under way and afterwards, and its record keeps that it was forced', async () => {
  const shown: string[] = [];
  const look = async (operator) => shown.push(...describeFleet((await ask(operator, { action: 'status' })).fleets[0]));
  const scenario = small().manual().execute(10, { trialOnly: true, force: true }).until(1000);
  const { refreshes } = await play(scenario, { actions: [40, 900].map((at) => ({ at, act: look })) });
  expect(shown.join('\n')).toMatch(new RegExp(`Under way: try of ${NEW_AMI}.*Last: try of ${NEW_AMI}`, 's'));
  expect(refreshes).toMatchObject([{ outcome: 'trial-passed', force: true }]);
});

test('the try command starts a run that only tries the change', async () => {
  const scenario = small().manual();
  const act = async (operator) => {
    await ask(operator, { action: 'pause' });
    await ask(operator, { action: 'try', fleet: 'shop' });
  };
  const { refreshes } = await play(scenario, { actions: [{ at: 20, act }] });
  expect(refreshes).toMatchObject([{ trialOnly: true, cause: { code: 'paused' } }]);
});

test('a failed try does not keep a rollback from undoing the last refresh', () =>
  withAccount(new Scenario(), async ({ table }) => {
    const refresh = { ...passed, id: 'a-refresh', trialOnly: undefined, outcome: 'succeeded' };
    await addToHistory(table, { record: refresh, restorePoint: { 'shop-hosts': { imageId: OLD_AMI } } });
    await addToHistory(table, { record: { ...passed, outcome: 'rolled-back' } });
    expect(await findRollbackTarget(table, { fleet: 'shop' })).toMatchObject({ is: 'found', imageId: OLD_AMI });
  }));
