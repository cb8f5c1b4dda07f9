import { describe, expect, it } from 'vitest';
import { lostOf } from '../../../core/rollout/decide/verdicts/health-checks.ts';
import { ago, baking, failure, gone, known, NOW, returning } from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const left = (seconds, more) =>
  gone({ times: { launched: ago(3000), served: ago(2000), gone: ago(seconds) }, ...more });
const lost = (more) => left(10, { side: 'new', ...more });
const taken = (takenBy) => ({ web: { reads: { terminationCauses: known(new Map([['n1', takenBy]])) } } });
const fails = (failure) => ({ rollout: { hosts: { n1: { failure } } } });
const unblamed = { rollout: { hosts: { n1: lacking('failure') } } };
const itsOwn = (code, words) =>
  fails(expect.toSatisfy((it) => it.code === code && it.symptom.includes(words) && it.fault === undefined));
const examined = (interruption) => ({
  config: { maxFailures: 0 },
  hosts: { n1: lost({ takenBy: 'load-balancer' }) },
  snapshot: { diagnostics: new Map([['n1', { console: '', interruption }]]) },
});

table('a new host that has left service', { phase: baking(), hosts: { n1: lost() } }, [
  ['has failed if its load balancer had it replaced', taken('load-balancer'), itsOwn('target-unhealthy', 'balancer')],
  ['has failed if its status checks had it replaced', taken('status-check'), itsOwn('boot-failed', 'status checks')],
  ['has not failed if a scale-in or a person took it', taken('other'), unblamed],
  ['has not failed while its termination cause is unknown', {}, unblamed],
  ['is not judged during a rollback', { ...taken('load-balancer'), phase: returning() }, unblamed],
  [
    'has failed even if an old host has just gone the same way',
    { ...taken('load-balancer'), hosts: { o1: left(599, { takenBy: 'load-balancer' }) } },
    { rollout: { hosts: { n1: { failure: lacking('fault') }, o1: lacking('failure') } } },
  ],
  [
    'has failed at the age at which it left',
    { ...taken('load-balancer'), hosts: { n1: { times: { proven: ago(400), served: ago(300), gone: ago(10) } } } },
    fails({ check: 'health', afterSeconds: 390 }),
  ],
  [
    'is not judged again later',
    { hosts: { n1: lost({ takenBy: 'load-balancer', failure: failure({ at: ago(120) }) }) } },
    { verdict: undefined },
  ],
  [
    "is blamed though EC2 calls Auto Scaling's termination a user's",
    examined({ by: 'request', message: 'Client.UserInitiatedShutdown' }),
    { cause: 'target-unhealthy', verdict: { blamesImage: true }, message: saying('n1', 'health check') },
  ],
  [
    'is excused if Spot reclaimed it',
    examined({ by: 'ec2', message: 'Server.SpotInstanceTermination' }),
    { verdict: undefined, ...fails({ fault: 'outside' }) },
  ],
]);

describe('the hosts whose termination causes are looked up', () => {
  const host = (id, side, more) => [id, { id, side, lifecycle: 'Terminating', times: { served: ago(50) }, ...more }];
  const idsOf = (...hosts) =>
    lostOf({ phase: { is: 'baking' }, hosts: Object.fromEntries(hosts) }, NOW).map(({ id }) => id);

  it('are none while only old hosts leave', () => expect(idsOf(host('o1', 'old'))).toEqual([]));
  it('are all that left, once a new host has left', () =>
    expect(idsOf(host('o1', 'old'), host('n1', 'new'), host('n2', 'new', { lifecycle: 'InService' }))).toEqual([
      'o1',
      'n1',
    ]));
  it('leave out those that never served, or have a failure already', () =>
    expect(idsOf(host('n1', 'new', { times: {} }), host('n2', 'new', { failure: failure() }))).toEqual([]));
});
