import {
  admitted,
  ago,
  asked,
  atRest,
  baking,
  CANCELLED,
  closing,
  drainingFor,
  failed,
  failedCheck,
  failedInService,
  failure,
  NEW,
  NOW,
  OLD,
  old,
  pointedBack,
  proving,
  RESTORED,
  ROLLED_BACK,
  record,
  refresh,
  returning,
  rolling,
  serving,
  starting,
  stopping,
  task,
  UNKNOWN,
  untouched,
} from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const rolled = { n1: serving(), n2: serving() };
const ended = { refreshes: [refresh('Successful')] };
const enters = (phase) => ({ rollout: { phase: { since: NOW, ...phase } } });
const stillRolling = { rollout: { phase: { is: 'rolling', since: ago(1000) } } };
const poolUnknown = { snapshot: { warmPools: new Map([['web', UNKNOWN]]) } };
const leaving = { lifecycle: 'Terminating:Proceed', state: { is: 'released', hook: 'terminate', since: ago(5) } };

table('a group has rolled', { hosts: rolled, web: ended }, [
  [
    'when no old host is left and its refresh has ended',
    {},
    { ...enters({ is: 'closing' }), web: { refresh: undefined }, surveyIn: 1 },
  ],
  ['if it has no warm pool', { snapshot: { warmPools: new Map() } }, { phase: 'closing' }],
  ['and the next group then has its own trial', { jobs: untouched() }, enters({ is: 'trial', group: 'jobs' })],
  [
    'and one that has new work gets another turn',
    { jobs: {}, hosts: { j1: old({ group: 'jobs' }) } },
    enters({ is: 'rolling', group: 'jobs', batch: { is: 'landing' } }),
  ],
  ['not while an old host is left', { hosts: { o1: old() } }, stillRolling],
  [
    'not while one is in the warm pool',
    { hosts: { o1: old({ lifecycle: 'Warmed:Stopped', state: { is: 'pooled' } }) } },
    stillRolling,
  ],
  [
    'not while a forced refresh has a matching host left',
    { hosts: { o1: old({ source: 'lt-1:2', doomed: true }) } },
    stillRolling,
  ],
  ['not while one is terminating', { hosts: { o1: old(leaving) } }, stillRolling],
  ['not while a failed host is', { hosts: { n3: failedInService(leaving) } }, stillRolling],
  ['though a scale-in is taking a new one', { hosts: { n3: serving(leaving) } }, { phase: 'closing' }],
  ['not while a host is launching', { hosts: { n3: proving() }, web: { desired: 3 } }, stillRolling],
  ['not while one is being evicted', { hosts: { n2: { state: drainingFor('evicted') } } }, stillRolling],
  ['not while one is failed', { hosts: { n2: failedInService() } }, stillRolling],
  [
    'not while one is degraded',
    { hosts: { n2: { node: { disconnected: true } } } },
    { ...stillRolling, waitingFor: saying('n2') },
  ],
  [
    'not while one is unread',
    { hosts: { n2: { node: 'unknown' } } },
    { ...stillRolling, waitingFor: saying('complete list of the cluster') },
  ],
  [
    "not while the last batch's work is landing",
    {
      phase: rolling({ batch: { is: 'landing', since: NOW, healthy: [], landed: [] } }),
      hosts: { n2: { tasks: [starting()] } },
    },
    stillRolling,
  ],
  ['not while the refresh is running', { web: { refreshes: [refresh()] } }, stillRolling],
  ['not while the refresh is unknown', { web: { reads: { refreshes: UNKNOWN } } }, stillRolling],
  ['not while the warm pool is unknown', poolUnknown, stillRolling],
  ['not while it seems to launch something else', { web: { setting: OLD } }, stillRolling],
  ['not while another group is unread', { jobs: { missing: true } }, stillRolling],
  [
    'not without a last survey',
    { snapshot: { survey: false }, clock: { surveyAt: ago(-14) } },
    { ...stillRolling, surveyIn: 1 },
  ],
  [
    'never with an old host in standby',
    { hosts: { o1: old({ lifecycle: 'Standby', state: { is: 'aside' } }) } },
    { cause: 'launch-failed', verdict: { blamesImage: false }, message: saying('o1', 'standby') },
  ],
  [
    'with a new one in standby',
    { hosts: { n3: serving({ lifecycle: 'Standby', state: { is: 'aside' } }) } },
    { phase: 'closing' },
  ],
  [
    'with an old one that is retained',
    { hosts: { o1: old({ lifecycle: 'Warmed:Terminating:Retained', state: { is: 'aside' } }) } },
    { phase: 'closing' },
  ],
  [
    'not while one is still launching',
    { hosts: { o1: proving({ side: 'old', source: 'lt-1:1' }) }, web: { desired: 3 } },
    { did: ['start-refresh web'] },
  ],
]);

const cancelled = pointedBack({ refreshes: [refresh('Cancelled')] });
const stopped = (seconds, more) => ({ phase: stopping({ stoppedAt: ago(seconds), ...more }) });
const rejecting = { hosts: { n1: failed({ state: drainingFor('rejected'), tasks: [task()] }) } };
const isStopping = { phase: 'stopping' };
const served = { hosts: { n1: serving() } };

table('stopping', { ...stopped(60), hosts: { o1: old() }, web: cancelled }, [
  [
    'waits for the refresh to end',
    { web: { refreshes: [refresh()] } },
    { ...isStopping, waitingFor: saying('refresh') },
  ],
  ['waits for that of every group', { jobs: pointedBack() }, isStopping],
  ['waits while the refresh is unknown', { web: { reads: { refreshes: UNKNOWN } } }, { ...isStopping, wait: 2 }],
  [
    'waits for a refresh that may yet be listed',
    { web: pointedBack({ progress: { refresh: asked({ requestedAt: ago(5) }) }, refreshes: [] }) },
    isStopping,
  ],
  ['waits for the launch setting', { web: { setting: NEW, progress: {} } }, isStopping],
  ['notes when both are done', { phase: stopping() }, { rollout: { phase: { is: 'stopping', stoppedAt: NOW } } }],
  [
    'then gives a last launch a minute to be listed',
    stopped(59),
    { wait: 1, rollout: { phase: { stoppedAt: ago(59) } } },
  ],
  ['or twice the lag that AWS has shown', { ...stopped(99), clock: { readLag: 50 } }, isStopping],
  ['also if only one group has a gate', { ...stopped(59), jobs: untouched({ gated: false }) }, isStopping],
  ['does not if there never was a gate', { phase: stopping(), web: untouched({ gated: false }) }, { phase: 'closing' }],
  [
    'closes if no new host is in service',
    {},
    { ...enters({ is: 'closing', verdict: ROLLED_BACK }), web: { refresh: { id: 'ours' } } },
  ],
  ['waits five minutes for a rejected host', { ...stopped(299), ...rejecting }, { ...isStopping, wait: 4 }],
  ['then makes room for its tasks', { ...stopped(300), ...rejecting }, { phase: 'closing' }],
  [
    'does not wait for launches of the old version',
    { web: { desired: 3 }, hosts: { r1: proving(RESTORED), r2: admitted(RESTORED) } },
    { phase: 'closing' },
  ],
  [
    'replaces the new hosts that are in service',
    served,
    { ...enters({ is: 'returning', group: 'web', verdict: ROLLED_BACK }), web: { refresh: undefined } },
  ],
  [
    'takes the groups in reverse',
    { jobs: cancelled, hosts: { n1: serving(), j1: serving({ group: 'jobs' }) } },
    enters({ group: 'jobs' }),
  ],
  ['keeps them after a cancel', { ...stopped(60, { verdict: CANCELLED }), ...served }, { phase: 'closing' }],
  [
    'but not the failed ones',
    { ...stopped(60, { verdict: CANCELLED }), hosts: { n1: failedInService() } },
    { phase: 'returning' },
  ],
  [
    'keeps them where both ways launch the same',
    { web: { config: { forward: { setting: OLD } } }, ...served },
    { phase: 'closing' },
  ],
  [
    'keeps them where the setting is to be left',
    { web: { progress: { launch: { is: 'left' } } }, ...served },
    { phase: 'closing' },
  ],
  [
    'replaces nothing in a group that we never touched',
    { web: untouched(), hosts: { n1: failedInService() } },
    { phase: 'closing' },
  ],
  [
    'does not try again a way back that failed',
    { web: pointedBack({ progress: { wayBackFailed: true } }), hosts: { n1: failedInService() } },
    { phase: 'closing' },
  ],
]);

table('a group is back', { phase: returning(), hosts: { r1: serving(RESTORED) }, web: pointedBack(ended) }, [
  ['when no new host is left', {}, enters({ is: 'closing', verdict: ROLLED_BACK })],
  [
    'without a survey, or word of the warm pool',
    { snapshot: { ...poolUnknown.snapshot, survey: false } },
    { phase: 'closing' },
  ],
  ['not while one is', served, { phase: 'returning' }],
  ['not while one is terminating', { hosts: { n1: serving(leaving) } }, { phase: 'returning' }],
  [
    'unless a terminate step keeps it',
    {
      hosts: {
        n1: serving({
          lifecycle: 'Terminating:Wait',
          state: {
            is: 'draining',
            why: 'victim',
            since: ago(900),
            passed: [],
            kept: { since: ago(800), failures: 1, retryAt: ago(-60), failure: failure() },
          },
        }),
      },
    },
    { phase: 'closing' },
  ],
  [
    'when it has been deleted',
    { phase: returning({ group: 'jobs' }), jobs: { missing: true, gated: false, progress: { deleted: true } } },
    { phase: 'closing' },
  ],
]);

const open = atRest({ gated: false });
const baked = (seconds) => ({ clock: { bakingAt: ago(seconds) } });

table('closing', { phase: closing(), hosts: rolled, web: open }, [
  ['ends in success once all is undone', {}, { ...enters({ is: 'done' }), verdict: undefined }],
  ['goes on until then', { web: { gated: true } }, { phase: 'closing' }],
  [
    'keeps its verdict, and has no bake',
    { phase: closing({ verdict: CANCELLED }), web: pointedBack(open), config: { bakeTime: 600 } },
    { phase: 'done', verdict: CANCELLED },
  ],
  [
    'is followed by the bake',
    { config: { bakeTime: 600 } },
    { rollout: { phase: { is: 'baking', since: NOW }, clock: { bakingAt: NOW } } },
  ],
  [
    'does not start the bake afresh',
    { config: { bakeTime: 600 }, ...baked(100) },
    { rollout: { clock: { bakingAt: ago(100) } } },
  ],
  ['rolls again if a host is failed', { hosts: { n2: failedInService() } }, { phase: 'rolling' }],
  [
    'returns again if a new host got in',
    { phase: closing({ verdict: ROLLED_BACK }), web: pointedBack(open) },
    { phase: 'returning' },
  ],
  [
    'is no success while a failure is not yet judged',
    { hosts: { n2: failedInService({ failure: failure({ diagnosis: undefined }) }) } },
    { phase: 'baking' },
  ],
]);

table('the bake', { phase: baking(), config: { bakeTime: 600 }, ...baked(600), hosts: rolled, web: open }, [
  ['lasts bakeTime', baked(599), { phase: 'baking', waitingFor: saying('bake'), surveyIn: 1 }],
  ['then ends in success', {}, { ...enters({ is: 'done' }), verdict: undefined }],
  [
    'goes on while the only task is too young, as after a deploy',
    { hosts: { n1: { tasks: [task('api', 300)] } }, evidence: { services: [record('api', { hasPassed: true })] } },
    { phase: 'baking', waitingFor: saying('to last the bake time') },
  ],
  [
    'ends once that task is old enough',
    { hosts: { n1: { tasks: [task('api', 600)] } }, evidence: { services: [record('api', { hasPassed: true })] } },
    { phase: 'done', rollout: { evidence: { services: [{ hasPassed: true }] } } },
  ],
  [
    'ends with a survey',
    { snapshot: { survey: false }, clock: { surveyAt: ago(-14) } },
    { phase: 'baking', surveyIn: 2 },
  ],
  [
    'does not end while a host is degraded',
    { hosts: { n2: { node: { disconnected: true } } } },
    { phase: 'baking', waitingFor: saying('n2') },
  ],
  [
    'does not end while an alarm is unknown',
    { config: { alarms: ['errors'] }, snapshot: { alarms: UNKNOWN } },
    { phase: 'baking', waitingFor: saying('alarm errors') },
  ],
  [
    'does not end while a group seems to launch something else',
    { jobs: { ...open, setting: OLD } },
    { phase: 'baking' },
  ],
  [
    'gates a group again to replace a failed host',
    { ...baked(5), hosts: { n2: failedInService() } },
    { phase: 'rolling', did: ['put-hooks web'] },
  ],
]);

const awaitsControl = { phase: stopping({ verdict: failedCheck() }) };

table('stopping before a control', { ...awaitsControl, hosts: { o1: old() }, web: cancelled }, [
  [
    'goes straight on to it, and forgets the refresh that was cancelled',
    {},
    { ...enters({ is: 'control', group: 'web' }), web: { refresh: undefined } },
  ],
  [
    'remembers that refresh while one of its hosts is launching',
    { web: { desired: 2 }, hosts: { r1: proving(RESTORED) } },
    { phase: 'control', web: { refresh: { id: 'ours' } } },
  ],
  ['settles first if any group has hosts to replace', { jobs: cancelled, ...served }, isStopping],
  [
    'replaces those hosts before it',
    { phase: stopping({ verdict: failedCheck(), stoppedAt: ago(60) }), ...served },
    { phase: 'returning' },
  ],
]);

const canary = { undo: [{ of: 'canary', group: 'web', since: ago(900), lastSet: { desired: 1, at: ago(900) } }] };

table('closing, with a canary', { phase: closing(), hosts: { n1: serving() }, web: open }, [
  ['goes on to the bake, which removes it, even if no time is left', canary, { phase: 'baking' }],
  [
    'does not bake again once it has been removed',
    { config: { bakeTime: 600 }, clock: { bakedAt: ago(5) } },
    { phase: 'done' },
  ],
]);
