import { expect, test } from 'vitest';
import type { Run } from '../../../core/workflow/documents/runs.ts';
import { keptHostAlerts } from '../../../core/workflow/kept-hosts.ts';

function runWith(failures: number | undefined, more: object = {}): Run {
  const failure = { code: 'step-failed', symptom: 'ran the terminate step bye, which failed', output: 'disk busy' };
  const state = { is: 'draining', why: 'victim', kept: failures && { failures, failure } };
  const host = { id: 'i-1', group: 'web', lifecycle: 'Terminating:Wait', state, ...more };
  return { id: 'run-1', fleet: { name: 'shop' }, progress: { hosts: { 'i-1': host } } } as unknown as Run;
}

const NOT_BEGUN = { fleet: { name: 'shop' } } as Run;
const alerts = (before: Run, after: Run) => keptHostAlerts(before, after, 'eu-west-1');

test('a kept host is announced with its failure, and the command that releases it', () => {
  const [{ message, ...alert }] = alerts(runWith(undefined), runWith(1));
  expect(alert).toEqual({ type: 'alert', fleet: 'shop', code: 'host-kept', key: 'i-1', runId: 'run-1' });
  expect(message).toMatch(
    /^i-1 ran the terminate step bye, which failed\.\n.*disk busy\n.*48 hours.*\n.*rollback of shop/,
  );
  expect(message.split('\n').at(-1)).toBe(
    'aws autoscaling complete-lifecycle-action --region eu-west-1 --auto-scaling-group-name web ' +
      '--lifecycle-hook-name fleet-refresh-terminate --instance-id i-1 --lifecycle-action-result CONTINUE',
  );
});

test.each([
  ['queued after each further failure', runWith(1), runWith(2), 1],
  ['queued after a failure in the first poll', NOT_BEGUN, runWith(1), 1],
  ['not queued by a poll that saw no new failure', runWith(2), runWith(2), 0],
  ['not queued for a host whose step has passed', runWith(2), runWith(undefined), 0],
  ['not queued for a host that someone has released', runWith(1), runWith(2, { lifecycle: 'Terminating:Proceed' }), 0],
  ['not queued for a run without a rollout', NOT_BEGUN, NOT_BEGUN, 0],
])('the host-kept alert is %s', (_, before, after, count) => {
  expect(alerts(before, after)).toHaveLength(count);
});

test("a group's name is quoted for the shell in the release command", () => {
  expect(alerts(NOT_BEGUN, runWith(1, { group: "ann's $hosts" }))[0].message).toContain("name 'ann'\\''s $hosts' --");
});
