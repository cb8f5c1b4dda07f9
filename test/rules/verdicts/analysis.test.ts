import {
  admitted,
  ago,
  atRest,
  crash,
  failed,
  failedCheck,
  failedInService,
  failure,
  gone,
  held,
  NOW,
  old,
  pointedBack,
  proving,
  RESTORED,
  ROLLED_BACK,
  returning,
  serving,
  stopping,
  task,
  trial,
} from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const fleet = { o1: old(), o2: old() };
const undiagnosed = (seconds) => ({
  hosts: { n1: failed({ failure: failure({ at: ago(seconds), output: 'exit 1', diagnosis: undefined }) }) },
});
const diagnostics = (found) => ({ snapshot: { diagnostics: new Map([['n1', found]]) } });
const blames = { cause: 'boot-failed', verdict: { outcome: 'rolled-back', blamesImage: true } };
const goesOn = { verdict: undefined };

table(
  "a failed host's diagnosis",
  { phase: trial(), config: { maxFailures: 0 }, hosts: { ...fleet, ...undiagnosed(1).hosts } },
  [
    ['is read before the verdict', undiagnosed(59), { ...goesOn, wait: 1 }],
    [
      'delays the verdict for a minute at most',
      undiagnosed(60),
      { ...blames, message: saying('n1 did not boot', 'exit 1') },
    ],
    [
      'does not blame the AMI for a host that has gone, if EC2 will not say why',
      { hosts: { n1: { ...undiagnosed(60).hosts.n1, lifecycle: 'Terminating' } } },
      { verdict: { outcome: 'rolled-back', blamesImage: false }, message: saying('n1', 'Spot interruption') },
    ],
    [
      'is quoted from its console',
      diagnostics({ console: 'Kernel panic - not syncing' }),
      { ...blames, message: saying('Kernel panic'), rollout: { hosts: { n1: { failure: { output: undefined } } } } },
    ],
    [
      'clears the AMI if EC2 took the host away',
      diagnostics({ console: '', interruption: { by: 'ec2', message: 'Server.SpotInstanceTermination' } }),
      {
        ...goesOn,
        rollout: {
          hosts: { n1: { failure: { fault: 'outside', diagnosis: saying('n1', 'SpotInstanceTermination') } } },
        },
      },
    ],
  ],
);

const launched = (seconds) => ({ times: { launched: ago(seconds) } });
const failedAt = (seconds, more) => ({ failure: failure({ at: ago(seconds), ...more }) });
const WARM = { lifecycle: 'Warmed:Pending:Wait' };

table('one host that fails', { phase: trial(), hosts: { ...fleet, n1: failed() } }, [
  ['is replaced, and decides nothing', {}, { ...goesOn, states: { n1: 'released' }, warnings: ['instance-failed'] }],
  ['stops the refresh if maxFailures is 0', { config: { maxFailures: 0 } }, blames],
  [
    'stops the refresh without blame if a failing call of ours prevented its check',
    { hosts: { n1: failedAt(5, { fault: 'ours', code: 'service-error' }), n2: held() } },
    { cause: 'service-error', verdict: { blamesImage: false, failedCheck: undefined } },
  ],
]);

table(
  'two hosts that fail the same check',
  {
    phase: trial(),
    web: { progress: { bootCheck: true } },
    hosts: { ...fleet, n1: failed({ ...launched(60), ...failedAt(30) }), n2: failed(launched(50)) },
  },
  [
    ['stop the refresh', {}, { ...blames, message: 'It did not boot.\nAlso failed: n1.' }],
    [
      'do not stop the refresh while a host that was launched no later is being checked',
      { hosts: { n3: proving(launched(50)) } },
      goesOn,
    ],
    ['stop the refresh without waiting for a later launch', { hosts: { n3: proving(launched(49)) } }, blames],
    [
      'do not stop the refresh if a later launch has passed that check',
      { hosts: { n3: proving({ state: { is: 'proving', since: ago(5), passed: ['boot'] } }) } },
      goesOn,
    ],
    ['do not stop the refresh if another new host is held', { hosts: { n3: held() } }, goesOn],
    ['do not stop the refresh if another new host has been admitted', { hosts: { n3: admitted() } }, goesOn],
    [
      'do not stop the refresh if another new host passed and has since gone',
      { hosts: { n3: gone({ side: 'new', times: { proven: ago(900) } }) } },
      goesOn,
    ],
    [
      'do not stop the refresh until the second has been diagnosed',
      { hosts: { n2: failedAt(1, { diagnosis: undefined }) } },
      goesOn,
    ],
    [
      'do not stop the refresh if EC2 took one of them away',
      { hosts: { n2: failedAt(5, { fault: 'outside' }) } },
      goesOn,
    ],
    ['do not stop the refresh if they are in different groups', { jobs: {}, hosts: { n2: { group: 'jobs' } } }, goesOn],
    ['do not stop the refresh if one of them is an old host', { hosts: { n1: { side: 'old' } } }, goesOn],
    [
      'stop the refresh although a scale-in took a third before it was checked',
      { hosts: { n3: gone({ side: 'new', times: { served: undefined } }) } },
      blames,
    ],
    [
      'stop the refresh although a host of another group has passed',
      { jobs: {}, hosts: { j1: serving({ group: 'jobs' }) } },
      blames,
    ],
    ['do not stop the refresh if a warm pool host passed that check', { hosts: { w1: held(WARM) } }, goesOn],
    [
      'stop the refresh if the only host that passed is a warm pool host, which skips that check',
      { hosts: { n1: failedAt(30, { check: 'join' }), n2: failedAt(5, { check: 'join' }), w1: held(WARM) } },
      blames,
    ],
    [
      'are needed: two that fail different checks do not stop the refresh',
      { hosts: { n2: failedAt(5, { check: 'join' }) } },
      goesOn,
    ],
  ],
);

const lost = (more) => gone({ side: 'new', times: { served: undefined }, failure: failure(more) });
const warnings = [
  { code: 'instance-failed', message: 'It did not boot.' },
  { code: 'slow-drain', message: '' },
];

table('maxFailures', { hosts: { ...fleet, n0: serving(), n1: lost(), n2: lost() } }, [
  ['may be reached without stopping the refresh', {}, goesOn],
  [
    'stops the refresh when it is exceeded, with the most common cause',
    { hosts: { n3: lost({ check: 'steps', code: 'step-failed', diagnosis: 'The step failed.' }) } },
    { ...blames, message: saying('It did not boot.', 'n1, n3.') },
  ],
  [
    'gives the last cause if no cause repeats',
    { hosts: { n3: lost({ check: 'steps', code: 'step-failed', at: ago(4) }), n2: lost({ check: 'join' }) } },
    { cause: 'step-failed' },
  ],
  [
    'drops the warnings that its cause repeats',
    { hosts: { n3: lost() }, rollout: { warnings } },
    { warnings: ['slow-drain'] },
  ],
  ['does not count a Spot reclaim', { hosts: { n3: lost({ fault: 'outside' }) } }, goesOn],
  ['does not count a host until it has been diagnosed', { hosts: { n3: lost({ diagnosis: undefined }) } }, goesOn],
  [
    'adds nothing to a rollout that is stopping',
    { phase: stopping(), hosts: { n3: lost() } },
    { verdict: ROLLED_BACK },
  ],
]);

/** A host that failed 1,000 seconds after it passed its checks, which is longer than a `serving()` host has run. */
const failedHealth = (more) => failedInService(failedAt(5, { check: 'health', afterSeconds: 1000, ...more }));
const crashing = failedInService(
  failedAt(5, { check: 'tasks', code: 'tasks-failing', services: ['api'], afterSeconds: 20 }),
);
const elder = serving({ times: { proven: ago(2000) } });

table('a host that fails in service', { hosts: { ...fleet, n0: serving(), n1: failedHealth() } }, [
  [
    'is only replaced if another new host of at least its age is healthy',
    { hosts: { n0: elder } },
    { ...goesOn, rollout: lacking('inconclusive') },
  ],
  [
    'holds the next batch while younger ones have yet to outlive it',
    {},
    { ...goesOn, rollout: { inconclusive: { waitingFor: { of: 'outlive', host: 'n1' } } } },
  ],
  ['stops the refresh if another has failed likewise', { hosts: { n2: failedHealth() } }, blames],
  [
    'does not stop the refresh if EC2 took away the only other failed host',
    { hosts: { n2: failedHealth({ fault: 'outside' }) } },
    goesOn,
  ],
  ['does not stop the refresh if the only other failed host failed at the gate', { hosts: { n2: failed() } }, goesOn],
  [
    'does not stop the refresh with a second such host if a third has outlived both',
    { hosts: { n2: failedHealth(), n3: elder } },
    goesOn,
  ],
]);

table('two hosts whose tasks fail', { hosts: { ...fleet, n1: crashing, n2: crashing } }, [
  ['are only replaced if the service does well on a third', { hosts: { n3: serving({ tasks: [task()] }) } }, goesOn],
  [
    'stop the refresh if the service runs on no other new host',
    { hosts: { n3: serving() } },
    { cause: 'tasks-failing' },
  ],
  [
    "do not stop the refresh while a third host's tasks are unknown",
    { hosts: { n3: serving({ tasks: 'unknown' }) } },
    goesOn,
  ],
  [
    'do not wait for the tasks of a host that has gone',
    { hosts: { n3: gone({ side: 'new' }) } },
    { cause: 'tasks-failing' },
  ],
]);

const lostBack = (more) => ({ ...lost(), ...RESTORED, ...launched(500), ...more });

table(
  'in a rollback, failures of old-version hosts at the gate',
  {
    phase: returning(),
    web: pointedBack(),
    hosts: { n0: serving(), n1: lost(), r1: failed(RESTORED), r2: lostBack() },
  },
  [
    [
      'do not fail the rollback while they are below maxFailures',
      { hosts: { r2: proving(RESTORED) } },
      { phase: 'returning' },
    ],
    ['do not fail the rollback when they reach maxFailures', {}, { phase: 'returning' }],
    [
      'fail the rollback when they exceed maxFailures',
      { hosts: { r3: lostBack() } },
      {
        verdict: { outcome: 'failed' },
        cause: 'rollback-failed',
        message: saying('did not boot', 'The first cause.'),
        web: { wayBackFailed: true },
      },
    ],
    [
      'make the new version the better one, if nothing was wrong with it',
      { phase: returning({ verdict: { ...ROLLED_BACK, blamesImage: false } }), hosts: { r3: lostBack() } },
      { web: { prefersNewVersion: true } },
    ],
    [
      'make it the better one after an alarm too',
      {
        phase: returning({ verdict: { ...ROLLED_BACK, cause: { code: 'alarm', message: '' } } }),
        hosts: { r3: lostBack() },
      },
      { web: { prefersNewVersion: true } },
    ],
    [
      'do not make it the better one if its hosts failed too',
      { phase: returning({ verdict: { ...failedCheck(), blamesImage: false } }), hosts: { r3: lostBack() } },
      { web: { wayBackFailed: true, prefersNewVersion: false } },
    ],
    [
      'are counted for each group separately',
      { jobs: pointedBack(atRest()), hosts: { r3: lostBack({ group: 'jobs' }) } },
      { phase: 'returning' },
    ],
  ],
);

const restoredAt = (seconds, more = {}) => ({ ...RESTORED, ...more, times: { launched: ago(seconds) } });
const threeLost = { r1: lostBack(), r2: lostBack(), r3: lostBack() };

table(
  "a rollback's count of failed hosts",
  { phase: returning(), web: pointedBack(), hosts: { n0: serving(), ...threeLost } },
  [
    [
      'is reset by a later host that passes',
      { hosts: { r0: serving(restoredAt(900)), r4: serving(restoredAt(400)) } },
      { phase: 'returning' },
    ],
    [
      'is reset by a host of the same batch that passes',
      { hosts: { r4: serving(restoredAt(500)) } },
      { phase: 'returning' },
    ],
    [
      'is not reset by an earlier host that passed',
      { hosts: { r4: serving(restoredAt(501)) } },
      { cause: 'rollback-failed' },
    ],
    [
      'is not reset by a host that passed and then failed',
      { hosts: { r4: failedInService(restoredAt(400, failedAt(1, { diagnosis: 'It failed.' }))) } },
      { message: saying('It failed.') },
    ],
    ['is not reset by a host that has yet to pass', { hosts: { r4: proving(RESTORED) } }, { cause: 'rollback-failed' }],
    [
      'is not reset by a host of the new version',
      { hosts: { n1: serving(launched(400)) } },
      { cause: 'rollback-failed' },
    ],
  ],
);

const twoLost = (more = {}) => ({ hosts: { n1: lost(more), n2: lost(more) } });
const awaits = (more) => ({ verdict: { blamesImage: true, failedCheck: more } });

table('the control that a failure calls for', { hosts: { ...fleet, ...twoLost().hosts } }, [
  ['is of the same check, in the same group', {}, awaits({ check: 'boot', group: 'web', at: NOW, failedShare: 1 })],
  [
    'knows the services, and how late they failed',
    twoLost({ check: 'tasks', services: ['api'], afterSeconds: 70 }),
    awaits({ check: 'tasks', services: ['api'], afterSeconds: 70 }),
  ],
  [
    "knows what share of the group's new hosts failed",
    {
      jobs: {},
      hosts: {
        n3: lost(),
        n4: serving(),
        n5: lost({ check: 'join', at: ago(9) }),
        j1: serving({ group: 'jobs' }),
        r1: serving(RESTORED),
      },
    },
    awaits({ failedShare: 0.75 }),
  ],
  ['is skipped for the fit check, which already compares with old hosts', twoLost({ check: 'fit' }), awaits(undefined)],
  ['is skipped for the `rollback` command', { config: { isRollback: true } }, { verdict: { failedCheck: undefined } }],
]);

const looping = (host) => [90, 50, 10].map((seconds) => crash(host, seconds));
const havePassed = (...expected) => ({
  rollout: { evidence: { services: expected.map((hasPassed) => ({ hasPassed })) } },
});

table(
  'a host that fails for its tasks',
  { hosts: { o1: old({ tasks: [task(), task('db')] }), n1: serving() }, evidence: { crashes: looping('n1') } },
  [
    ['makes that service unproven again, and no other', {}, { states: { n1: 'failed' }, ...havePassed(false, true) }],
    [
      'leaves every service proven if it is of the old version',
      { phase: returning(), hosts: { n1: RESTORED } },
      { states: { n1: 'failed' }, ...havePassed(true, true) },
    ],
  ],
);

const leftOver = (more = {}) => serving({ times: { launched: undefined }, ...more });
const stopped = (verdict) => ({ phase: stopping({ stoppedAt: ago(60), verdict }), web: pointedBack(atRest()) });

table('a host that an earlier refresh left on the change', { hosts: { ...fleet, n1: leftOver() } }, [
  [
    "fails for its crashes, which do not count as the old version's",
    { hosts: { o1: { tasks: [task()] } }, crashes: looping('n1'), evidence: { countedAt: undefined, services: [] } },
    { states: { n1: 'failed' }, warnings: [] },
  ],
  ['is replaced in a rollback if the change is to blame', stopped(ROLLED_BACK), { phase: 'returning' }],
  ['stays if the change is not to blame', stopped({ ...ROLLED_BACK, blamesImage: false }), { phase: 'closing' }],
]);

const DISCONNECTED = { node: { disconnected: true }, unwellSince: ago(500) };
const failedOf = (expected) => ({ rollout: { hosts: { n1: { failure: expected } } } });

table('a failure names its check, for the control to repeat', { hosts: fleet }, [
  [
    'for a host that the cluster refuses',
    {
      hosts: {
        n1: proving({ node: { standing: 'refused', problem: { code: 'never-registered', symptom: 'was refused' } } }),
      },
    },
    failedOf({ check: 'join' }),
  ],
  [
    'for one that degrades, with the age at which it did',
    { hosts: { n1: serving(DISCONNECTED) } },
    failedOf({ check: 'health', afterSeconds: 400 }),
  ],
]);

table(
  'the cause of a stop',
  { hosts: { ...fleet, n1: lost({ at: ago(5), diagnosis: 'The last.' }), n2: lost({ at: ago(50) }) } },
  [
    [
      'is the latest failure, and names only the other new hosts',
      { hosts: { r1: lostBack() } },
      { message: 'The last.\nAlso failed: n2.' },
    ],
  ],
);
