import { expect } from 'vitest';
import {
  atRest,
  CANCELLED,
  closing,
  failedInService,
  failure,
  gone,
  NOW,
  OLD,
  old,
  pointedBack,
  proving,
  ROLLED_BACK,
  refresh,
  returning,
  serving,
  stopping,
  task,
  trial,
  UNKNOWN,
  untouched,
} from '../kit/index.ts';
import { table } from '../kit/table.ts';

const bare = { instance: { protected: false } };
const entry = (host, from = false) => ({ of: 'protection', group: 'web', host, from });
const journal = (...entries) => ({ rollout: { undo: [...entries, { of: 'hooks' }] } });

table('scale-in protection', { hosts: { o1: old(bare), o2: old() } }, [
  [
    'goes on the hosts in service that had none, and is journalled',
    { hosts: { n1: proving() } },
    { did: ['protect o1'], ...journal(entry('o1')) },
  ],
  ['is set before the instance refresh starts', { web: atRest() }, { did: ['protect o1', 'start-refresh web'] }],
  [
    'is not set in a group that has no instance refresh',
    { jobs: untouched(), hosts: { o1: { group: 'jobs' } } },
    { did: [] },
  ],
  [
    'is set in a group without an instance refresh while the gate holds one of its launches',
    { jobs: untouched(), hosts: { o1: { group: 'jobs' }, n1: proving({ group: 'jobs' }) } },
    { did: expect.arrayContaining(['protect o1']) },
  ],
  [
    'stays in the journal while it is wanted',
    { undo: [entry('o2')], hosts: { o1: gone() } },
    { did: [], ...journal(entry('o2')) },
  ],
  ['stays on while stopping', { phase: stopping(), web: pointedBack() }, { did: ['protect o1', 'cancel-refresh web'] }],
  ['covers every host of a weighted group', { web: { weighted: true, desired: 1 } }, { did: ['protect o1'] }],
  [
    'is not set in a group until that group has its own hooks',
    { jobs: { gated: false }, hosts: { o1: gone(), j1: old({ group: 'jobs', source: 'lt-1:2' }) } },
    {
      did: ['put-hooks jobs'],
      rollout: {
        undo: [
          { group: 'web', seen: true },
          { group: 'jobs', seen: false },
        ],
      },
    },
  ],
]);

const stopped = (verdict) => ({
  phase: stopping({ verdict, stoppedAt: NOW }),
  web: pointedBack({ refreshes: [refresh('Cancelled')] }),
});
const protects = (id) => ({ did: [`protect ${id}`] });

table(
  'in a group above its desired capacity, scale-in protection',
  { hosts: { o1: old(bare), n1: serving(bare) }, web: { desired: 1 } },
  [
    ['goes to the new hosts while rolling forward', {}, protects('n1')],
    ['goes to the old hosts until the trial has passed', { phase: trial() }, protects('o1')],
    ['goes to the old hosts in a rollback', stopped(ROLLED_BACK), protects('o1')],
    ['goes to the new hosts after a cancel', { ...stopped(CANCELLED), hosts: { o2: old(bare) } }, protects('n1')],
    [
      'does not go to a new host that has failed',
      { hosts: { n1: failedInService({ ...bare, failure: failure({ diagnosis: undefined }) }) } },
      protects('o1'),
    ],
    [
      'does not go to a new host that is unhealthy',
      { hosts: { n1: { instance: { protected: false, healthy: false } } } },
      protects('o1'),
    ],
    [
      'does not go to a new host whose ECS agent is disconnected',
      { hosts: { n1: { node: { disconnected: true } } } },
      protects('o1'),
    ],
    ['still goes to a new host that ECS cannot describe', { hosts: { n1: { node: 'unknown' } } }, protects('n1')],
    [
      'is not added if the owner already protects an equally good host',
      { hosts: { o1: serving({ instance: {} }) } },
      { did: [] },
    ],
    [
      'moves from an old host to a better one',
      { hosts: { o1: { instance: {} } }, undo: [entry('o1')] },
      { did: ['protect n1', 'unprotect o1'] },
    ],
  ],
);

const managed = { web: { protectsNewInstances: true } };
const scaled = (more) => ({ hosts: { n1: { node: { scaled: true }, ...more } } });
const undone = { did: ['unprotect n1'], ...journal(entry('n1')) };
const left = { did: ['delete-hooks web'], ...journal() };
const ended = { refreshes: [refresh('Successful')] };

table(
  'undoing scale-in protection',
  { phase: closing(), hosts: { n1: serving(), n2: serving() }, web: ended, undo: [entry('n1')] },
  [
    ['unprotects only the hosts that we protected', {}, undone],
    ['leaves the journal once a read shows the host unprotected', { hosts: { n1: bare } }, left],
    [
      'restores protection that the owner had set',
      { hosts: { n1: bare }, undo: [entry('n1', true)] },
      { did: ['protect n1'] },
    ],
    ['waits while the gate holds a launch', { hosts: { n3: proving() }, web: { desired: 3 } }, { did: [] }],
    [
      'leaves a host with tasks protected if a capacity provider manages protection',
      { ...managed, ...scaled({ tasks: [task()] }) },
      left,
    ],
    [
      "unprotects a capacity provider's host that runs only daemons",
      { ...managed, ...scaled({ tasks: [task('logs', 99, { kind: 'daemon' })] }) },
      undone,
    ],
    [
      "leaves a capacity provider's host protected if its tasks are unknown but ECS counts some",
      { ...managed, ...scaled({ tasks: 'unknown', node: { scaled: true, load: 1 } }) },
      left,
    ],
    [
      "unprotects a capacity provider's host if its tasks are unknown and ECS counts none",
      { ...managed, ...scaled({ tasks: 'unknown' }) },
      undone,
    ],
    [
      'unprotects a host with tasks if no capacity provider scales the group',
      { ...managed, hosts: { n1: { tasks: [task()] } } },
      undone,
    ],
    ['unprotects a host with tasks if the group does not protect new instances', scaled({ tasks: [task()] }), undone],
    ['unprotects a host that ECS cannot describe', { ...managed, hosts: { n1: { node: 'unknown' } } }, undone],
    [
      'waits for a survey to learn whether a capacity provider manages protection',
      { ...managed, snapshot: { survey: false } },
      { ...undone, did: [] },
    ],
    [
      'unprotects a host in standby',
      { hosts: { n1: { lifecycle: 'Standby', state: { is: 'aside' }, instance: { protected: true } } } },
      undone,
    ],
  ],
);

const noSkipping = { config: { back: { setting: OLD, imageId: 'ami-old', skipMatching: false } } };

table(
  'a rollback that cannot use SkipMatching',
  { phase: returning(), web: pointedBack(noSkipping), hosts: { o1: old(bare), n1: serving() } },
  [
    [
      'leaves only the new hosts unprotected',
      {},
      { did: ['protect o1', 'unprotect n1'], ...journal(entry('o1'), entry('n1', true)) },
    ],
    [
      "does not mistake protection that we added for the owner's",
      { undo: [entry('n1')] },
      journal(entry('o1'), entry('n1')),
    ],
    [
      'protects as many old hosts as the desired capacity',
      { web: { desired: 1 } },
      { did: ['protect o1', 'unprotect n1'] },
    ],
    [
      'unprotects no new host while another group is being rolled back',
      {
        phase: returning({ group: 'jobs' }),
        jobs: pointedBack(),
        hosts: { j1: serving({ group: 'jobs' }) },
        web: { reads: { refreshes: UNKNOWN } },
      },
      protects('o1'),
    ],
    [
      'differs from one with SkipMatching, which leaves the new hosts protected',
      { web: { config: {} } },
      protects('o1'),
    ],
  ],
);
