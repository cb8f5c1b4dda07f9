import {
  ago,
  asked,
  atRest,
  baking,
  failedInService,
  failure,
  held,
  known,
  NOW,
  OLD,
  old,
  pointedBack,
  proving,
  refresh,
  returning,
  rolling,
  serving,
  stopping,
  TERMS,
  UNKNOWN,
  untouched,
} from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const fleet = { o1: old(), o2: old() };
const theirs = refresh('InProgress', { id: 'theirs', terms: undefined });
const ours = (more, refreshes) => ({ web: { progress: { refresh: asked(more) }, refreshes } });
const unanswered = { id: undefined, seen: undefined, requestedAt: ago(5) };
const terms = (more) => ({ actions: [{ type: 'start-refresh', terms: { ...TERMS, ...more } }] });
const noSkipping = { back: { setting: OLD, imageId: 'ami-old', skipMatching: false } };

table('starting an instance refresh', { hosts: fleet, web: atRest() }, [
  ["uses the fleet's healthy percentages", {}, { ...terms(), wait: 2 }],
  [
    'saves the request first, with the IDs of earlier instance refreshes so that they are not taken for ours',
    { web: { refreshes: [refresh('Successful', { id: 'earlier' })] } },
    { web: { refresh: { requestedAt: NOW, firstAt: NOW, earlierIds: ['earlier'], outdated: 2, fruitless: 0 } } },
  ],
  ['waits while the instance refreshes cannot be read', { web: { reads: { refreshes: UNKNOWN } } }, { did: [] }],
  [
    'is skipped if there is nothing to replace',
    { hosts: { o1: serving(), o2: serving() }, snapshot: { survey: false } },
    { did: [] },
  ],
  [
    'waits for a group that is not yet being rolled',
    { web: { refreshes: [refresh()], progress: {} }, jobs: untouched(), hosts: { j1: old({ group: 'jobs' }) } },
    { did: [] },
  ],
  ['turns SkipMatching off for a forced refresh', { config: { force: true } }, terms({ skipMatching: false })],
  [
    'sets MaxHealthyPercentage to leave room for one batch',
    { config: { batchSize: 2 } },
    terms({ maxHealthyPercentage: 200 }),
  ],
  [
    'launches one host at a time when only a failed one needs replacing',
    { hosts: { o1: serving(), o2: failedInService() } },
    terms({ maxHealthyPercentage: 100, skipMatching: false }),
  ],
  ['replaces protected hosts too while rolling forward', { web: { config: noSkipping } }, terms()],
]);

table(
  'starting the instance refresh of a rollback',
  { phase: returning(), hosts: { o1: old(), n1: serving() }, web: pointedBack(atRest()) },
  [
    ['keeps the old hosts, even if the refresh was forced', { config: { force: true } }, terms()],
    [
      'spares protected hosts where SkipMatching cannot be used',
      { web: { config: noSkipping }, hosts: { n1: { instance: { protected: false } } } },
      terms({ skipMatching: false, sparesProtected: true }),
    ],
    [
      'does not spare protected hosts if the group protects every new instance',
      { web: { config: noSkipping, protectsNewInstances: true } },
      terms({ skipMatching: false }),
    ],
    [
      "waits for someone else's instance refresh, and does not cancel it",
      { web: { refreshes: [theirs] } },
      { did: [], phase: 'returning', waitingFor: saying('theirs'), wait: 5 },
    ],
    [
      'is done again when another tool cancels it',
      { web: pointedBack({ refreshes: [refresh('Cancelled')] }) },
      { did: ['start-refresh web'], phase: 'returning' },
    ],
  ],
);

table('a StartInstanceRefresh whose reply was lost', { hosts: fleet }, [
  [
    'adopts a new instance refresh that has our preferences',
    ours(unanswered, [refresh()]),
    { did: [], web: { refresh: { id: 'ours', seen: true } } },
  ],
  [
    'does not adopt an instance refresh that existed before',
    ours({ ...unanswered, earlierIds: ['ours'] }, [refresh('Successful')]),
    {
      did: ['start-refresh web'],
      web: { refresh: { id: undefined, requestedAt: ago(5) } },
      rollout: { clock: { readLag: 0 } },
    },
  ],
  [
    'does not adopt an instance refresh with other preferences',
    ours(unanswered, [theirs]),
    { cause: 'cancelled', did: [] },
  ],
  [
    'is retried as the same request for two minutes',
    ours({ ...unanswered, requestedAt: ago(119) }, []),
    { web: { refresh: { requestedAt: ago(119) } } },
  ],
  [
    'is replaced by a new request after two minutes',
    ours({ ...unanswered, requestedAt: ago(120) }, []),
    { web: { refresh: { requestedAt: NOW } } },
  ],
  [
    'is not retried while the instance refreshes cannot be read',
    { web: { progress: { refresh: asked(unanswered) }, reads: { refreshes: UNKNOWN } } },
    { did: [], web: { refresh: { id: undefined } } },
  ],
]);

table('an instance refresh that AWS started and does not list yet', { hosts: fleet }, [
  [
    'is waited for, and the lag is noted',
    ours({ seen: false, requestedAt: ago(599) }, []),
    { did: [], wait: 5, rollout: { clock: { readLag: 599 } } },
  ],
  [
    'is started again after ten minutes',
    ours({ seen: false, requestedAt: ago(600) }, []),
    { did: ['start-refresh web'] },
  ],
  [
    'is not confused with a listed one that has another ID',
    ours({ seen: false, requestedAt: ago(5) }, [refresh('Successful', { id: 'other' })]),
    { web: { refresh: { id: 'ours', seen: false } } },
  ],
  [
    'is recorded as seen once it is listed',
    ours({ seen: false }, [refresh('Pending', { terms: undefined })]),
    { web: { refresh: { seen: true } } },
  ],
  [
    'does not add to the measured read lag if it was listed before',
    ours({ requestedAt: ago(50) }, []),
    { rollout: { clock: { readLag: 0 } } },
  ],
]);

table("other people's calls on instance refreshes", { hosts: fleet }, [
  ...['Cancelling', 'Cancelled', 'RollbackSuccessful'].map((status) => [
    `a refresh that is ${status} without our asking cancels the rollout`,
    { web: { refreshes: [refresh(status)] } },
    {
      verdict: { outcome: 'cancelled' },
      message: saying('Someone else cancelled', 'ours of web', 'CloudTrail'),
      did: [],
    },
  ]),
  [
    "someone else's instance refresh cancels the rollout, and is left to run",
    { web: { refreshes: [theirs, refresh('Failed')] } },
    { verdict: { outcome: 'cancelled' }, message: saying('Someone else started', 'theirs of web'), did: [] },
  ],
  [
    'our own cancel is not mistaken for theirs',
    ours({ cancelled: true }, [refresh('Cancelled')]),
    { phase: 'rolling', did: ['start-refresh web'] },
  ],
  [
    'our next instance refresh waits for our cancel to end',
    ours({ cancelled: true }, [refresh('Cancelling')]),
    { did: [], waitingFor: saying('ours') },
  ],
]);

table('a rollout in the stopping phase', { phase: stopping(), hosts: fleet, web: pointedBack() }, [
  [
    'cancels our instance refresh, and remembers that it did',
    {},
    { did: ['cancel-refresh web'], web: { refresh: { id: 'ours', cancelled: true } } },
  ],
  [
    "never cancels someone else's instance refresh that followed ours",
    { web: { refreshes: [theirs, refresh('Failed')] } },
    { did: [] },
  ],
  [
    "never cancels someone else's instance refresh that has our preferences",
    { web: { refreshes: [refresh('InProgress', { id: 'theirs' })] } },
    { did: [] },
  ],
  [
    "never cancels someone else's instance refresh when we started none",
    { web: pointedBack({ ...atRest(), refreshes: [theirs] }) },
    { did: [] },
  ],
  [
    'cancels nothing while the instance refreshes cannot be read',
    { web: { reads: { refreshes: UNKNOWN } } },
    { did: [] },
  ],
  ['does not cancel twice', { web: { refreshes: [refresh('Cancelling')] } }, { did: [] }],
]);

const failedFor = (seconds) => ({
  hosts: { n1: serving(), n2: failedInService({ failure: failure({ at: ago(seconds) }) }) },
});
const failedLaunches = known([{ startedAt: ago(5), text: 'InsufficientInstanceCapacity' }]);

table('a running instance refresh', { hosts: fleet }, [
  ['is left to run', {}, { did: [] }],
  [
    'is cancelled again if our cancel did not arrive',
    ours({ cancelled: true }, [refresh()]),
    { did: ['cancel-refresh web'], wait: 2 },
  ],
  ['is left to end by itself when no old host remains', { hosts: { o1: serving(), o2: serving() } }, { did: [] }],
  [
    'is left to fill a gap in capacity when no old host remains',
    { hosts: { o1: serving(), o2: proving() }, web: { desired: 2 } },
    { did: [] },
  ],
  [
    'is cancelled when it launches a surplus host',
    { hosts: { o1: serving(), o2: proving() } },
    { did: ['cancel-refresh web'] },
  ],
  ["gets two minutes to launch a failed host's replacement", failedFor(119), { did: [] }],
  [
    'is cancelled if it has launched no replacement in two minutes, so that another can start',
    failedFor(120),
    { did: ['cancel-refresh web'] },
  ],
  [
    'gets its two minutes from its own start, if that is later than the failure',
    { ...failedFor(200), ...ours({ requestedAt: ago(119) }, [refresh()]) },
    { did: [] },
  ],
  ['is kept while a replacement boots', { hosts: { ...failedFor(200).hosts, n3: proving() } }, { did: [] }],
  ['is kept while its launches fail', { ...failedFor(200), web: { reads: { failedLaunches } } }, { did: [] }],
  [
    'is kept while the failed launches cannot be read',
    { ...failedFor(200), web: { reads: { failedLaunches: UNKNOWN } } },
    { did: [] },
  ],
]);

const gaveUp = (more) => ours(more, [refresh('Failed', { reason: 'No progress for an hour.' })]);
const restarted = (fruitless) => ({ did: ['start-refresh web'], web: { refresh: { fruitless, firstAt: ago(1100) } } });
const heldFor = (seconds) => ({ n1: held({ node: 'unknown', times: { launched: ago(seconds) } }) });

table('an instance refresh that AWS ended as Failed', { hosts: fleet }, [
  ['is started again', gaveUp({}), restarted(1)],
  ['is started again a second time', gaveUp({ fruitless: 1 }), restarted(2)],
  [
    'fails the rollout if it is the third in a row to replace nothing',
    gaveUp({ fruitless: 2 }),
    {
      cause: 'launch-failed',
      verdict: { blamesImage: false },
      message: saying('web as Failed with 2', 'No progress', 'activity'),
    },
  ],
  [
    'does not count towards the limit of three if it replaced a host',
    gaveUp({ fruitless: 2, outdated: 3 }),
    restarted(0),
  ],
  [
    'does not count towards the limit if we held a host for half an hour',
    { ...gaveUp({ fruitless: 2 }), hosts: heldFor(1800) },
    restarted(0),
  ],
  [
    'counts towards the limit if we held a host for less than half an hour',
    { ...gaveUp({}), hosts: heldFor(1799) },
    restarted(1),
  ],
  [
    'counts towards the limit however long ago a host in service was launched',
    { ...gaveUp({}), hosts: { n1: serving({ times: { launched: ago(5000) } }) } },
    restarted(1),
  ],
  ['does not count towards the limit if we cancelled it', gaveUp({ fruitless: 2, cancelled: true }), restarted(0)],
  [
    'counts towards the limit if AWS never listed it',
    ours({ fruitless: 2, seen: false }, []),
    { message: saying('as unlisted') },
  ],
  ['does not count towards the limit if it never started', ours({ fruitless: 2, id: undefined }, []), restarted(0)],
]);

const kept = serving({
  lifecycle: 'Terminating:Wait',
  state: {
    is: 'draining',
    why: 'victim',
    since: ago(900),
    passed: [],
    kept: { since: ago(800), failures: 1, retryAt: ago(-60), failure: failure() },
  },
});

table(
  'an instance refresh that waits for a host whose terminate step keeps failing',
  { hosts: { o1: old(), n1: serving(), n2: kept } },
  [
    ['is left to run while rolling forward', {}, { web: { refresh: lacking('cancelled') } }],
    [
      'is cancelled in a rollback, so that another can replace the other hosts',
      { phase: returning() },
      { web: { refresh: { cancelled: true } } },
    ],
  ],
);

const isOver = { refreshes: [refresh('Successful')] };
const remembered = { web: { refresh: { id: 'ours' } } };

// While the rollout remembers an instance refresh, the group's hosts stay protected from scale-in.
table(
  'an ended instance refresh of a group that is no longer being rolled',
  { phase: rolling({ group: 'jobs' }), web: isOver, jobs: {}, hosts: { n1: serving(), j1: old({ group: 'jobs' }) } },
  [
    ['is forgotten', {}, { web: { refresh: undefined } }],
    [
      'is forgotten in the bake',
      { phase: baking(), config: { bakeTime: 9000 }, hosts: { j1: serving({ group: 'jobs' }) } },
      { web: { refresh: undefined } },
    ],
    [
      'is remembered while one of its hosts is launching',
      { web: { desired: 2 }, hosts: { n2: proving() } },
      remembered,
    ],
    ['is remembered while the rollout is stopping', { phase: stopping() }, remembered],
  ],
);
