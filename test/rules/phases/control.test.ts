// The control: the old version, put through the check that the change failed.
import { expect, it } from 'vitest';
import {
  ago,
  atRest,
  control,
  crash,
  drainingFor,
  failed,
  failedCheck,
  failingCall,
  failure,
  gone,
  held,
  known,
  old,
  onTrial,
  pointedBack,
  poll,
  proving,
  RESTORED,
  record,
  refresh,
  returning,
  service,
  serving,
  starting,
  stopping,
  task,
  terminating,
} from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const back = pointedBack(atRest({ progress: { bootCheck: true } }));
const fleet = { phase: control(), web: back, hosts: { o1: old(), o2: old() } };
const awaiting = (check, more?) => ({ phase: control({ verdict: failedCheck(check, more) }) });
const lost = (more?) => gone({ ...RESTORED, times: { served: undefined }, failure: failure(more) });
const passes = (instanceId) => ({ control: { result: 'passed', instanceId }, verdict: { blamesImage: true } });
const fails = (instanceId) => ({ control: { result: 'failed', instanceId }, verdict: { blamesImage: false } });
const unavailable = { control: { result: 'unavailable' }, verdict: { blamesImage: true } };
const goesOn = { phase: 'control', control: undefined };
const noLaunch = { config: { mayLaunchControl: false } };

table('a fresh host of the old version', fleet, [
  [
    'that passes has the change quarantined',
    { hosts: { r1: held(RESTORED) } },
    {
      ...passes('r1'),
      message: saying('The first cause.', 'old version passed', 'r1'),
      warnings: [],
      phase: 'stopping',
      surveyIn: 1,
    },
  ],
  [
    'that fails in the same way clears the change, and warns',
    { hosts: { r1: lost() } },
    {
      ...fails('r1'),
      cause: 'boot-failed',
      message: saying('The first cause.', 'r1', 'not quarantined', 'web'),
      warnings: ['old-version-fails'],
    },
  ],
  ['is waited for', { hosts: { r1: proving(RESTORED) } }, { ...goesOn, waitingFor: saying('the control') }],
  [
    'passes as soon as that check is behind it',
    { hosts: { r1: proving({ ...RESTORED, state: { is: 'proving', since: ago(5), passed: ['boot'] } }) } },
    passes('r1'),
  ],
  ['may be one that going back launched', { ...noLaunch, hosts: { r1: serving(RESTORED) } }, passes('r1')],
  ["is not another group's", { jobs: back, hosts: { r1: serving({ ...RESTORED, group: 'jobs' }) } }, goesOn],
  [
    'is not one that skipped a check',
    { ...noLaunch, hosts: { r1: serving({ ...RESTORED, skippedCheck: true }) } },
    unavailable,
  ],
  ['is not one that EC2 took away', { hosts: { r1: lost({ fault: 'outside' }) } }, goesOn],
  ['is not one that a call of ours failed', { hosts: { r1: lost({ fault: 'ours' }) } }, goesOn],
  [
    'is replaced if it fails another check',
    { hosts: { r1: lost({ check: 'join' }) } },
    { ...goesOn, did: ['start-refresh web'] },
  ],
  [
    'is given up when a second does',
    { hosts: { r1: lost({ check: 'join' }), r2: lost({ check: 'join' }) } },
    unavailable,
  ],
  [
    'is not judged until the fleet is back',
    { phase: returning({ verdict: failedCheck() }), hosts: { n1: serving(), r1: serving(RESTORED) } },
    { phase: 'returning', control: undefined },
  ],
]);

const restored = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`r${n + 1}`, serving(RESTORED)]));

table('one bad boot among the hosts that going back launched', { ...fleet, hosts: { r0: lost() } }, [
  ['does not clear a change of which no host worked', { hosts: restored(2) }, passes('r1')],
  ['clears it if the old version fails half as often', { hosts: restored(1) }, fails('r0')],
  [
    'clears one that failed only now and then',
    { ...awaiting('boot', { failedShare: 0.5 }), hosts: restored(3) },
    fails('r0'),
  ],
  [
    'does not if it fails less than half as often',
    { ...awaiting('boot', { failedShare: 0.5 }), hosts: restored(4) },
    passes('r1'),
  ],
]);

const aged = (seconds) => ({ hosts: { r1: held({ ...RESTORED, times: { proven: ago(seconds) } }) } });

table('after a late failure, the control', { ...fleet, ...awaiting('health', { afterSeconds: 600 }) }, [
  ['is watched for as long as that took to show', aged(659), { ...goesOn, states: { r1: 'held' } }],
  ['then passes', aged(660), passes('r1')],
  ['is watched even where no other could be launched', { ...aged(659), ...noLaunch }, goesOn],
  ['fails if it degrades too', { hosts: { r1: lost({ check: 'health' }) } }, fails('r1')],
]);

const refreshing = pointedBack({ refreshes: [refresh()] });
const launches = {
  ...goesOn,
  actions: [
    { type: 'start-refresh', terms: { minHealthyPercentage: 100, maxHealthyPercentage: 100, skipMatching: false } },
  ],
};
const none = { ...unavailable, did: [], message: saying('unconfirmed') };
const bare = { instance: { protected: false } };

table('a host for the control alone', fleet, [
  ['is launched by an instance refresh that can take no old host', {}, launches],
  [
    'has the old hosts protected first',
    { hosts: { o1: bare, o2: bare } },
    { did: ['protect o1 o2', 'start-refresh web'] },
  ],
  [
    'gets room above the maximum size',
    { web: { maxSize: 2 } },
    { did: expect.arrayContaining(['set-max-size web 3']) },
  ],
  ['is not launched where one more host could upset the group', noLaunch, none],
  [
    'is not taken from a warm pool',
    {
      web: { hasWarmPool: true },
      hosts: { w1: held({ ...RESTORED, lifecycle: 'Warmed:Stopped', state: { is: 'pooled' } }) },
      ...awaiting('join'),
    },
    none,
  ],
  [
    'is not launched in a group that is switched off',
    { web: { maxSize: 0, desired: 0 }, hosts: { o1: gone(), o2: gone() } },
    none,
  ],
  [
    'is not launched where the way back has failed',
    { web: pointedBack(atRest({ progress: { wayBackFailed: true } })) },
    unavailable,
  ],
  [
    'is not launched after a refresh has failed',
    { phase: control({ verdict: { ...failedCheck(), outcome: 'failed' } }) },
    none,
  ],
  [
    'is not launched in a group whose setting is to be left',
    { web: atRest({ progress: { launch: { is: 'left' } } }) },
    none,
  ],
  ['is not needed where a gap brings one', { web: { desired: 3 } }, { ...goesOn, did: [] }],
  ['is waited for from a gap, even where none may be launched', { web: { desired: 3 }, ...noLaunch }, goesOn],
  [
    'is not needed while a fresh one is in service',
    { ...awaiting('health', { afterSeconds: 900 }), hosts: { r1: serving(RESTORED) } },
    { ...goesOn, did: [] },
  ],
  [
    'is needed if that one is unhealthy',
    {
      ...awaiting('health', { afterSeconds: 900 }),
      hosts: { r1: serving({ ...RESTORED, node: { disconnected: true } }) },
    },
    launches,
  ],
  [
    'is not waited for if it is leaving',
    { ...noLaunch, ...awaiting('join'), hosts: { r1: terminating(RESTORED) } },
    unavailable,
  ],
  [
    'is not waited for if it has failed another check',
    { ...noLaunch, hosts: { r1: failed({ ...RESTORED, failure: failure({ check: 'join' }) }) } },
    unavailable,
  ],
  [
    'is launched only in the group that failed',
    { jobs: back, hosts: { j1: old({ group: 'jobs' }) } },
    { did: ['start-refresh web'] },
  ],
  [
    'is never admitted',
    { web: refreshing, ...awaiting('health', { afterSeconds: 900 }), ...aged(5) },
    { ...goesOn, did: [] },
  ],
  [
    'has its refresh cancelled once another fresh host is in service',
    { web: refreshing, ...awaiting('health', { afterSeconds: 900 }), hosts: { r1: serving(RESTORED) } },
    { did: ['cancel-refresh web'] },
  ],
]);

table('the control is given up', fleet, [
  ['when someone cancels', { snapshot: { cancel: known({ by: 'ops' }) } }, { ...unavailable, cause: 'boot-failed' }],
  ['when the cluster cannot be read', { rollout: { troubles: [failingCall('the cluster', 600)] } }, unavailable],
  [
    'when it cannot be launched, which does not fail the way back',
    { web: { reads: { failedLaunches: known([{ startedAt: ago(120), text: 'No key.', kind: 'bad-setting' }]) } } },
    { ...unavailable, cause: 'boot-failed', web: lacking('wayBackFailed') },
  ],
  ['not because its group is missing from one read', { web: { missing: true } }, goesOn],
]);

it('a control is launched after the way back, abandoned when it has passed, and costs no old host', () => {
  const stopped = poll({
    ...fleet,
    phase: stopping({ verdict: failedCheck() }),
    web: pointedBack({ refreshes: [refresh('Cancelled')] }),
  });
  expect(stopped).toMatchObject({ phase: 'control', did: [] });
  const launched = stopped.after(1, { web: { refreshes: [] } });
  expect(launched.did).toEqual(['start-refresh web']);
  const r1 = { unmet: true, source: 'lt-1:1', lifecycle: 'Pending:Wait' };
  const passed = launched.after(60, { web: { refreshes: [refresh()] }, hosts: { r1 } });
  expect(passed).toMatchObject({ ...passes('r1'), did: ['cancel-refresh web'] });
  const cancelled = passed.after(2, { web: { refreshes: [refresh('Cancelled')] } });
  expect(cancelled.states).toEqual({ o1: 'serving', o2: 'serving', r1: 'rejected' });
});

const disconnected = old({ node: { disconnected: true } });
const replaced = (seconds, takenBy = 'load-balancer', more = {}) =>
  gone({ takenBy, times: { gone: ago(20 + seconds) }, ...more });
const early = (check, more?) => ({ phase: stopping({ verdict: failedCheck(check, more) }) });
const atTheStop = (check, code = 'agent-disconnected') => early(check, { code, at: ago(20) });
const unhealthyTarget = atTheStop('health', 'target-unhealthy');
const undecided = { control: undefined };

const unhealthy = old({ target: 'unhealthy' });

table('a running host of the old version', { ...fleet, ...atTheStop('health') }, [
  ['cannot pass the control', {}, undecided],
  [
    'fails it if most have the same problem, and is noted before the fleet is back',
    { hosts: { o2: disconnected, o3: disconnected } },
    { ...fails('o2'), phase: 'stopping' },
  ],
  [
    'fails it for a target group too',
    {
      ...atTheStop('targets', 'target-unhealthy'),
      web: { targetGroupArns: ['tg'] },
      hosts: { o1: unhealthy, o2: unhealthy },
    },
    fails('o1'),
  ],
  ['does not fail it if only half have', { hosts: { o1: disconnected } }, undecided],
  [
    'does not fail it while its health is unknown',
    { hosts: { o1: { node: 'unknown' }, o2: { node: 'unknown' } } },
    undecided,
  ],
  ['says nothing of a boot', { ...atTheStop('boot'), hosts: { o1: disconnected, o2: disconnected } }, undecided],
  [
    'does not count once it is leaving',
    { hosts: { o1: disconnected, o3: terminating({ node: { disconnected: true } }) } },
    undecided,
  ],
  ['is not a new one', { hosts: { o1: disconnected, n1: serving({ node: { disconnected: true } }) } }, undecided],
]);

table('an old host that Auto Scaling has replaced', { ...fleet, ...unhealthyTarget }, [
  ['fails the control if it failed the same health check', { hosts: { o3: replaced(599) } }, fails('o3')],
  ['fails it if it was seen unhealthy before it went', { hosts: { o3: replaced(5, 'unhealthy') } }, fails('o3')],
  [
    'does not if the change lost its agent instead',
    { ...atTheStop('health'), hosts: { o3: replaced(5, 'unhealthy') } },
    undecided,
  ],
  ['does not if it failed another health check', { hosts: { o3: replaced(5, 'status-check') } }, undecided],
  ['does not if that was long before', { hosts: { o3: replaced(600) } }, undecided],
  ['does not if a scale-in took it', { hosts: { o3: replaced(5, 'other') } }, undecided],
  [
    'does not if the change failed at the gate',
    { ...atTheStop('targets', 'target-unhealthy'), hosts: { o3: replaced(5) } },
    undecided,
  ],
  ['is not a new one', { hosts: { n1: replaced(5, 'load-balancer', { side: 'new' }) } }, undecided],
]);

const CRASHED = { services: ['api'], afterSeconds: 20 };
const crashes = (host, more = {}) => ({ evidence: { crashes: [crash('o2', 90), crash(host, 10, more)] } });
const stuck = (seconds, name = 'api') => ({ tasks: [starting(name, seconds)] });

table(
  'tasks on the old version',
  {
    ...fleet,
    ...early('tasks', CRASHED),
    hosts: { o1: old({ tasks: [task(), task('db')] }), o2: old(), n1: serving(), r1: serving(RESTORED) },
  },
  [
    ['fail the control by crashing twice, as young as those on the change', crashes('o1', { ranFor: 69 }), fails('o1')],
    ['do so on a fresh host too', crashes('r1'), fails('r1')],
    ['do so from the moment that the refresh stopped', crashes('o1', { at: ago(1100) }), fails('o1')],
    ['do not by a crash from before', crashes('o1', { at: ago(1101) }), undecided],
    ['do not by a crash at a far greater age', crashes('o1', { ranFor: 70 }), undecided],
    ['do not by a crash of another service', crashes('o1', { service: 'db' }), undecided],
    ['are not those on a new host', crashes('n1'), undecided],
    ['are not those outside the fleet', crashes('elsewhere'), undecided],
    ['fail it by never turning healthy', { hosts: { o2: stuck(600) } }, fails('o2')],
    ['get readyTimeout for that', { hosts: { o2: stuck(599) } }, undecided],
    ['do not by a task that is stuck on a new host', { hosts: { n1: stuck(600) } }, undecided],
    ['do not by a stuck task of another service', { hosts: { o2: stuck(600, 'db') } }, undecided],
  ],
);

const api = (healthyFor = 2000) => ({ tasks: [task('api', healthyFor)] });
const stopsFirst = { services: [service('api', { keepsTasks: false })] };
const watches = { ...goesOn, did: [], surveyIn: 10 };

table(
  'a control for failing tasks',
  {
    ...fleet,
    ...awaiting('tasks', CRASHED),
    web: pointedBack(),
    hosts: { o1: old({ tasks: [task('db'), task('db')] }), o2: old(api()), r1: held(RESTORED) },
  },
  [
    ['drains an old host that runs the failed service', {}, { ...goesOn, did: ['drain o2'], surveyIn: 10 }],
    ['drains none before a fresh host is ready', { hosts: { r1: proving(RESTORED) } }, { ...goesOn, did: [] }],
    ['drains none on a partial read', { hosts: { o1: { tasks: 'unknown' } } }, { ...goesOn, did: [] }],
    [
      'needs no word of the warm pool',
      { hosts: { w1: old({ lifecycle: 'Warmed:Stopped', state: { is: 'pooled' }, node: 'unknown' }) } },
      { did: ['drain o2'] },
    ],
    [
      'keeps that host drained while its task moves',
      { hosts: { o2: onTrial() } },
      { ...goesOn, states: { o2: 'trial' } },
    ],
    [
      'watches a task that has landed',
      { hosts: { r1: api(34), r2: serving(RESTORED) } },
      { ...goesOn, states: { o2: 'serving' }, surveyIn: 10 },
    ],
    [
      'watches one of any failed service',
      {
        ...awaiting('tasks', { ...CRASHED, services: ['api', 'db'] }),
        hosts: { r1: api(34), r2: held({ ...RESTORED, node: { disconnected: true }, ...api(5) }) },
      },
      watches,
    ],
    [
      'does not count one on an unhealthy host',
      { hosts: { r2: held({ ...RESTORED, node: { disconnected: true }, ...api(5) }) } },
      { did: ['drain o2'] },
    ],
    [
      'passes when that has outlived the crashes, and reopens the drained host',
      { hosts: { o2: onTrial({ tasks: [] }), r1: api(35) } },
      { ...passes('r1'), states: { o2: 'serving' } },
    ],
    ['moves no task that must stop first', stopsFirst, { ...unavailable, states: { o2: 'serving' } }],
    [
      'moves none of another service either',
      { hosts: { o2: { tasks: [task(), task('db')] } }, services: [service(), service('db', { keepsTasks: false })] },
      unavailable,
    ],
    ['launches no host for such a service', { ...stopsFirst, web: back, hosts: { r1: gone() } }, none],
    [
      'launches one for a daemon, which needs no drain',
      { services: [service('api', { keepsTasks: false, isDaemon: true })], web: back, hosts: { r1: gone() } },
      launches,
    ],
    [
      'launches one if any failed service can move',
      {
        ...awaiting('tasks', { ...CRASHED, services: ['api', 'db'] }),
        services: [service(), service('db', { keepsTasks: false })],
        web: back,
        hosts: { r1: gone() },
      },
      launches,
    ],
    [
      'launches none for a service that did not fail',
      { services: [service('api', { keepsTasks: false }), service('db')], web: back, hosts: { r1: gone() } },
      none,
    ],
    [
      'is given up if the service is scaled to zero',
      { services: [service('api', { desired: 0 })], hosts: { r1: proving(RESTORED) } },
      unavailable,
    ],
    ['is given up if the service has been deleted', { services: [], evidence: { services: [record()] } }, unavailable],
    [
      'is given up if the drain moves nothing',
      { hosts: { o2: onTrial({ state: drainingFor('trial', 90) }) } },
      { ...unavailable, states: { o2: 'serving' } },
    ],
  ],
);

table(
  'without a fresh host, tasks that went back to old hosts',
  { ...fleet, ...noLaunch, ...awaiting('tasks', CRASHED), hosts: { o1: old(api()), o2: old(api(34)) } },
  [
    ['are watched until they have outlived the crashes', {}, watches],
    ['then leave the blame unconfirmed', { hosts: { o2: api(35) } }, unavailable],
    ['are watched while they start', { hosts: { o2: stuck(100) } }, watches],
    [
      'are watched while they await a place',
      { hosts: { o2: api() }, services: [service('api', { desired: 3, running: 2 })] },
      watches,
    ],
    [
      'are watched for any failed service',
      { ...awaiting('tasks', { ...CRASHED, services: ['api', 'db'] }), hosts: { o1: { tasks: [task('db')] } } },
      watches,
    ],
  ],
);

table('the control of a second group', { ...fleet, ...awaiting('boot', { group: 'jobs' }), ...noLaunch, jobs: back }, [
  ["goes by that group's size", { web: { desired: 3 }, hosts: { j1: old({ group: 'jobs' }) } }, unavailable],
]);

const drainedForControl = {
  ...fleet,
  ...awaiting('tasks', CRASHED),
  hosts: { o1: onTrial(), o2: old(api(5)), r1: proving(RESTORED) },
};

table('a host that the control drained', drainedForControl, [
  ['takes tasks again while there is no fresh host to move them to', {}, { ...goesOn, states: { o1: 'serving' } }],
  [
    'stays drained while there is one, with managed scaling held back',
    { hosts: { o2: { node: { scaled: true } }, r1: held({ ...RESTORED, node: {} }) } },
    { states: { o1: 'trial' }, did: expect.arrayContaining(['suspend web AlarmNotification']) },
  ],
]);

const ofDb = (host, seconds) => crash(host, seconds, { service: 'db' });
const dbCrashes = (...earlier) => ({ evidence: { crashes: [...earlier, ofDb('o1', 30), ofDb('o1', 10)] } });

table(
  'crashes of another service on an old host',
  { ...fleet, ...awaiting('tasks', CRASHED), hosts: { o1: old(), n1: gone({ side: 'new' }) } },
  [
    ['fail the control if they began on the new hosts', dbCrashes(ofDb('n1', 1200)), fails('o1')],
    ['do not if they began on an old host', dbCrashes(ofDb('o1', 1300), ofDb('n1', 1200)), unavailable],
  ],
);
