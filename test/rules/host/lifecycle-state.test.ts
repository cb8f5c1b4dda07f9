import { describe, expect, it } from 'vitest';
import type { Host } from '../../../core/rollout/state/host.ts';
import { withLifecycleState } from '../../../core/rollout/state/lifecycle-state.ts';
import {
  admitted,
  ago,
  drainingFor,
  failed,
  failedInService,
  failure,
  frozen,
  type HostSpec,
  held,
  NOW,
  old,
  onTrial,
  proving,
  serving,
  terminating,
} from '../kit/index.ts';

const FRESH_PROOF = { is: 'proving', since: NOW, passed: [] };
const TERMINATING = { is: 'draining', why: 'victim', since: NOW };
const unmet = (side: Host['side']): HostSpec => ({ side, lifecycle: '', state: { is: 'aside' }, times: {} });
const abandoned = failed({ state: { is: 'released', hook: 'launch', since: ago(5), answeredAt: ago(5) } });
const pooled = held({ lifecycle: 'Warmed:Stopped', state: { is: 'pooled' } });
const warming = held({ lifecycle: 'Warmed:Pending:Wait' });
const standingBy = old({ lifecycle: 'Standby', state: { is: 'aside' } });
const moved = (host: HostSpec, lifecycle: string) => withLifecycleState(frozen(host as Host), lifecycle, NOW);

describe("Auto Scaling's moves", () => {
  it.each<[string, HostSpec, string, object]>([
    ['a launch has to pass its checks', unmet('new'), 'Pending', FRESH_PROOF],
    ['so does a launch of the old version', unmet('old'), 'Pending:Wait', FRESH_PROOF],
    ['reaching the hook keeps the proof so far', proving({ lifecycle: 'Pending' }), 'Pending:Wait', proving().state],
    ['an admitted host stays admitted on its way in', admitted(), 'Pending:Proceed', admitted().state],
    ['a proven host that enters service serves', admitted(), 'InService', { is: 'serving' }],
    ['a host that ran at the start serves without a proof', unmet('old'), 'InService', { is: 'serving' }],
    ['a new host that got past the gate still has to pass its checks', proving(), 'InService', proving().state],
    ['so does one that is first seen in service', unmet('new'), 'InService', FRESH_PROOF],
    ['and one that was launched going back', unmet('restored'), 'InService', FRESH_PROOF],
    [
      'a host that failed on its way in is failed in service',
      admitted({ failure: failure() }),
      'InService',
      { is: 'failed' },
    ],
    ['a trial host that is listed in service stays drained', onTrial(), 'InService', onTrial().state],
    ['an old host that is told to go is drained', old(), 'Terminating', TERMINATING],
    [
      'so is a trial host, as a terminating host now',
      onTrial(),
      'Terminating:Wait',
      { ...TERMINATING, hadHeadStart: true },
    ],
    ['so is a held host that a scale-in takes', held(), 'Terminating:Wait', TERMINATING],
    [
      'so is a failed host that we evicted',
      failedInService({ state: drainingFor('evicted') }),
      'Terminating:Wait',
      { ...TERMINATING, hadHeadStart: true },
    ],
    ['so is a host that a scale-in returns to the warm pool', old(), 'Warmed:Pending:Wait', TERMINATING],
    [
      'a drain does not start again at the next step of a termination',
      terminating(),
      'Terminating:Proceed',
      terminating().state,
    ],
    [
      'an abandoned launch needs an answer at the termination hook too',
      abandoned,
      'Terminating:Wait',
      { is: 'released', hook: 'terminate', since: NOW },
    ],
    ['a launch into the warm pool has to pass its checks', unmet('new'), 'Warmed:Pending:Wait', FRESH_PROOF],
    ['it keeps that proof on its way into the pool', warming, 'Warmed:Pending:Proceed', warming.state],
    ['a host at rest in the pool is pooled', warming, 'Warmed:Stopped', { is: 'pooled' }],
    ['leaving the pool needs checks of its own', pooled, 'Pending:Wait', FRESH_PROOF],
    ['even if no poll saw it at rest', warming, 'Pending:Wait', FRESH_PROOF],
    ['or at the gate', pooled, 'InService', FRESH_PROOF],
    [
      'a host that failed in the pool gets no second proof',
      { ...pooled, failure: failure() },
      'Pending:Wait',
      { is: 'failed' },
    ],
    [
      'a host that had served has to pass its checks when it leaves the pool unseen',
      terminating({ lifecycle: 'Warmed:Pending:Proceed' }),
      'Pending:Wait',
      FRESH_PROOF,
    ],
    ['a host in standby is set aside', old(), 'Standby', { is: 'aside' }],
    ['on its way back it is only let through the hook', standingBy, 'Pending:Wait', { is: 'admitted', since: NOW }],
    ['it serves again when it is back', standingBy, 'InService', { is: 'serving' }],
    ['a retained host is not waited for', terminating(), 'Terminating:Retained', { is: 'aside' }],
    ['nor is one that is retained on its way into the pool', warming, 'Warmed:Pending:Retained', { is: 'aside' }],
    ['or out of it', pooled, 'Warmed:Terminating:Retained', { is: 'aside' }],
    ['a terminated host is gone', terminating(), 'Terminated', { is: 'gone' }],
    ['so is one that was terminated in the pool', pooled, 'Warmed:Terminated', { is: 'gone' }],
  ])('%s', (_, host, lifecycle, state) => {
    const after = moved(host, lifecycle);
    expect([after.lifecycle, after.state]).toEqual([lifecycle, state]);
  });

  it.each<[string, HostSpec, string, object]>([
    ['a launch starts the clock', unmet('new'), 'Pending', { launched: NOW }],
    ['leaving the pool starts it again, and forgets the earlier proof', pooled, 'Pending:Wait', { launched: NOW }],
    ['also when it is next seen in service', pooled, 'InService', { launched: NOW, served: NOW }],
    ['our admission keeps its time', admitted(), 'InService', { ...admitted().times, served: NOW }],
    [
      'a host that got past the gate was admitted now',
      proving(),
      'InService',
      { ...proving().times, admitted: NOW, served: NOW },
    ],
    ['one that ran at the start was never admitted', unmet('old'), 'InService', { served: NOW }],
    [
      'a host that is back in the pool has not served in its next life',
      serving(),
      'Warmed:Stopped',
      { ...serving().times, served: undefined },
    ],
    ['the end is noted', old(), 'Terminated', { ...old().times, gone: NOW }],
  ])('times: %s', (_, host, lifecycle, times) => expect(moved(host, lifecycle).times).toEqual(times));

  it.each(['Terminating', 'Standby', 'Terminated'])('a host in %s is no longer waited for to recover', (lifecycle) => {
    expect(moved(serving({ unwellSince: ago(10) }), lifecycle).unwellSince).toBeUndefined();
  });
});
