import {
  admitted,
  ago,
  atRest,
  closing,
  drainingFor,
  failingCall,
  gone,
  known,
  NOW,
  old,
  proving,
  serving,
  stopping,
  task,
  terminating,
  UNKNOWN,
  untouched,
} from '../kit/index.ts';
import { table } from '../kit/table.ts';

const gate = (more) => ({ rollout: { undo: [{ of: 'hooks', group: 'web', ...more }] } });
const reads = (hooks) => ({ web: { reads: { hooks } } });
const puts = { did: ['put-hooks web'] };

table('the hooks', { hosts: { o1: old(), o2: old() } }, [
  ['are journalled as they are put on', { web: { gated: false } }, { ...puts, ...gate({ seen: false }) }],
  [
    'are recorded as seen once a read shows both',
    gate({ made: true }),
    { did: [], ...gate({ made: true, seen: true }) },
  ],
  ['are put back if one is missing', reads(known(['fleet-refresh-launch'])), { ...puts, ...gate({ seen: true }) }],
  ['are assumed to be on while they cannot be read, if our call to add them worked', reads(UNKNOWN), { did: [] }],
  [
    'are added again while they cannot be read, if our call is not known to have worked',
    { ...reads(UNKNOWN), ...gate({}) },
    puts,
  ],
  [
    'are not put on by a rollout that is stopping',
    { phase: stopping(), web: untouched({ gated: false }) },
    { did: [] },
  ],
]);

const comeOff = { did: ['delete-hooks web'], ...gate({ made: false, seen: false }) };
const stayOn = { did: [], ...gate({ made: true }) };
const released = (more) => ({ state: { is: 'released', hook: 'terminate', since: ago(5), ...more } });
const endless = (seconds, n2) => ({
  phase: closing({ since: ago(seconds) }),
  web: { desired: 2 },
  hosts: { n2: proving(n2) },
});
const surplus = (seconds, more) => ({
  web: { desired: 1, ...more },
  hosts: { n2: serving() },
  clock: { movedAt: ago(seconds) },
});
const suspended = {
  web: { suspendedProcesses: ['InstanceRefresh'] },
  undo: [{ of: 'process', group: 'web', name: 'InstanceRefresh' }],
};

table('removing the gate', { phase: closing(), hosts: { n1: serving() }, web: atRest() }, [
  ['deletes the lifecycle hooks', {}, { ...comeOff, wait: 1 }],
  [
    'waits until every other temporary change is undone',
    { ...suspended, clock: { movedAt: ago(10) } },
    { did: ['resume web InstanceRefresh'], wait: 2 },
  ],
  [
    'does not wait for an undo call that has failed for ten minutes',
    { ...suspended, rollout: { troubles: [failingCall('resume web', 600)] } },
    { did: ['resume web InstanceRefresh', 'delete-hooks web'] },
  ],
  [
    'does not wait for an undo that no read has confirmed in ten minutes',
    { ...suspended, phase: closing({ since: ago(600) }), clock: { movedAt: ago(600) } },
    { did: ['resume web InstanceRefresh', 'delete-hooks web'] },
  ],
  ['waits for a launching host', endless(1199), stayOn],
  ['stops waiting for launching hosts after twenty minutes', endless(1200), comeOff],
  ['waits beyond twenty minutes for a launching host that has tasks', endless(1200, { tasks: [task()] }), stayOn],
  [
    'waits beyond twenty minutes for an unreadable launching host that had tasks',
    endless(1200, { node: 'unknown', times: { busy: ago(9) } }),
    stayOn,
  ],
  ['waits for a terminating host to drain', { hosts: { o1: terminating({ tasks: [task()] }) } }, stayOn],
  [
    'waits until our CompleteLifecycleAction has succeeded',
    { hosts: { o1: terminating(released()) } },
    { did: ['release o1'] },
  ],
  ["does not wait for the group's own hook", { hosts: { o1: terminating(released({ answeredAt: ago(5) })) } }, comeOff],
  [
    'does not wait for a host that is past the hook',
    { hosts: { o1: terminating({ lifecycle: 'Terminating:Proceed' }) } },
    comeOff,
  ],
  [
    'waits for an eviction',
    { hosts: { n1: { state: drainingFor('evicted'), node: { standing: 'absent' } } } },
    { did: ['evict n1'] },
  ],
  ['waits five minutes for Auto Scaling to terminate surplus hosts, so that they are drained', surplus(299), stayOn],
  ['stops waiting for surplus hosts after five minutes', surplus(300), comeOff],
  ['does not wait for surplus hosts in a weighted group', surplus(5, { weighted: true }), comeOff],
  ['does not wait if the group is at its desired capacity', surplus(5, { desired: 2 }), comeOff],
]);

const beat = (seconds) => ({ clock: { heartbeatAt: ago(seconds) } });
const beats = { did: ['heartbeat n1 launch', 'heartbeat o1 terminate'] };

table('heartbeats', { ...beat(1200), hosts: { o2: old(), n1: proving(), o1: terminating({ tasks: [task()] }) } }, [
  ["go to each hook's hosts after a third of its timeout", {}, { ...beats, rollout: beat(1200) }],
  ['are not sent before a third of the timeout has passed', beat(1199), { did: [] }],
  ['are sent even if the groups cannot be read', { snapshot: { groups: UNKNOWN } }, beats],
  ['are still sent in the stopping phase', { phase: stopping(), snapshot: { groups: UNKNOWN } }, beats],
  [
    'are sent for a host whose CompleteLifecycleAction has not yet succeeded',
    {
      hosts: { n1: admitted({ state: { is: 'admitted', since: NOW, answeredAt: undefined } }) },
      snapshot: { groups: UNKNOWN },
    },
    beats,
  ],
  [
    'are not sent for a host whose lifecycle action is complete',
    { hosts: { n1: admitted() } },
    { did: ['heartbeat o1 terminate'] },
  ],
  [
    'are not sent in a group that does not have our hooks',
    { web: { gated: false }, undo: [{ of: 'drain', group: 'web', host: 'o1' }], snapshot: { groups: UNKNOWN } },
    { did: [] },
  ],
  [
    'start their clock again while no host is held',
    { hosts: { n1: gone(), o1: gone() } },
    { did: [], rollout: beat(0) },
  ],
]);
