// The canary is the single host that a refresh launches to test the change on a group that has no hosts.
import { expect, it } from 'vitest';
import {
  ago,
  atRest,
  baking,
  CANCELLED,
  closing,
  control,
  failed,
  failedCheck,
  failedInService,
  failingCall,
  failure,
  type Given,
  gone,
  held,
  NEW,
  OLD,
  old,
  pointedBack,
  poll,
  proving,
  returning,
  rolling,
  serving,
  stopping,
  task,
  terminating,
  trial,
  untouched,
  version,
} from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const entry = (desired?: 0 | 1, seconds = 100) =>
  ({
    of: 'canary',
    group: 'web',
    since: ago(200),
    ...(desired !== undefined && { lastSet: { desired, at: ago(seconds) } }),
  }) as const;
const hasCanary = (expected) => ({
  rollout: { undo: expect.toSatisfy((undo) => undo.some(({ of }) => of === 'canary') === expected) },
});
const setsSize = (...sizes) => ({
  did: expect.toSatisfy(
    (did) =>
      `${did.filter((each) => each.startsWith('set-desired'))}` === `${sizes.map((size) => `set-desired web ${size}`)}`,
  ),
});
const launches = { ...setsSize(1), ...hasCanary(true) };
const keeps = { ...setsSize(), ...hasCanary(true) };
const leavesAlone = { ...setsSize(), ...hasCanary(false) };
const skips = { ...leavesAlone, phase: 'closing' };
const twin = (more = {}) => ({
  jobs: atRest(more),
  hosts: { j1: serving({ group: 'jobs' }), j2: serving({ group: 'jobs', ...POOLED }) },
});
const lostNew = (more) => ({ hosts: { n1: gone({ side: 'new', ...more }) } });
const POOLED = { lifecycle: 'Warmed:Stopped', state: { is: 'pooled' } } as const;

table('an empty group', { web: atRest() }, [
  [
    'is raised to one host, and waits for it',
    {},
    { ...launches, phase: 'rolling', waitingFor: 'a first instance in web', wait: 2 },
  ],
  ['is not raised until it points at the new version', { web: { setting: OLD } }, leavesAlone],
  [
    'is not raised while another group is being rolled',
    {
      phase: rolling({ group: 'jobs' }),
      jobs: { config: { forward: { setting: version('7') } }, setting: version('7') },
      hosts: { j1: old({ group: 'jobs' }) },
    },
    leavesAlone,
  ],
  ['has its warm pool refreshed first', { hosts: { w1: old(POOLED) } }, leavesAlone],
  [
    'is not raised if something else has asked for a host',
    { web: { desired: 1 } },
    { ...leavesAlone, phase: 'rolling' },
  ],
  ['launches no canary if its MaxSize is 0', { web: { maxSize: 0 } }, skips],
  ['launches no canary for the `rollback` command', { config: { isRollback: true } }, skips],
  ['launches no canary for the `try` command', { config: { trialOnly: true } }, skips],
  ['launches no canary while rolling back', { phase: returning(), web: pointedBack(atRest()) }, skips],
  ['needs no canary if another group with the same launch setting has hosts', twin(), skips],
  [
    'needs a canary if the other group has a different launch setting',
    twin({ config: { forward: { setting: version('7') } }, setting: version('7') }),
    launches,
  ],
  [
    'needs a canary if the other group has no host in service',
    { jobs: atRest(), hosts: { j1: serving({ group: 'jobs', ...POOLED }) } },
    launches,
  ],
  ['needs no canary if a new host served before the group emptied', lostNew({}), skips],
  ['needs a canary if its only new host failed', lostNew({ failure: failure() }), launches],
  ['needs a canary if its only new host never served', lostNew({ times: { served: undefined } }), launches],
  ['needs a canary if only old hosts served', { hosts: { o1: gone() } }, launches],
]);

const raised = { web: atRest({ desired: 1 }), undo: [entry(1)] };

table('a canary', raised, [
  ['is asked for again if the call did not go through', { web: { desired: 0 }, undo: [entry()] }, launches],
  ['is not asked for again if the call worked and only its reply was lost', { undo: [entry()] }, keeps],
  [
    'is not proven by entering service unchecked',
    { hosts: { n1: proving({ lifecycle: 'InService' }) } },
    { phase: 'rolling', waitingFor: 'a first instance in web' },
  ],
  ['is admitted once it is proven', { hosts: { n1: held() } }, { ...keeps, states: { n1: 'admitted' } }],
  [
    'is replaced if it fails',
    { hosts: { n1: failed() } },
    { ...keeps, verdict: undefined, states: { n1: 'released' } },
  ],
  [
    'stays when the gate comes off for the bake',
    { phase: closing(), hosts: { n1: serving() } },
    { ...keeps, did: ['delete-hooks web'] },
  ],
  [
    'keeps its place for the control host after a failed check',
    { phase: stopping({ verdict: failedCheck() }), web: pointedBack(atRest({ desired: 1 })) },
    keeps,
  ],
  [
    'is removed if the failed check was in another group',
    { phase: stopping({ verdict: failedCheck('boot', { group: 'jobs' }) }), web: pointedBack(atRest({ desired: 1 })) },
    setsSize(0),
  ],
  [
    'is removed after a cancel',
    { phase: stopping({ verdict: CANCELLED }), web: pointedBack(atRest({ desired: 1 })) },
    setsSize(0),
  ],
  [
    'is launched for a control, on the old version',
    { phase: control(), web: pointedBack(atRest({ desired: 0 })), undo: [] },
    { ...launches, did: ['set-desired web 1'] },
  ],
  [
    'is not launched for a control if the fleet allows no control host',
    { phase: control(), web: pointedBack(atRest({ desired: 0 })), undo: [], config: { mayLaunchControl: false } },
    leavesAlone,
  ],
]);

table(
  'when someone else resizes a group that has a canary',
  { ...raised, hosts: { n1: serving() }, phase: baking(), config: { bakeTime: 5000 } },
  [
    ['a desired capacity above one is left as they set it', { web: { desired: 2 }, undo: [entry(1, 5)] }, leavesAlone],
    ['a MinSize of one is left as they set it', { web: { minSize: 1 } }, leavesAlone],
    ['a desired capacity of zero is left as they set it', { web: { desired: 0 }, undo: [entry(1, 30)] }, leavesAlone],
    [
      'a zero within 30 seconds of our write is taken for a stale read',
      { web: { desired: 0 }, undo: [entry(1, 29)] },
      { ...keeps, wait: 3 },
    ],
    ['a host that they ask for after the canary was removed stays', { undo: [entry(0, 30)] }, leavesAlone],
    ['a one within 30 seconds of the removal is taken for a stale read', { undo: [entry(0, 29)] }, keeps],
  ],
);

const baked = { ...raised, clock: { bakedAt: ago(5) }, hosts: { n1: serving() } };
const removing = { web: { desired: 0 }, undo: [entry(0)] };

table('after the bake, the canary', baked, [
  ['is removed', {}, { ...setsSize(0), ...hasCanary(true) }],
  [
    'stays if a service now runs on it, with a warning',
    { hosts: { n1: { tasks: [task()] }, n2: serving() } },
    { ...leavesAlone, rollout: { warnings: [{ code: 'canary-kept', message: saying('web', 'tasks') }] } },
  ],
  [
    'is removed if it runs only daemon tasks',
    { hosts: { n1: { tasks: [task('logs', 900, { kind: 'daemon' })] } } },
    setsSize(0),
  ],
  [
    'is removed if it has failed, even with tasks on it',
    { hosts: { n1: failedInService({ tasks: [task()] }) } },
    setsSize(0),
  ],
  [
    'is removed if the only tasks are on a terminating host',
    { hosts: { n2: terminating({ tasks: [task()] }) } },
    setsSize(0),
  ],
  ['is not removed while its tasks are unknown', { hosts: { n1: { tasks: 'unknown' } } }, { ...keeps, surveyIn: 1 }],
  [
    'is removed in a rollback once reading its tasks has failed for ten minutes',
    {
      hosts: { n1: { tasks: 'unknown' } },
      phase: stopping(),
      rollout: { troubles: [failingCall('the cluster', 600)] },
    },
    setsSize(0),
  ],
  [
    'loses its protection from scale-in',
    removing,
    { ...keeps, did: ['unprotect n1'], waitingFor: 'the canary to terminate' },
  ],
  [
    'is not unprotected if it is already terminating',
    { ...removing, hosts: { n1: { listed: 'Terminating', instance: { protected: true } } } },
    { ...keeps, did: [] },
  ],
  [
    'is not unprotected if it has no scale-in protection',
    { ...removing, hosts: { n1: { instance: { protected: false } } } },
    { ...keeps, did: [] },
  ],
  ['leaves the journal when it has gone', { ...removing, hosts: { n1: { listed: false } } }, leavesAlone],
  ['leaves the journal when it is back in the warm pool', { ...removing, hosts: { n1: POOLED } }, leavesAlone],
]);

it('a canary is launched, proven, baked for 15 minutes, drained and removed', () => {
  const n1 = { unmet: true, source: 'lt-1:2', lifecycle: 'Pending:Wait', instance: { protected: false } };
  const story: [number, Given, string, string[]][] = [
    [2, { web: { gated: true, setting: NEW } }, 'rolling', ['set-desired web 1']],
    [60, { web: { desired: 1 }, hosts: { n1 } }, 'rolling', ['admit n1']],
    [5, { hosts: { n1: { listed: 'InService' } } }, 'closing', ['delete-hooks web']],
    [1, { web: { gated: false } }, 'baking', []],
    [898, {}, 'baking', []],
    [1, {}, 'rolling', ['put-hooks web', 'set-desired web 0']],
    [5, { web: { gated: true, desired: 0 }, hosts: { n1: { listed: 'Terminating:Wait' } } }, 'closing', ['drain n1']],
    [30, { hosts: { n1: { listed: false } } }, 'closing', ['delete-hooks web']],
    [1, { web: { gated: false } }, 'done', []],
  ];
  let result = poll({ phase: trial(), config: { bakeTime: undefined }, web: untouched({ gated: false }) });
  expect(result.did).toEqual(['put-hooks web', 'point-forward web']);
  for (const [seconds, changes, phase, did] of story) {
    result = result.after(seconds, changes);
    expect([result.phase, result.did]).toEqual([phase, did]);
  }
  expect(result).toMatchObject({ verdict: undefined, rollout: { undo: [], evidence: { hostProven: true } } });
});

const scaledIn = (more = {}) => gone({ side: 'new', times: { served: undefined }, ...more });
const triesAgain = { verdict: undefined };

table(
  'a group that is emptied each time that a canary launches',
  { web: atRest(), hosts: { n1: scaledIn(), n2: scaledIn(), n3: scaledIn() } },
  [
    [
      'ends the refresh after the third canary is lost',
      {},
      { cause: 'untried', message: saying('web', 'zero', 'activity history') },
    ],
    ['does not end the refresh while its desired capacity is one', { web: { desired: 1 } }, triesAgain],
    ['does not end the refresh once a canary has served', { hosts: { n3: gone({ side: 'new' }) } }, triesAgain],
    ['does not count a canary that failed', { hosts: { n3: { failure: failure() } } }, triesAgain],
    ['does not count an old host', { hosts: { n3: { side: 'old' } } }, triesAgain],
    ['does not count a canary that is still launching', { hosts: { n3: proving() } }, triesAgain],
    ["does not count another group's canary", { jobs: atRest(), hosts: { n3: { group: 'jobs' } } }, triesAgain],
  ],
);
