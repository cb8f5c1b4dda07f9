import { describe, expect, it } from 'vitest';
import { carryOutActions } from '../../core/rollout/act/index.ts';
import {
  admitted,
  asked,
  configFor,
  failingCall,
  frozen,
  NEW,
  NOW,
  rolling,
  rolloutFor,
  stopping,
  TERMS,
} from './kit/index.ts';

const on = (type, hosts, more) => ({ type, group: 'web', hosts: hosts.split(' '), ...more });
const of = (type, more) => ({ type, group: 'web', ...more });
const heartbeat = on('heartbeat', 'n1 n2', { hook: 'launch' });
const unanswered = admitted({ state: { is: 'admitted', since: NOW } });
const fleet = { hosts: { n1: unanswered, n2: unanswered } };

/** Carries the actions out against an AWS in which the calls that match `failing` fail. */
async function run(actions, { failing = /^$/, given = {}, deadline = Number.POSITIVE_INFINITY } = {}) {
  const calls = [];
  const call = async (...words) => {
    calls.push(words.join(' ').trim());
    if (failing.test(calls.at(-1))) throw new Error('AWS said no.');
    return { InstanceRefreshId: 'started' };
  };
  const send = (command) => call(command.constructor.name.replace('Command', ''), command.input.InstanceId ?? '');
  const dependencies = { aws: { client: () => ({ send }) }, config: configFor(), log: () => {} };
  const orchestrator = { remove: (host) => call('remove', host), setDraining: (hosts) => call('drain', hosts.length) };
  const before = frozen(rolloutFor({ ...fleet, ...given }));
  return { ...(await carryOutActions(dependencies, orchestrator, before, actions, deadline)), calls, before };
}

const lasting = (what) => [{ ...failingCall(what, 600), at: Date.now() }];
const protectAndCancel = [on('protect', 'o1'), of('cancel-refresh')];

describe('when an action fails', () => {
  it('the actions that depend on it are skipped, and the others still run', async () => {
    const actions = [
      of('put-hooks'),
      of('point-forward', { setting: NEW }),
      of('start-refresh', { terms: TERMS }),
      on('drain', 'o1'),
    ];
    expect(await run(actions, { failing: /PutLifecycleHook/ })).toMatchObject({
      calls: ['PutLifecycleHook', 'drain 1'],
      isIncomplete: true,
      rollout: { troubles: [{ what: 'put-hooks web', why: 'AWS said no.' }] },
    });
  });

  it('the same action still runs for another host', async () => {
    const { rollout, isIncomplete } = await run([on('admit', 'n1 n2')], { failing: /n1/ });
    expect([rollout.hosts.n1.state.answeredAt, rollout.hosts.n2.state.answeredAt, isIncomplete]).toEqual([
      undefined,
      expect.any(Number),
      true,
    ]);
  });

  it.each([
    ['a failure to protect the old hosts delays the cancel of the instance refresh', stopping(), [], []],
    [
      'in a rollback, the cancel goes ahead once protecting has failed for ten minutes',
      stopping(),
      lasting('protect web'),
      ['CancelInstanceRefresh'],
    ],
    ['outside a rollback, the cancel waits however long protecting has failed', rolling(), lasting('protect web'), []],
  ])('%s', async (_, phase, failingCalls, after) => {
    const { calls } = await run(protectAndCancel, {
      failing: /Protection/,
      given: { phase, rollout: { troubles: failingCalls } },
    });
    expect(calls).toEqual(['SetInstanceProtection', ...after]);
  });

  it.each([
    [
      'a failure for one host delays the release of only that host',
      [on('remove', 'o1 o2'), on('release', 'o1 o2')],
      /remove o1/,
      'CompleteLifecycleAction o2',
    ],
    [
      "a failure in one group does not delay another group's actions",
      [on('protect', 'j1', { group: 'jobs' }), of('cancel-refresh')],
      /Protection/,
      'CancelInstanceRefresh',
    ],
    [
      "a failure to add one group's hooks keeps every group off the new version",
      [of('put-hooks', { group: 'jobs' }), of('point-forward')],
      /Hook/,
      [],
    ],
    [
      'a failure to cancel the instance refresh stops admissions',
      [of('cancel-refresh'), on('admit', 'n1')],
      /Cancel/,
      [],
    ],
  ])('%s', async (_, actions, failing, made) => {
    const { calls } = await run(actions, { failing });
    expect(calls.filter((call) => !failing.test(call) && !call.startsWith('remove'))).toEqual([made].flat());
  });

  it('its entry among the failing calls is removed once it works', async () => {
    const acted = await run(protectAndCancel, { given: { rollout: { troubles: lasting('protect web') } } });
    expect(acted).toMatchObject({ isIncomplete: false, rollout: { troubles: [] } });
  });
});

describe('heartbeats', () => {
  it('are recorded as sent when all succeed, even if another action fails', async () => {
    const { rollout } = await run([heartbeat, of('put-hooks')], { failing: /PutLifecycleHook/ });
    expect(rollout.clock.heartbeatAt).not.toBe(NOW);
  });

  it('stay due if one fails, and the other actions still run', async () => {
    const { rollout, calls } = await run([heartbeat, on('admit', 'n1')], { failing: /Heartbeat n2/ });
    expect([rollout.clock.heartbeatAt, calls.at(-1)]).toEqual([NOW, 'CompleteLifecycleAction n1']);
  });
});

describe('carrying out actions', () => {
  it('stores the ID of the instance refresh that it starts', async () => {
    const given = { web: { progress: { refresh: asked({ id: undefined }) } } };
    const { rollout } = await run([of('start-refresh', { terms: TERMS })], { given });
    expect(rollout.groups[0].refresh.id).toBe('started');
  });

  it('drains at most ten hosts in one call', async () => {
    expect((await run([on('drain', 'a b c d e f g h i j k')])).calls).toEqual(['drain 10', 'drain 1']);
  });

  it('leaves the actions to the next poll when its time has run out', async () => {
    const { calls, isIncomplete, rollout, before } = await run(protectAndCancel, { deadline: 0 });
    expect([calls, isIncomplete, rollout]).toEqual([[], true, before]);
  });
});
