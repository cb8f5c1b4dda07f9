import {
  admitted,
  ago,
  asked,
  atRest,
  CANCELLED,
  closing,
  crash,
  drainingFor,
  failed,
  failedInService,
  failingCall,
  failure,
  gone,
  held,
  known,
  NEW,
  NOW,
  old,
  pointedBack,
  proving,
  RESTORED,
  ROLLED_BACK,
  refresh,
  returning,
  rolling,
  serving,
  stopping,
  task,
  terminating,
  trial,
  UNKNOWN,
  untouched,
} from '../kit/index.ts';
import { table } from '../kit/table.ts';

const fleet = { o1: old(), o2: old() };
const WARM = { lifecycle: 'Warmed:Pending:Wait' };
const TARGETS = ['arn:targetgroup/web/1'];
const goesBackWithoutReads = { rollout: { troubles: [failingCall('the cluster', 600)] } };

// A gap is a shortfall of hosts in service. During the trial, a host is admitted only to fill one.
table(
  'a gap in capacity',
  { phase: trial(), hosts: { ...fleet, n1: held({ times: { proven: NOW } }) }, web: { desired: 3 } },
  [
    [
      'is filled by a proven host at once',
      {},
      { did: ['admit n1'], rollout: { hosts: { n1: { times: { admitted: NOW } } } } },
    ],
    [
      'admits no more hosts than are missing',
      { hosts: { n2: held({ times: { proven: NOW } }) } },
      { states: { n1: 'admitted', n2: 'held' } },
    ],
    ['does not exist at the desired capacity, so no host is admitted', { web: { desired: 2 } }, { did: [] }],
    ['counts as filled by a host that was already admitted', { hosts: { n0: admitted() } }, { states: { n1: 'held' } }],
    [
      'does not count as filled by a host admitted to the warm pool',
      { hosts: { w1: admitted(WARM) } },
      { did: ['admit n1'] },
    ],
    [
      'is opened by an unhealthy host',
      { web: { desired: 2 }, hosts: { o1: { instance: { healthy: false } } } },
      { did: ['admit n1'] },
    ],
    ['is not filled by a host that is not proven', { hosts: { n1: proving() } }, { did: [] }],
    ['is not filled by a host that ECS cannot describe', { hosts: { n1: { node: 'unknown' } } }, { did: [] }],
    [
      'is not filled by a host whose ECS agent is disconnected',
      { hosts: { n1: { node: { disconnected: true } } } },
      { did: [] },
    ],
    [
      'is not filled by a host that Auto Scaling calls unhealthy',
      { hosts: { n1: { instance: { healthy: false } } } },
      { did: [] },
    ],
    [
      'is not filled by a host whose target health is unknown',
      { web: { targetGroupArns: TARGETS }, snapshot: { targets: new Map() } },
      { did: [] },
    ],
    [
      'is not filled by a host that has not reached the hook',
      { hosts: { n1: { lifecycle: 'Pending' } } },
      { states: { n1: 'held' } },
    ],
    [
      'is filled only to minHealthyPercentage while an instance refresh would terminate hosts above that',
      { config: { minHealthyPercentage: 50 } },
      { did: [] },
    ],
    [
      'is filled above minHealthyPercentage by a host of the old version, which no trial can use',
      { config: { minHealthyPercentage: 50 }, hosts: { n1: { side: 'old', source: 'lt-1:1' } } },
      { did: ['admit n1'] },
    ],
    [
      'is filled to the desired capacity in a group with no instance refresh',
      {
        config: { minHealthyPercentage: 50 },
        jobs: untouched({ desired: 2 }),
        hosts: { j1: old({ group: 'jobs' }), j2: held({ group: 'jobs', side: 'old', source: 'lt-1:1' }) },
      },
      { did: ['admit j2'] },
    ],
    [
      'is filled to the desired capacity once no old host is in service',
      {
        phase: rolling({ batch: { is: 'landing', since: NOW, healthy: [], landed: [] } }),
        snapshot: { survey: false },
        config: { minHealthyPercentage: 50 },
        hosts: { o1: serving(), o2: serving() },
      },
      { did: ['admit n1'] },
    ],
    [
      'in a weighted group is filled one host at a time',
      { web: { weighted: true, desired: 8 }, hosts: { n2: held({ times: { proven: NOW } }) } },
      { states: { n1: 'admitted', n2: 'held' } },
    ],
    [
      'in a weighted group admits no host until the last one admitted is in service',
      { web: { weighted: true, desired: 8 }, hosts: { n0: admitted() } },
      { states: { n1: 'held' } },
    ],
    [
      'does not exist in a weighted group at its desired capacity',
      { web: { weighted: true, desired: 2 } },
      { did: [] },
    ],
  ],
);

table('a proven host on its way to the warm pool', { phase: trial(), hosts: { ...fleet, w1: held(WARM) } }, [
  ['is admitted even if the group is at its desired capacity', {}, { did: ['admit w1'] }],
  [
    'is admitted in the same poll as a host that fills a gap',
    { web: { desired: 3 }, hosts: { n1: held() } },
    { states: { w1: 'admitted', n1: 'admitted' } },
  ],
  [
    'is not admitted until it reaches the hook',
    { hosts: { w1: { lifecycle: 'Warmed:Pending' } } },
    { states: { w1: 'held' } },
  ],
  [
    'is not admitted in a rollback if it runs the change',
    { phase: stopping(), web: pointedBack() },
    { states: { w1: 'held' } },
  ],
]);

const back = { phase: stopping(), web: pointedBack({ refreshes: [refresh('Cancelled')] }) };

table('during a rollback, the gate', { ...back, hosts: { ...fleet, n1: held() } }, [
  ['drains a held host before it rejects it', {}, { did: ['drain n1'], states: { n1: 'rejected' }, warnings: [] }],
  ['rejects a host that is still booting', { hosts: { n1: proving() } }, { did: ['abandon n1'] }],
  [
    'keeps a booting host that may be given the replacement of a task that just crashed on a new host',
    { hosts: { n1: proving(), n2: serving() }, web: { desired: 3 }, crashes: [crash('n2', 59)] },
    { states: { n1: 'rejected' } },
  ],
  [
    'does not keep a booting host for a crash a minute ago',
    { hosts: { n1: proving(), n2: serving() }, web: { desired: 3 }, crashes: [crash('n2', 60)] },
    { states: { n1: 'released' } },
  ],
  [
    'does not keep a booting host for a crash on an old host',
    { hosts: { n1: proving() }, crashes: [crash('o1', 5)] },
    { did: ['abandon n1'] },
  ],
  [
    'rejects no host while the instance refresh would launch another',
    { web: { refreshes: [refresh()] } },
    { states: { n1: 'held' } },
  ],
  [
    'rejects no host while the group launches the new version',
    { web: { setting: NEW, progress: {} } },
    { states: { n1: 'held' } },
  ],
  ['lets no new host into a gap', { web: { desired: 3, refreshes: [refresh()] } }, { did: ['cancel-refresh web'] }],
  [
    'lets a proven host into a gap after a cancel',
    { phase: stopping({ verdict: CANCELLED }), web: { desired: 3 } },
    { did: ['admit n1'] },
  ],
  [
    'rejects an unproven host after a cancel, even if there is a gap',
    { phase: stopping({ verdict: CANCELLED }), web: { desired: 3 }, hosts: { n1: proving() } },
    { did: ['abandon n1'] },
  ],
  [
    'rejects a proven host after a cancel if there is no gap',
    { phase: stopping({ verdict: CANCELLED }) },
    { states: { n1: 'rejected' } },
  ],
  [
    'lets a new host in where the group launches nothing else',
    { web: { desired: 3, setting: NEW, progress: { launch: { is: 'left' } } } },
    { did: ['admit n1'] },
  ],
  [
    'lets the old version into a gap',
    { web: { desired: 3 }, hosts: { r1: held(RESTORED) } },
    { states: { n1: 'rejected', r1: 'admitted' } },
  ],
  [
    'does not admit a host of the old version that ECS cannot describe',
    { web: { desired: 3 }, hosts: { n1: held({ ...RESTORED, node: 'unknown' }) } },
    { did: [] },
  ],
  [
    'admits an unreadable host of the old version once the read has failed for ten minutes',
    { ...goesBackWithoutReads, web: { desired: 3 }, hosts: { n1: held({ ...RESTORED, node: 'unknown' }) } },
    { did: ['admit n1'] },
  ],
  [
    'never admits an unreadable host of the new version',
    {
      ...goesBackWithoutReads,
      phase: stopping({ verdict: CANCELLED }),
      web: { desired: 3 },
      hosts: { n1: { node: 'unknown' } },
    },
    { did: [] },
  ],
  [
    'rejects a failed host without waiting for its diagnosis',
    { hosts: { n1: failed({ failure: failure({ diagnosis: undefined }) }) } },
    { did: ['remove n1', 'abandon n1'] },
  ],
  [
    'adds no warning for a failed new host, which the cause already describes',
    { hosts: { n1: failed() } },
    { warnings: [] },
  ],
  [
    'warns when a host of the old version fails',
    { hosts: { n1: failed(RESTORED) } },
    { warnings: ['instance-failed'] },
  ],
  [
    'does not admit a host of the old version whose ECS agent is disconnected',
    { web: { desired: 3 }, hosts: { n1: held({ ...RESTORED, node: { disconnected: true } }) } },
    { did: [] },
  ],
]);

const earlier = { times: { launched: ago(1000) } };

table(
  'a host that fails at the gate',
  { phase: trial(), hosts: { ...fleet, n1: failed(), n2: proving(earlier) }, config: { readyTimeout: 2000 } },
  [
    ['is rejected at once, so that it is replaced', {}, { did: ['remove n1', 'abandon n1'], phase: 'trial' }],
    [
      'leaves a warning',
      { hosts: { n2: held({ node: {}, times: { proven: NOW } }) } },
      {
        did: ['remove n1', 'abandon n1'],
        rollout: { warnings: [{ code: 'instance-failed', message: 'It did not boot.' }] },
      },
    ],
    [
      'is rejected at once in a later batch',
      { phase: rolling(), hosts: { n0: gone({ side: 'new' }), n3: serving({ unwellSince: NOW, node: 'unknown' }) } },
      { states: { n1: 'released' } },
    ],
    [
      "is rejected at once if the fault was EC2's",
      { hosts: { n1: { failure: failure({ fault: 'outside' }) } } },
      { states: { n1: 'released' } },
    ],
    ['is rejected at once if it is bound for the warm pool', { hosts: { n1: WARM } }, { states: { n1: 'released' } }],
    [
      'is rejected at once if it is of the old version',
      { hosts: { n1: { side: 'old' } } },
      { states: { n1: 'released' } },
    ],
    [
      'stays until its console has been read',
      { hosts: { n1: { failure: failure({ diagnosis: undefined }) }, n2: held({ node: {} }) } },
      { states: { n1: 'failed' } },
    ],
    [
      'is rejected without waiting for a launching host of the old version',
      {
        phase: rolling(),
        hosts: {
          n0: gone({ side: 'new', times: { served: undefined }, failure: failure({ diagnosis: undefined }) }),
          n2: { side: 'old', source: 'lt-1:1' },
        },
      },
      { states: { n1: 'released' } },
    ],
  ],
);

const ended = { refreshes: [refresh('Successful')] };

table(
  'a surplus host that our instance refresh launched',
  { hosts: { n1: serving(), n2: serving(), n3: held() }, web: ended },
  [
    ['is rejected once the instance refresh has ended', {}, { states: { n3: 'rejected' } }],
    [
      'is held until the instance refresh has ended',
      { web: { refreshes: [refresh()], progress: {} } },
      { states: { n3: 'held' } },
    ],
    [
      'is rejected if it is unproven and a proven one can fill the gap',
      { web: { desired: 3 }, hosts: { n3: proving(), n4: held() } },
      { states: { n3: 'released', n4: 'admitted' } },
    ],
    [
      'is kept to replace a failed host',
      { hosts: { n2: failedInService(), n3: proving() } },
      { states: { n3: 'proving' } },
    ],
    [
      'is kept to replace a host that is being evicted',
      { hosts: { n2: { state: drainingFor('evicted') } } },
      { states: { n3: 'held' } },
    ],
    [
      'is kept while a weighted group is short of capacity',
      { web: { weighted: true, desired: 8 }, hosts: { n3: proving(), n4: proving() } },
      { states: { n4: 'proving' } },
    ],
    [
      'is rejected when a weighted group is at its desired capacity',
      { web: { weighted: true } },
      { states: { n3: 'rejected' } },
    ],
    [
      'is rejected if it is of the old version, although an old host remains',
      { hosts: { n2: old(), n3: { side: 'old', source: 'lt-1:1' } } },
      { states: { n3: 'rejected' } },
    ],
  ],
);

const failedFor = (seconds) => failedInService({ failure: failure({ at: ago(seconds) }) });
const evicting = { state: drainingFor('evicted'), node: { standing: 'closed' } };
const shortage = { failedLaunches: known([{ startedAt: ago(5), text: 'InsufficientInstanceCapacity' }]) };
const young = { progress: { refresh: asked({ requestedAt: ago(5) }) } };

table('a failed host in service', { hosts: { n1: serving(), n2: failedInService() }, web: young }, [
  ['stays until a proven one can take its place', { hosts: { n3: proving() } }, { did: [] }],
  [
    'is evicted once a replacement is proven, with a warning, and the instance refresh is cancelled',
    { hosts: { n3: held() } },
    { did: ['cancel-refresh web', 'evict n2'], warnings: ['instance-failed'] },
  ],
  ['is looked at again soon', {}, { did: [], wait: 10 }],
  [
    'is not evicted until its console has been read',
    { hosts: { n2: { failure: failure({ diagnosis: undefined }) }, n3: held() } },
    { states: { n2: 'failed' } },
  ],
  [
    'stays if the proven host is needed to fill a gap',
    { hosts: { n3: held() }, web: { desired: 3 } },
    { did: ['admit n3'] },
  ],
  [
    'is the only one evicted when two have failed and one replacement is proven',
    { hosts: { n3: held(), n4: failedInService() } },
    { did: ['evict n2'] },
  ],
  [
    'stays if the proven host is already replacing another evicted host',
    { hosts: { n3: held(), n4: serving(evicting) } },
    { states: { n2: 'failed' } },
  ],
  [
    'is evicted together with another when two replacements are proven',
    { hosts: { n3: held(), n4: failedInService(), n5: held() } },
    { states: { n2: 'evicted', n4: 'evicted' } },
  ],
  [
    'is the only one evicted when batchSize is 1',
    { config: { batchSize: 1 }, hosts: { n3: held(), n4: failedInService(), n5: held() } },
    { did: ['evict n2'] },
  ],
  [
    'stays while a terminating host fills the batch',
    { config: { batchSize: 1 }, hosts: { n3: held(), o1: terminating({ tasks: [task()] }) } },
    { did: [] },
  ],
  [
    'stays while another eviction fills the batch',
    { config: { batchSize: 1 }, hosts: { n3: held(), n4: serving(evicting), n5: held() } },
    { states: { n2: 'failed' } },
  ],
  [
    'is evicted after five minutes even if the batch is full',
    { config: { batchSize: 1 }, hosts: { n2: failedFor(300), n3: held(), o1: terminating({ tasks: [task()] }) } },
    { states: { n2: 'evicted' } },
  ],
  ['waits five minutes for a replacement to be launched', { hosts: { n2: failedFor(299) } }, { did: [] }],
  [
    'is evicted without a replacement after five minutes, one host at a time',
    { hosts: { n2: failedFor(300), n3: failedFor(300) } },
    { did: ['evict n2'] },
  ],
  [
    'counts its five-minute wait from the latest launch',
    {
      hosts: {
        n1: serving({ times: { launched: ago(299) } }),
        n2: failedInService({ failure: failure({ at: ago(300) }), times: { launched: ago(299) } }),
      },
    },
    { did: [] },
  ],
  [
    'is not evicted without a replacement while another eviction is under way',
    { hosts: { n2: failedFor(300), n4: serving(evicting) } },
    { states: { n2: 'failed' } },
  ],
  [
    'is not evicted while its replacement is still booting',
    { hosts: { n2: failedFor(300), n3: proving({ times: { launched: ago(400) } }) } },
    { did: [] },
  ],
  [
    'is not evicted without a replacement while launches fail',
    { hosts: { n2: failedFor(300) }, web: { reads: shortage } },
    { did: [] },
  ],
  [
    'is replaced in a group that has already rolled',
    { phase: rolling({ group: 'jobs' }), jobs: {}, hosts: { j1: old({ group: 'jobs' }), n3: held() } },
    { states: { n2: 'evicted' } },
  ],
  [
    'is replaced during a rollback',
    { phase: returning(), web: pointedBack(young), hosts: { n1: old(), r1: held(RESTORED) } },
    { states: { n2: 'evicted' }, warnings: [] },
  ],
  [
    'is kept in a rollback if the group could not be pointed back at the old version',
    { phase: returning(), web: { progress: { launch: { is: 'left' } } }, hosts: { n2: failedFor(300) } },
    { states: { n2: 'failed' } },
  ],
  [
    'is not evicted without a replacement while the failed launches cannot be read',
    { hosts: { n2: failedFor(300) }, web: { reads: { failedLaunches: UNKNOWN } } },
    { did: [] },
  ],
  [
    'of the old version leaves a warning during a rollback',
    {
      phase: returning(),
      web: pointedBack(young),
      hosts: { n1: old(), n2: failedInService(RESTORED), r1: held(RESTORED) },
    },
    { warnings: ['instance-failed'] },
  ],
]);

const stranded = (seconds, more) => failed({ state: drainingFor('rejected', seconds), tasks: [task()], ...more });

table('a rejected host whose tasks have nowhere to go', { hosts: { ...fleet, n0: serving() }, web: { desired: 4 } }, [
  ['gets two minutes to drain', { hosts: { n1: stranded(119) } }, { did: [] }],
  [
    'is admitted to a gap after two minutes, so that its replacement can launch',
    { hosts: { n1: stranded(120) } },
    { did: ['admit n1'] },
  ],
  ['is not let in where there is no gap', { web: { desired: 3 }, hosts: { n1: stranded(120) } }, { did: [] }],
  ['is not let in while another host is coming', { hosts: { n1: stranded(120), n2: proving() } }, { did: [] }],
  [
    'is let in during a rollback once its tasks have been unreadable for ten minutes',
    {
      ...goesBackWithoutReads,
      phase: returning(),
      web: { ...pointedBack(), desired: 4 },
      hosts: { n1: stranded(120, { tasks: 'unknown', node: 'unknown', times: { busy: NOW } }) },
    },
    { states: { n1: 'admitted' } },
  ],
  [
    'is not let in while its tasks are unknown',
    { hosts: { n1: stranded(120, { tasks: 'unknown', node: 'unknown', times: { busy: NOW } }) } },
    { states: { n1: 'rejected' } },
  ],
  [
    'is not mistaken for an old host that is draining',
    { hosts: { o3: terminating({ state: { ...drainingFor('victim', 500), passed: [] }, tasks: [task()] }) } },
    { did: [] },
  ],
]);

table(
  "a launch of the group's own, such as one that rebalances its zones",
  { phase: closing(), web: atRest(), hosts: { n1: serving(), n2: serving(), n3: held() } },
  [
    ['is admitted once it is proven', {}, { states: { n3: 'admitted' } }],
    ['is proven first', { hosts: { n3: proving() } }, { states: { n3: 'proving' } }],
    [
      'is not admitted while it is unhealthy',
      { hosts: { n3: { node: { disconnected: true } } } },
      { states: { n3: 'held' } },
    ],
    ['is rejected if the desired capacity is zero', { web: { desired: 0 } }, { states: { n3: 'rejected' } }],
    [
      'is rejected in a rollback, if it runs the change',
      { phase: closing({ verdict: ROLLED_BACK }), web: pointedBack(atRest()) },
      { states: { n3: 'rejected' } },
    ],
    [
      'waits for the trial while there are old hosts to lose',
      { phase: trial(), hosts: { n1: old({ tasks: [task()] }) } },
      { states: { n3: 'held' } },
    ],
  ],
);

table('a host that we reject', { phase: trial(), hosts: { ...fleet, n1: failed() } }, [
  [
    'is marked, so that its termination is not counted as a failed launch',
    {},
    { rollout: { hosts: { n1: { times: { rejected: NOW } } } } },
  ],
]);
