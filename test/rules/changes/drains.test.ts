import {
  atRest,
  baking,
  closing,
  failed,
  failedInService,
  failure,
  NOW,
  old,
  pointedBack,
  ROLLED_BACK,
  serving,
  stopping,
  task,
  terminating,
} from '../kit/index.ts';
import { table } from '../kit/table.ts';

const entry = (host) => ({ of: 'drain', group: 'web', host });
const journal = (...hosts) => ({ rollout: { undo: [...hosts.map(entry), { of: 'hooks' }] } });
const open = { node: { standing: 'open' }, tasks: [task()] };
const fleet = { o1: old(), o2: old(), n0: serving() };
const crashesAfter = (ranFor) => ({
  ...open,
  failure: failure({ check: 'tasks', afterSeconds: ranFor }),
});
const back = { phase: stopping({ stoppedAt: NOW }), web: pointedBack(atRest()) };

table('setting a host to DRAINING', { hosts: fleet }, [
  [
    'comes first for a failed host, and is journalled',
    { hosts: { n1: failedInService(open) } },
    { did: ['drain n1'], ...journal('n1') },
  ],
  [
    'is not repeated for a host that is already draining',
    { hosts: { n1: failedInService() }, undo: [entry('n1')] },
    { did: [], ...journal('n1') },
  ],
  [
    'is not journalled if someone else drained the host',
    { hosts: { n1: failedInService() } },
    { did: [], ...journal() },
  ],
  [
    'is done for a failed host even if a survey cannot read it',
    { hosts: { n1: failedInService({ node: 'unknown' }) } },
    { did: ['drain n1'] },
  ],
  [
    'is not done by a poll that did not read the host',
    { hosts: { n1: failedInService({ node: 'unknown' }) }, snapshot: { survey: false } },
    { did: [] },
  ],
  [
    'is not journalled for a terminating host, which never comes back',
    { hosts: { o3: terminating(open) } },
    { did: ['drain o3'], ...journal() },
  ],
  [
    'is journalled for a host that returns to the warm pool',
    { hosts: { o3: terminating({ ...open, lifecycle: 'Warmed:Pending:Wait' }) } },
    journal('o3'),
  ],
  [
    'waits until the hook holds the terminating host',
    { hosts: { o3: terminating({ ...open, lifecycle: 'Terminating' }) } },
    { did: [] },
  ],
  [
    'is not done for a terminating host once the gate is off',
    {
      phase: baking(),
      config: { bakeTime: 60 },
      web: atRest({ gated: false }),
      hosts: { o1: serving(), o2: terminating(open) },
    },
    { did: [] },
  ],
  [
    'is not undone for a host that has been released',
    {
      hosts: {
        n1: failed({ failure: undefined, state: { is: 'released', hook: 'launch', since: NOW, answeredAt: NOW } }),
      },
      undo: [entry('n1')],
    },
    { did: [], ...journal('n1') },
  ],
  [
    'is not done for a failed host in standby',
    { hosts: { n1: failedInService({ ...open, lifecycle: 'Standby', state: { is: 'aside' } }) } },
    { did: [] },
  ],
  [
    'is done in a rollback for a host whose tasks crash within two minutes',
    { ...back, hosts: { n1: failedInService(crashesAfter(119)) } },
    { did: ['drain n1'] },
  ],
  [
    'is not done in a rollback for a host whose tasks run two minutes before they crash',
    { ...back, hosts: { n1: failedInService(crashesAfter(120)) } },
    { did: [] },
  ],
  [
    'is done outside a rollback, even if the tasks run two minutes before they crash',
    { hosts: { n1: failedInService(crashesAfter(120)) } },
    { did: ['drain n1'] },
  ],
  [
    'is done in a rollback for a failed host at the gate, however long its tasks run',
    { ...back, web: pointedBack(), hosts: { n1: failed(crashesAfter(120)) } },
    { did: ['cancel-refresh web', 'drain n1'] },
  ],
  [
    "is not done for a terminating host whose own group's gate is already off",
    {
      phase: closing(),
      web: atRest({ gated: false }),
      jobs: atRest(),
      undo: [entry('o2')],
      hosts: { o1: serving(), o2: terminating(open) },
    },
    { did: ['delete-hooks jobs'] },
  ],
]);

table(
  'setting a host back to ACTIVE',
  { hosts: { ...fleet, o1: old({ node: { standing: 'closed' } }) }, undo: [entry('o1')] },
  [
    [
      'is done for a host that we drained, which stays in the journal until that has worked',
      {},
      { did: ['activate o1'], ...journal('o1') },
    ],
    ['is not done for a host that someone else drained', { undo: [] }, { did: [] }],
    ['is done even if the host cannot be read', { hosts: { o1: { node: 'unknown' } } }, { did: ['activate o1'] }],
    ['is not needed if the host is already ACTIVE', { hosts: { o1: old({ node: {} }) } }, { did: [], ...journal() }],
    [
      'is not done for a terminating host',
      { hosts: { o1: terminating({ lifecycle: 'Terminating' }) } },
      { did: [], ...journal() },
    ],
    [
      'is done at the end even for a failed host that has to stay',
      {
        phase: closing({ verdict: ROLLED_BACK }),
        web: atRest({ progress: { launch: { is: 'left' } } }),
        hosts: { o1: failedInService() },
      },
      { did: ['activate o1'] },
    ],
  ],
);
