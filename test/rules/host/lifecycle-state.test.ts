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

describe("a host's state after Auto Scaling reports a new lifecycle state", () => {
  it.each<[string, HostSpec, string, object]>([
    ['a launching host has to pass its checks', unmet('new'), 'Pending', FRESH_PROOF],
    ['a launching host of the old version has to pass its checks', unmet('old'), 'Pending:Wait', FRESH_PROOF],
    [
      'a host that reaches the hook keeps the checks that it has passed',
      proving({ lifecycle: 'Pending' }),
      'Pending:Wait',
      proving().state,
    ],
    ['an admitted host stays admitted on its way in', admitted(), 'Pending:Proceed', admitted().state],
    ['a proven host that enters service serves', admitted(), 'InService', { is: 'serving' }],
    ['a host that ran at the start serves without checks', unmet('old'), 'InService', { is: 'serving' }],
    ['a new host that got past the gate still has to pass its checks', proving(), 'InService', proving().state],
    ['a new host that is first seen in service has to pass its checks', unmet('new'), 'InService', FRESH_PROOF],
    [
      'a host that a rollback launched has to pass its checks, even if first seen in service',
      unmet('restored'),
      'InService',
      FRESH_PROOF,
    ],
    [
      'a host that failed on its way in is failed in service',
      admitted({ failure: failure() }),
      'InService',
      { is: 'failed' },
    ],
    ['a trial host that is listed in service stays drained', onTrial(), 'InService', onTrial().state],
    ['a terminating old host is drained', old(), 'Terminating', TERMINATING],
    [
      'a trial host that terminates is drained as a terminating host',
      onTrial(),
      'Terminating:Wait',
      { ...TERMINATING, hadHeadStart: true },
    ],
    ['a held host that a scale-in terminates is drained', held(), 'Terminating:Wait', TERMINATING],
    [
      'a failed host that we evicted is drained',
      failedInService({ state: drainingFor('evicted') }),
      'Terminating:Wait',
      { ...TERMINATING, hadHeadStart: true },
    ],
    ['a host that a scale-in returns to the warm pool is drained', old(), 'Warmed:Pending:Wait', TERMINATING],
    [
      'a drain does not start again at the next step of a termination',
      terminating(),
      'Terminating:Proceed',
      terminating().state,
    ],
    [
      'an abandoned launch is released from the termination hook too',
      abandoned,
      'Terminating:Wait',
      { is: 'released', hook: 'terminate', since: NOW },
    ],
    ['a launch into the warm pool has to pass its checks', unmet('new'), 'Warmed:Pending:Wait', FRESH_PROOF],
    [
      'a host on its way into the warm pool keeps the checks that it has passed',
      warming,
      'Warmed:Pending:Proceed',
      warming.state,
    ],
    ['a host at rest in the pool is pooled', warming, 'Warmed:Stopped', { is: 'pooled' }],
    ['a host that leaves the warm pool goes through its checks again', pooled, 'Pending:Wait', FRESH_PROOF],
    [
      'a host that leaves the warm pool is checked again, even if no poll saw it stopped',
      warming,
      'Pending:Wait',
      FRESH_PROOF,
    ],
    [
      'a host that leaves the warm pool is checked again, even if no poll saw it at the hook',
      pooled,
      'InService',
      FRESH_PROOF,
    ],
    [
      'a host that failed in the warm pool is not checked a second time',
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
    ['a host in standby is out of service', old(), 'Standby', { is: 'aside' }],
    [
      'a host that returns from standby is admitted without checks',
      standingBy,
      'Pending:Wait',
      { is: 'admitted', since: NOW },
    ],
    ['a host that is back from standby serves again', standingBy, 'InService', { is: 'serving' }],
    ['a retained host is not waited for', terminating(), 'Terminating:Retained', { is: 'aside' }],
    [
      'a host that is retained on its way into the warm pool is not waited for',
      warming,
      'Warmed:Pending:Retained',
      { is: 'aside' },
    ],
    [
      'a host that is retained on its way out of the warm pool is not waited for',
      pooled,
      'Warmed:Terminating:Retained',
      { is: 'aside' },
    ],
    ['a terminated host is gone', terminating(), 'Terminated', { is: 'gone' }],
    ['a host that was terminated in the warm pool is gone', pooled, 'Warmed:Terminated', { is: 'gone' }],
  ])('%s', (_, host, lifecycle, state) => {
    const after = moved(host, lifecycle);
    expect([after.lifecycle, after.state]).toEqual([lifecycle, state]);
  });

  it.each<[string, HostSpec, string, object]>([
    ['a launch sets the launch time', unmet('new'), 'Pending', { launched: NOW }],
    [
      'leaving the warm pool resets the launch time, and clears the time when it was proven',
      pooled,
      'Pending:Wait',
      { launched: NOW },
    ],
    [
      'going from the warm pool straight into service resets the launch time',
      pooled,
      'InService',
      { launched: NOW, served: NOW },
    ],
    ['entering service keeps the time of our admission', admitted(), 'InService', { ...admitted().times, served: NOW }],
    [
      'a host that got past the gate was admitted now',
      proving(),
      'InService',
      { ...proving().times, admitted: NOW, served: NOW },
    ],
    ['a host that ran at the start has no admission time', unmet('old'), 'InService', { served: NOW }],
    [
      'returning to the warm pool clears the time when the host served',
      serving(),
      'Warmed:Stopped',
      { ...serving().times, served: undefined },
    ],
    ['a termination sets the time when the host went', old(), 'Terminated', { ...old().times, gone: NOW }],
  ])('times: %s', (_, host, lifecycle, times) => expect(moved(host, lifecycle).times).toEqual(times));

  it.each(['Terminating', 'Standby', 'Terminated'])('a host in %s is no longer waited for to recover', (lifecycle) => {
    expect(moved(serving({ unwellSince: ago(10) }), lifecycle).unwellSince).toBeUndefined();
  });
});
