import {
  admitted,
  asked,
  atRest,
  closing,
  failure,
  gone,
  held,
  known,
  old,
  proving,
  ROLLED_BACK,
  returning,
  serving,
  TERMS,
  task,
  terminating,
  UNKNOWN,
  untouched,
} from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const hooks = (...names) => ({ web: { reads: { hooks: known(names) } } });
const trips = (...parts) => ({ cause: 'gate-bypassed', verdict: { blamesImage: false }, message: saying(...parts) });
const goesOn = { verdict: undefined };
const unseen = (...more) => ({ rollout: { undo: [{ of: 'hooks', group: 'web', made: true }, ...more] } });

table('the launch hook', { hosts: { o1: old(), o2: old(), n1: held() } }, [
  [
    'stops the refresh at once when it is gone',
    hooks('fleet-refresh-terminate'),
    { ...trips('fleet-refresh-launch of web', 'CloudTrail'), did: ['put-hooks web', 'cancel-refresh web'] },
  ],
  ['is not gone because the read failed', { web: { reads: { hooks: UNKNOWN } } }, goesOn],
  ['is not gone if no read has shown it yet', { ...hooks(), ...unseen() }, goesOn],
  [
    "is not gone because another group's was seen",
    { ...hooks(), jobs: untouched(), ...unseen({ of: 'hooks', group: 'jobs', seen: true }) },
    goesOn,
  ],
  [
    'is put back, with no new verdict, if it is missing in a rollback',
    { ...hooks(), phase: returning() },
    { verdict: ROLLED_BACK },
  ],
  ['may be missing in the closing phase', { ...hooks(), phase: closing() }, goesOn],
]);

const terminationCauses = (entries, more) => ({
  web: { reads: { terminationCauses: known(new Map(Object.entries(entries))) }, ...more },
});
const byRefresh = terminationCauses({ o1: 'refresh' });
const draining = { tasks: [task()] };

table('an old host that leaves', { hosts: { o1: terminating(draining), o2: old() }, web: { desired: 2 } }, [
  [
    'through the instance refresh with no replacement stops the refresh, and is still drained',
    byRefresh,
    { ...trips('took o1 out of web', 'Do not refresh'), did: ['cancel-refresh web'], states: { o1: 'victim' } },
  ],
  [
    'with no replacement stops the refresh even if it has already gone',
    { hosts: { o1: gone({ takenBy: 'refresh' }) } },
    trips('o1'),
  ],
  ['is expected if a new host entered service', { ...byRefresh, hosts: { n1: serving() } }, goesOn],
  [
    'is expected if an admitted host was terminated before a poll saw it in service',
    { ...terminationCauses({ o1: 'refresh', n1: 'other' }), hosts: { n1: admitted({ listed: 'Terminating:Wait' }) } },
    goesOn,
  ],
  [
    'is unexpected if the admitted host has not entered service yet',
    { ...byRefresh, hosts: { n1: admitted() } },
    trips('o1'),
  ],
  [
    'is unexpected if the only new host was terminated while held',
    { ...terminationCauses({ o1: 'refresh', n1: 'other' }), hosts: { n1: held({ listed: 'Terminating:Wait' }) } },
    trips('o1'),
  ],
  ['is unexpected if the only new host is still at the gate', { ...byRefresh, hosts: { n1: proving() } }, trips('o1')],
  [
    'is unexpected if the only new host is in another group',
    { ...byRefresh, jobs: {}, hosts: { j1: serving({ group: 'jobs' }) } },
    trips('o1'),
  ],
  [
    'may go before its replacement, down to minHealthyPercentage',
    {
      ...byRefresh,
      config: { minHealthyPercentage: 50 },
      web: { ...byRefresh.web, progress: { refresh: asked({ terms: { ...TERMS, minHealthyPercentage: 50 } }) } },
    },
    goesOn,
  ],
  [
    'may go in a scale-in',
    terminationCauses({ o1: 'refresh' }, { desired: 1, progress: { desired: { atStart: 2, lowest: 2 } } }),
    goesOn,
  ],
  ['may be terminated by someone else', terminationCauses({ o1: 'other' }), goesOn],
  ['does not stop the refresh if it had failed', { ...byRefresh, hosts: { o1: { failure: failure() } } }, goesOn],
  [
    'does not stop the refresh if its termination is already put down to another cause',
    { ...byRefresh, hosts: { o1: { takenBy: 'other' } } },
    goesOn,
  ],
  [
    'is marked beforehand if it is unhealthy in service, so that its termination is expected',
    { hosts: { o2: { instance: { healthy: false } }, o1: { instance: { healthy: false } }, o3: old() } },
    { rollout: { hosts: { o2: { takenBy: 'unhealthy' }, o1: lacking('takenBy'), o3: lacking('takenBy') } } },
  ],
  ['does not stop the refresh until its termination cause is known', {}, goesOn],
  [
    "does not stop the refresh while another host's termination cause is unknown",
    { ...byRefresh, hosts: { o2: terminating(draining) } },
    goesOn,
  ],
  [
    'does not stop the refresh if it has gone and its termination cause was never found',
    { hosts: { o1: gone() } },
    goesOn,
  ],
  [
    'with no replacement stops the refresh even if another went for an unknown cause',
    { ...byRefresh, hosts: { o2: gone() } },
    trips('took o1 out'),
  ],
  [
    'does not stop the refresh if we started no instance refresh',
    terminationCauses({ o1: 'refresh' }, atRest()),
    goesOn,
  ],
  [
    'a weighted group stops the refresh if that leaves it short of capacity',
    terminationCauses({ o1: 'refresh' }, { weighted: true, desired: 8, capacityInService: 7 }),
    trips('o1'),
  ],
  [
    'a weighted group does not stop the refresh if it is still at full capacity',
    terminationCauses({ o1: 'refresh' }, { weighted: true, desired: 8, capacityInService: 8 }),
    goesOn,
  ],
  [
    'a weighted group does not stop the refresh if someone else terminated any host',
    {
      ...terminationCauses({ o1: 'refresh' }, { weighted: true, desired: 8 }),
      hosts: { o3: gone({ takenBy: 'other' }) },
    },
    goesOn,
  ],
  [
    'differs from a new host, which is not marked when unhealthy because its AMI may be at fault',
    { hosts: { n1: serving({ instance: { healthy: false } }) } },
    { rollout: { hosts: { n1: lacking('takenBy') } } },
  ],
]);
