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

describe('a failed action', () => {
  it('stops those that need it, and no other', async () => {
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

  it('does not stop the same action for another host', async () => {
    const { rollout, isIncomplete } = await run([on('admit', 'n1 n2')], { failing: /n1/ });
    expect([rollout.hosts.n1.state.answeredAt, rollout.hosts.n2.state.answeredAt, isIncomplete]).toEqual([
      undefined,
      expect.any(Number),
      true,
    ]);
  });

  it.each([
    ['holds back a cancel that would expose the old hosts', stopping(), [], []],
    [
      'does not block the way back once it has failed for long',
      stopping(),
      lasting('protect web'),
      ['CancelInstanceRefresh'],
    ],
    ['is never done without going forward', rolling(), lasting('protect web'), []],
  ])('%s', async (_, phase, failingCalls, after) => {
    const { calls } = await run(protectAndCancel, {
      failing: /Protection/,
      given: { phase, rollout: { troubles: failingCalls } },
    });
    expect(calls).toEqual(['SetInstanceProtection', ...after]);
  });

  it.each([
    [
      'holds back only the host that it failed for',
      [on('remove', 'o1 o2'), on('release', 'o1 o2')],
      /remove o1/,
      'CompleteLifecycleAction o2',
    ],
    [
      "holds back no other group's",
      [on('protect', 'j1', { group: 'jobs' }), of('cancel-refresh')],
      /Protection/,
      'CancelInstanceRefresh',
    ],
    ['but for a gate, which every group needs', [of('put-hooks', { group: 'jobs' }), of('point-forward')], /Hook/, []],
    [
      'lets no host in under a refresh that should have been cancelled',
      [of('cancel-refresh'), on('admit', 'n1')],
      /Cancel/,
      [],
    ],
  ])('%s', async (_, actions, failing, made) => {
    const { calls } = await run(actions, { failing });
    expect(calls.filter((call) => !failing.test(call) && !call.startsWith('remove'))).toEqual([made].flat());
  });

  it('is no longer a failing call once it has worked', async () => {
    const acted = await run(protectAndCancel, { given: { rollout: { troubles: lasting('protect web') } } });
    expect(acted).toMatchObject({ isIncomplete: false, rollout: { troubles: [] } });
  });
});

describe('heartbeats', () => {
  it('are noted when all have arrived, whatever else fails', async () => {
    const { rollout } = await run([heartbeat, of('put-hooks')], { failing: /PutLifecycleHook/ });
    expect(rollout.clock.heartbeatAt).not.toBe(NOW);
  });

  it('stay due if one has not, and stop nothing', async () => {
    const { rollout, calls } = await run([heartbeat, on('admit', 'n1')], { failing: /Heartbeat n2/ });
    expect([rollout.clock.heartbeatAt, calls.at(-1)]).toEqual([NOW, 'CompleteLifecycleAction n1']);
  });
});

describe('acting', () => {
  it("keeps the refresh's ID", async () => {
    const given = { web: { progress: { refresh: asked({ id: undefined }) } } };
    const { rollout } = await run([of('start-refresh', { terms: TERMS })], { given });
    expect(rollout.groups[0].refresh.id).toBe('started');
  });

  it('drains ten hosts a call', async () => {
    expect((await run([on('drain', 'a b c d e f g h i j k')])).calls).toEqual(['drain 10', 'drain 1']);
  });

  it('leaves to the next poll what it has no time for', async () => {
    const { calls, isIncomplete, rollout, before } = await run(protectAndCancel, { deadline: 0 });
    expect([calls, isIncomplete, rollout]).toEqual([[], true, before]);
  });
});
