import {
  atRest,
  closing,
  failedInService,
  gone,
  held,
  NOW,
  old,
  pointedBack,
  proving,
  refresh,
  rolling,
  service,
  serving,
  stopping,
  trial,
  UNKNOWN,
} from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const fleet = { o1: old(), o2: old(), o3: old(), o4: old() };
const raised = (from, ...to) => ({ of: 'max-size', group: 'web', from, to });
const suspended = (name) => ({ of: 'process', group: 'web', name });
const journal = (...entries) => ({ rollout: { undo: [...entries, { of: 'hooks' }] } });
const atMaximum = (desired, more) => ({
  web: { desired, maxSize: 6, suspendedProcesses: ['AlarmNotification'] },
  undo: [raised(4, 6)],
  ...more,
});

table('MaxSize', { hosts: fleet }, [
  ['is not raised if it has room for the surge', { web: { maxSize: 6 } }, { did: [], ...journal() }],
  [
    'is raised and journalled if it has no room for the surge',
    { web: { maxSize: 5 } },
    { did: ['set-max-size web 6'], ...journal(raised(5, 6)) },
  ],
  ['is not raised a second time', { web: { maxSize: 6 }, undo: [raised(5, 6)] }, { did: [], ...journal(raised(5, 6)) }],
  [
    'is raised further as the group grows, and the journal keeps each value that we set',
    { web: { desired: 6, maxSize: 8 }, undo: [raised(7, 8)] },
    { did: ['set-max-size web 9'], ...journal(raised(7, 8, 9)) },
  ],
  ["is worked out from the owner's MaxSize, never from our raised one", atMaximum(5), { did: [] }],
  ['is raised by one if the desired capacity has reached it', atMaximum(6), { did: ['set-max-size web 7'] }],
  ['is not raised by one while a host is launching', atMaximum(6, { hosts: { n1: proving() } }), { did: [] }],
  [
    'is not raised for an instance refresh that terminates before it launches',
    { config: { minHealthyPercentage: 50, maxHealthyPercentage: 100 }, web: { maxSize: 4 } },
    { did: [] },
  ],
  [
    'is journalled afresh if the owner has changed it since we raised it',
    { web: { maxSize: 5 }, undo: [raised(4, 6)] },
    journal(raised(5, 6)),
  ],
  [
    "is raised by one to make room for a failed host's replacement",
    { hosts: { o1: serving(), o2: serving(), o3: serving(), o4: failedInService() }, web: { maxSize: 4 } },
    { did: ['suspend web AlarmNotification', 'set-max-size web 5'] },
  ],
]);

const restores = { did: ['set-max-size web 3'], warnings: [], ...journal(raised(3, 6)) };

table(
  'restoring MaxSize',
  {
    phase: closing(),
    hosts: { n1: serving(), n2: serving() },
    web: { maxSize: 6, refreshes: [refresh('Successful')] },
    undo: [raised(3, 6)],
  },
  [
    ['sets the value that the group had before', {}, restores],
    ['leaves the journal once a read shows the original value', { web: { maxSize: 3 } }, journal()],
    ['is skipped if the owner has set a new MaxSize', { web: { maxSize: 9 } }, { did: ['delete-hooks web'] }],
    [
      'is skipped if the owner has raised MinSize above the original MaxSize',
      { web: { minSize: 4 } },
      { did: ['delete-hooks web'] },
    ],
    ['goes ahead if MinSize equals the original MaxSize', { web: { minSize: 3 } }, restores],
    [
      'warns if it lowers the desired capacity',
      { web: { desired: 4 } },
      { rollout: { warnings: [{ code: 'scaled-back', message: saying('web', 'MaxSize of 3') }] } },
    ],
    ['does not warn if the desired capacity equals the original MaxSize', { web: { desired: 3 } }, { warnings: [] }],
    [
      'waits in the stopping phase, because a rollback may need the room',
      { phase: stopping({ stoppedAt: NOW }), web: pointedBack() },
      { ...restores, did: [] },
    ],
    [
      'does not wait for the other groups',
      { phase: rolling({ group: 'jobs' }), web: atRest(), jobs: {}, hosts: { j1: old({ group: 'jobs' }) } },
      { did: ['set-max-size web 3'] },
    ],
  ],
);

const ALARMS = 'AlarmNotification';
const isHeld = { did: [`suspend web ${ALARMS}`] };
const wasHeld = { web: { suspendedProcesses: [ALARMS] }, undo: [suspended(ALARMS)] };

table('the AlarmNotification process', { hosts: fleet }, [
  [
    'is suspended in a group at its MaxSize, so that scaling policies cannot use the raised one',
    { web: { maxSize: 4 } },
    { did: [`suspend web ${ALARMS}`, 'set-max-size web 6'], ...journal(raised(4, 6), suspended(ALARMS)) },
  ],
  [
    'stays in the journal while it is suspended',
    atMaximum(4, { undo: [raised(4, 6), suspended(ALARMS)] }),
    { did: [], ...journal(raised(4, 6), suspended(ALARMS)) },
  ],
  ['is not journalled if the owner had suspended it', atMaximum(4), journal(raised(4, 6))],
  [
    'is resumed once the suspension is no longer needed',
    wasHeld,
    { did: [`resume web ${ALARMS}`], ...journal(suspended(ALARMS)) },
  ],
  ['is not resumed if the owner had suspended it', { ...wasHeld, undo: [] }, { did: [] }],
  ['leaves the journal once it has been resumed', { ...wasHeld, web: {} }, { did: [], ...journal() }],
  [
    'is not resumed when the journal lists only another process',
    { web: { suspendedProcesses: [ALARMS, 'InstanceRefresh'] }, undo: [suspended('InstanceRefresh')] },
    { did: ['resume web InstanceRefresh'] },
  ],
]);

const scaled = { o1: old({ node: { scaled: true } }), n1: proving() };
const isShort = (name) => ({ services: [service('db'), service(name, { desired: 2 })] });

table("a capacity provider's managed scaling", { phase: trial(), hosts: scaled }, [
  ['is suspended during the trial', {}, isHeld],
  [
    'is suspended in the stopping phase',
    { phase: stopping(), web: { reads: { refreshes: UNKNOWN }, ...pointedBack() } },
    isHeld,
  ],
  ['is not suspended once the trial has passed', { phase: rolling() }, { did: [] }],
  [
    "is not suspended during another group's trial",
    { phase: trial({ group: 'jobs' }), jobs: {}, web: { desired: 2 }, hosts: { j1: old({ group: 'jobs' }) } },
    { did: [] },
  ],
  ['is not suspended before a new host has been launched', { hosts: { n1: gone() } }, { did: [] }],
  [
    'is resumed as soon as a service is short of tasks',
    { ...wasHeld, ...isShort('api') },
    { did: [`resume web ${ALARMS}`] },
  ],
  [
    'is suspended even if a daemon service is short of tasks',
    { services: [service(), service('logs', { desired: 2, isDaemon: true })] },
    isHeld,
  ],
  ['stays suspended while the services cannot be read', { ...wasHeld, services: 'unknown' }, { did: [] }],
  ['is not suspended by a poll between surveys', { snapshot: { survey: false } }, { did: [] }],
  [
    'is not suspended if the only host that could show it cannot be read',
    { hosts: { o1: { node: 'unknown' } } },
    { did: [] },
  ],
]);

const REFRESH = 'InstanceRefresh';
const paused = { web: { suspendedProcesses: [REFRESH] }, undo: [suspended(REFRESH)] };
const pauses = { did: [`suspend web ${REFRESH}`] };
const resumes = { did: [`resume web ${REFRESH}`] };

table(
  'the InstanceRefresh process, when a group scales out during the trial,',
  { phase: trial(), hosts: { o1: old(), n1: serving(), n2: proving() } },
  [
    ['is suspended, so that a later scale-in does not terminate old hosts', {}, pauses],
    [
      'is suspended before the added host is admitted',
      { web: { desired: 2 }, hosts: { n1: held({ times: { proven: NOW } }) } },
      { did: [`suspend web ${REFRESH}`, 'admit n1'] },
    ],
    ['is not suspended until the trial has a host at the gate', { ...paused, hosts: { n2: gone() } }, resumes],
    [
      'is not suspended for a new host that an earlier refresh left',
      { hosts: { n1: serving({ times: { launched: undefined } }) } },
      { did: [] },
    ],
    ['is not suspended for an added host of the old version', { hosts: { n1: { side: 'old' } } }, { did: [] }],
    ['is resumed when the trial ends', { ...paused, phase: rolling() }, resumes],
    [
      "is not suspended during another group's trial",
      { phase: trial({ group: 'jobs' }), jobs: {}, web: { desired: 3 }, hosts: { j1: old({ group: 'jobs' }) } },
      { did: [] },
    ],
    [
      'stays suspended in a rollback until the instance refresh has been cancelled',
      { ...paused, phase: stopping(), web: pointedBack(paused.web) },
      { did: ['cancel-refresh web'] },
    ],
    [
      'is resumed in a rollback once the instance refresh has ended',
      { ...paused, phase: stopping(), web: pointedBack(atRest(paused.web)), hosts: { n2: gone() } },
      resumes,
    ],
  ],
);
