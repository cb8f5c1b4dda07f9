import { describe, expect, it } from 'vitest';
import {
  actionOf,
  isEssential,
  longFailingCalls,
  noteAttempts,
  secondsUntilRetry,
  whatBlocksCleanup,
} from '../../core/rollout/failing-calls.ts';
import { ago, failingCall, frozen, NOW } from './kit/index.ts';

const failure = { why: 'Denied.', kind: 'denied' };
const lastTried = (seconds) => ({ ...failingCall('the cluster', 500), at: ago(seconds) });
const again = [{ what: 'the cluster', failure }];

describe('a failing call', () => {
  it.each([
    ['is recorded at its first failure', [], again, [{ since: NOW, at: NOW, ...failure }]],
    ['keeps its start, and takes the latest reason', [lastTried(5)], again, [{ since: ago(500), at: NOW, ...failure }]],
    ['ends with a success', [lastTried(5)], [{ what: 'the cluster' }], []],
    ['does not end when a different call succeeds', [lastTried(179)], [{ what: 'the groups' }], [lastTried(179)]],
    ['is forgotten after three minutes without a try', [lastTried(180)], [], []],
    ['gets a new start time if it fails again after being forgotten', [lastTried(180)], again, [{ since: NOW }]],
  ])('%s', (_, before, attempts, after) => expect(noteAttempts(frozen(before), attempts, NOW)).toMatchObject(after));

  it('counts as long-failing once it has failed for ten minutes', () => {
    const failingCalls = [failingCall('a', 599), failingCall('b', 600), { ...failingCall('c', 700), at: ago(101) }];
    expect(longFailingCalls({ troubles: failingCalls })).toEqual([failingCalls[1]]);
  });

  it.each([
    ['the groups', undefined, true],
    ['the instance refreshes of web', undefined, true],
    ["the cluster's services", undefined, false],
    ['cancel-refresh web', 'cancel-refresh', true],
    ['unprotect web', 'unprotect', true],
    ['protect web', 'protect', false],
    ['heartbeat web', 'heartbeat', false],
  ])('named "%s" has the action %s, and a rollback needs it: %s', (what, action, isNeeded) => {
    expect([actionOf(failingCall(what, 0)), isEssential(failingCall(what, 0))]).toEqual([action, isNeeded]);
  });
});

describe('the cleanup is reported as', () => {
  const drain = { of: 'drain', group: 'web', host: 'o1' };
  const denied = failingCall('delete-hooks web', 600);
  it.each([
    ['blocked by a call that has failed for ten minutes', 'closing', 600, [], [denied], denied],
    ['blocked by a long-failing call in the stopping phase too', 'stopping', 600, [], [denied], denied],
    ['not blocked if the rollout made progress in the last ten minutes', 'closing', 599, [], [denied], undefined],
    ['not blocked while rolling forward', 'rolling', 600, [], [denied], undefined],
    ['blocked by a change that no read has shown undone in twenty minutes', 'closing', 1200, [drain], [], [drain]],
    ['not blocked by an unconfirmed change before twenty minutes', 'closing', 1199, [drain], [], undefined],
    [
      'not blocked by an unconfirmed change while the hooks are still on',
      'closing',
      1200,
      [drain, { of: 'hooks' }],
      [],
      undefined,
    ],
    ['not blocked by an unconfirmed change before the closing phase', 'stopping', 1200, [drain], [], undefined],
    ['not blocked when everything is undone', 'closing', 1200, [], [], undefined],
  ])('%s', (_, is, seconds, undo, failingCalls, pin) => {
    const rollout = { phase: { is, since: ago(5000) }, clock: { movedAt: ago(seconds) }, undo, troubles: failingCalls };
    expect(whatBlocksCleanup(rollout, NOW)).toEqual(pin);
  });
});

it.each([
  ['only ran out of time', [], 3],
  ['has had a call failing for 500 seconds', [lastTried(0)], 53],
])('a poll that left work undone is repeated soon if it %s', (_, troubles, seconds) => {
  expect(secondsUntilRetry({ troubles })).toBe(seconds);
});
