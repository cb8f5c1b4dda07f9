// The dispatcher's watch of a fleet that is soaking or unproven.
import { describe, expect, test } from 'vitest';
import { assessSoak } from '../../../core/triggers/dispatch/soak/assess.ts';
import { withAssessment } from '../../../core/triggers/dispatch/soak/clock.ts';
import { goodRevisionsOf, isClearlyWorse, measureCrashRates } from '../../../core/triggers/dispatch/soak/crashes.ts';
import { degradedAmong } from '../../../core/triggers/dispatch/soak/health-reading.ts';
import { readProofs } from '../../../core/workflow/documents/proofs.ts';
import { NEW_AMI, OLD_AMI } from '../../support/scenario.ts';
import { fleetWith, launching, secondGroup } from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, type Loose, onBench } from '../kit/index.ts';
import * as kit from '../kit/ledger.ts';
import { start } from '../kit/refresh.ts';

const { alertsOf, attempt, ledgerOf, ledgerWith, liveAfterShop, proof, startsOf, store, tick, ticks } = kit;
const MINUTE_MS = 60_000;
/** The pure tests look at minute 120, at a fleet that took its AMI at minute 30. */
const [NOW, SINCE] = [120 * MINUTE_MS, 30 * MINUTE_MS];

/** A task of `api`, by its minutes. One that has stopped has crashed, unless `more` says otherwise. */
function task(started: number, stopped?: number, more = {}): Loose {
  const end =
    stopped === undefined
      ? { status: 'RUNNING' }
      : { status: 'STOPPED', stopping: true, crashed: true, stoppedAt: stopped * MINUTE_MS };
  return { service: 'api', revision: 'api:1', startedAt: started * MINUTE_MS, reason: 'exit 1', ...end, ...more };
}
const crashes = (minutes: number[], more = {}) => minutes.map((minute) => task(minute - 1, minute, more));
const service = (name: string, more = {}) => ({ name, desired: 1, running: 1, isDaemon: false, ...more });

describe('one health check', () => {
  function assessed({ fleet = {}, rollout = {}, watch = {}, isProven = true, ...look }: Loose) {
    const seen = {
      hosts: 1,
      degraded: [],
      replaced: [],
      alarms: new Map(),
      tasks: [task(0)],
      services: [service('api')],
      ...look,
    };
    const before = { imageId: 'B', since: SINCE, crashRates: { api: { crashes: 0, taskSeconds: 36_000 } }, ...watch };
    return assessSoak(
      { cluster: 'c', rollout: { alarms: [], trial: {}, ...rollout }, ...fleet },
      before,
      seen,
      isProven,
      NOW,
    );
  }
  const degraded = (mayBeBooting: boolean, minutes: number) => ({
    degraded: [{ id: 'i-1', symptom: 'is ill', mayBeBooting }],
    watch: { degradedSince: { 'i-1': NOW - minutes * MINUTE_MS, gone: 0 } },
  });
  const failed = (subject: string, why: unknown) => ({ is: 'failed', subject, why });
  const inconclusive = (why: string) => ({ is: 'inconclusive', why });
  const [WORKING, IDLE] = [true, false].map((isWorking) => ({ is: 'healthy', isWorking }));
  const CRASHING = failed('api', '3 tasks of api crashed, clearly more than before (exit 1)');
  const burst = [task(0), ...crashes([112, 115, 118])];
  const deploy = [task(0), ...crashes([112, 115, 118], { revision: 'api:2' })];
  test("does not use an unproven AMI's own crashes as the baseline rate", () => {
    const ratesOf = (isProven: boolean) =>
      assessed({ isProven, tasks: burst, watch: { crashRates: undefined } }).watch.crashRates;
    expect([ratesOf(true).api.crashes, ratesOf(false)]).toEqual([3, {}]);
  });

  const job = (more = {}) => ({ succeeded: true, ...more });

  test.each<[string, Loose, unknown]>([
    ['a calm fleet', {}, WORKING],
    ['a replaced host', { replaced: ['i-9'] }, failed('i-9', 'Auto Scaling replaced i-9 for a failed health check')],
    ['an agent that has just gone', degraded(false, 3), inconclusive('i-1 is ill')],
    ['an agent that stays away', degraded(false, 4), failed('i-1', 'i-1 is ill')],
    ['a host that may be booting', degraded(true, 29), inconclusive('i-1 is ill')],
    ['a host that never came up', degraded(true, 30), failed('i-1', 'i-1 is ill')],
    [
      'a host within readyTimeout',
      { ...degraded(true, 9), rollout: { readyTimeout: 600 } },
      inconclusive('i-1 is ill'),
    ],
    [
      'a host past readyTimeout',
      { ...degraded(true, 10), rollout: { readyTimeout: 600 } },
      failed('i-1', 'i-1 is ill'),
    ],
    ['no host in service', { hosts: 0 }, inconclusive('none of its hosts is in service')],
    [
      'an alarm',
      {
        alarms: new Map([
          ['ok', false],
          ['5xx', true],
        ]),
      },
      failed('5xx', 'the alarm 5xx has fired'),
    ],
    [
      'a missing alarm',
      { alarms: new Map([['ok', false]]), rollout: { alarms: ['ok', '5xx'] } },
      inconclusive('the alarm 5xx does not exist'),
    ],
    ['a burst of crashes', { tasks: burst }, CRASHING],
    ['crashes spread over the hour', { tasks: [task(0), ...crashes([70, 85, 100])] }, CRASHING],
    ['two crashes', { tasks: burst.slice(0, 3) }, IDLE],
    [
      'crashes that have been counted',
      { tasks: burst, watch: { failedAt: 112 * MINUTE_MS, lookedAt: 118 * MINUTE_MS } },
      WORKING,
    ],
    [
      'crashes as before',
      { tasks: burst, watch: { crashRates: { api: { crashes: 20, taskSeconds: 3600 } } } },
      WORKING,
    ],
    [
      'crashes at the first check, which set the baseline rate',
      { tasks: burst, watch: { crashRates: undefined } },
      IDLE,
    ],
    ['a bad deploy', { tasks: deploy }, IDLE],
    ['a new revision that crashes on an unproven AMI', { tasks: deploy, isProven: false }, CRASHING],
    [
      'jobs that fail',
      { tasks: [task(0), ...crashes([112, 115, 118], { service: undefined })], isProven: false },
      WORKING,
    ],
    ['no task', { tasks: [] }, IDLE],
    ['an unhealthy task', { tasks: [task(0, undefined, { health: 'UNHEALTHY' })] }, IDLE],
    ['a task that is stopping', { tasks: [task(0, undefined, { stopping: true })] }, IDLE],
    ['a task that is pending', { tasks: [task(0, undefined, { status: 'PENDING' })] }, IDLE],
    ['only a daemon, in a cluster with other services', { services: [service('api', { isDaemon: true })] }, IDLE],
    ['a service that runs nowhere', { services: [service('api'), service('cron', { running: 0 })] }, IDLE],
    [
      'a service that runs nowhere and need not be proven',
      { services: [service('api'), service('cron', { running: 0 })], rollout: { trial: { except: ['cron'] } } },
      WORKING,
    ],
    ['a service that runs on other groups', { services: [service('api'), service('cron')] }, WORKING],
    [
      'a service that runs on other groups and has crashed on this one',
      { services: [service('api'), service('cron')], tasks: [task(0), ...crashes([119], { service: 'cron' })] },
      IDLE,
    ],
    [
      'a service that is switched off',
      { services: [service('api'), service('cron', { desired: 0, running: 0 })] },
      WORKING,
    ],
    [
      'a job that succeeded',
      { services: [service('logs', { isDaemon: true })], tasks: [job({ succeeded: false }), job()] },
      WORKING,
    ],
    ['a job, where services should run', { tasks: [job()] }, IDLE],
    [
      "a step's or a service's task that exited",
      { services: [], tasks: [job({ isStep: true }), job({ service: 'api' })] },
      IDLE,
    ],
    ['healthy hosts without ECS', { fleet: { cluster: undefined } }, WORKING],
    ['hosts that nothing can check', { fleet: { cluster: undefined }, rollout: { acceptWeakProof: true } }, IDLE],
  ])('judges the health of a fleet with: %s', (_, given, health) => {
    expect(assessed(given).health).toEqual(health);
  });

  test('keeps what the next check needs', () => {
    const hosts = [{ id: 'i-1' }, { id: 'i-2' }];
    expect(assessed({ ...degraded(false, 4), degraded: hosts }).watch).toMatchObject({
      lookedAt: NOW,
      failedAt: NOW,
      goodRevisions: ['api:1'],
    });
    const { watch } = assessed({ ...degraded(false, 1), degraded: hosts });
    expect([watch.degradedSince, watch.failedAt]).toEqual([{ 'i-1': NOW - MINUTE_MS, 'i-2': NOW }, undefined]);
  });
});

test.each([
  ['ran when the fleet took the AMI', [task(30, 32)], true],
  ['ran until then', [task(0, 30)], true],
  ['was crashing then', [task(29.5, 31)], false],
  ['had ended by then', [task(0, 29)], false],
  ['came later', [task(61)], false],
  ['has run for an hour since', [task(60)], true],
  ['has run for an hour since, with a crash', [task(60), task(100, 101)], false],
  ["is a job's", [task(0, undefined, { service: undefined })], false],
])('whether a task definition revision counts as good if it %s', (_, tasks, isGood) => {
  const good = goodRevisionsOf({ imageId: 'B', since: SINCE, goodRevisions: ['old:1'] }, tasks, NOW);
  expect(good).toEqual(isGood ? ['old:1', 'api:1'] : ['old:1']);
});

test('a crash rate is measured for each service over the last hour', () => {
  const tasks = [task(0), task(0, 60), task(50, 70), task(0, undefined, { service: undefined }), { service: 'cron' }];
  expect(measureCrashRates(tasks, NOW)).toEqual({
    api: { crashes: 1, taskSeconds: 4200 },
    cron: { crashes: 0, taskSeconds: 0 },
  });
});

test.each([
  [3, 0, undefined, true],
  [2, 0, undefined, false],
  [3, 900, undefined, true],
  [3, 1100, undefined, false],
  [3, 1100, [0, 7200], true],
  [3, 400, [1, 7200], false],
  [5, 400, [1, 7200], true],
])('whether %i crashes in %i task-seconds are clearly worse than %j', (count, taskSeconds, before, expected) => {
  expect(
    isClearlyWorse({ crashes: count, taskSeconds }, before && { crashes: before[0], taskSeconds: before[1] }),
  ).toBe(expected);
});

test('a host is degraded unless one of its ECS container instances has a connected agent', () => {
  const registered: Loose = [
    ['a', false],
    ['a', true],
    ['b', false],
  ].map(([instanceId, connected]) => ({ instanceId, connected }));
  expect(degradedAmong(['a', 'b', 'c'], registered, 'shop')).toEqual([
    { id: 'b', symptom: 'has lost its ECS agent', mayBeBooting: false },
    { id: 'c', symptom: 'is not registered in the cluster shop', mayBeBooting: true },
  ]);
});

describe('the soak clock', () => {
  const HEALTH = {
    W: { is: 'healthy', isWorking: true },
    I: { is: 'healthy' },
    F: { is: 'failed', why: 'f' },
    '?': { is: 'inconclusive', why: 'q' },
  };
  /** One look every five minutes: Working, Idle, Failed or inconclusive. */
  const after = (looks: string, proofs: Loose[] = []) =>
    [...looks].reduce(
      (ledger, look, n) =>
        withAssessment(ledger, { health: HEALTH[look], watch: ledger.watch }, (n + 1) * 5 * MINUTE_MS),
      ledgerWith({ proofs: [proof('A'), ...proofs], watch: { imageId: 'B' } }),
    ).proofs;

  test.each([
    ['WIW', 0, undefined],
    ['W?', 0, { is: 'inconclusive', why: 'q' }],
    ['?W', 0, undefined],
    ['WF', 10, { is: 'failed', why: 'f' }],
    ['F?', 5, { is: 'failed', why: 'f' }],
    ['F?WW', 15, undefined],
  ])('of a soak after %s', (looks, minute, hold) => {
    expect(after(looks, [proof('B')])).toEqual([proof('A'), proof('B', 0, { soakingSince: minute * MINUTE_MS, hold })]);
  });

  test.each([
    ['WWW', undefined],
    ['WWWW', 20],
    ['W???', undefined],
    ['W???W', 25],
    ['WWIWWW', undefined],
    ['WWFWWWW', 35],
  ])('of an unproven AMI after %s', (looks, minute) => {
    expect(after(looks)[1]).toEqual(
      minute && expect.objectContaining({ imageId: 'B', source: 'watch', soakingSince: minute * MINUTE_MS }),
    );
  });
});

describe('a tick', () => {
  const onNew = launching({ ImageId: NEW_AMI });
  const beProven = (bench: Bench, more = {}) =>
    store(bench, { attempts: [attempt(NEW_AMI)], proofs: [proof(NEW_AMI, Date.now(), more)] });
  const looks = (bench: Bench): number => bench.inputsOf('autoscaling:DescribeScalingActivities').length;
  const promotedAfter = async (bench: Bench): Promise<number> => {
    let minutes = 0;
    for (; startsOf(bench).length === 0 && minutes < 60; minutes += 5) await ticks(bench, 1);
    return minutes;
  };
  const alarm =
    (...changes: [number, string][]): Edit =>
    (s) => {
      s.fleet.rollout = { alarms: ['5xx'] };
      s.world.MetricAlarms = [{ AlarmName: '5xx', StateValue: 'OK' }];
      for (const [at, state] of changes) s.event(at, 'alarm', { name: '5xx', state });
    };
  const behindBalancer: Edit = (s) => {
    const TargetGroupArn = 'arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/shop/0123456789abcdef';
    s.world.TargetGroups = [{ TargetGroupArn, TargetGroupName: 'shop' }];
    s.group.TargetGroupARNs = [TargetGroupArn];
  };

  test.each<[string, Edit[], number, string[]]>([
    ['a healthy fleet', [alarm([400, 'INSUFFICIENT_DATA'], [500, 'OK']), behindBalancer], 20, []],
    ['an alarm between two checks', [alarm([400, 'ALARM'], [500, 'OK'])], 35, ['the alarm 5xx has fired']],
    ['an alarm that stays', [alarm([400, 'ALARM'])], 60, ['the alarm 5xx has fired']],
    [
      'a crash loop',
      [(s) => s.world.faults.push({ kind: 'service-flaky', service: 'shop-app', every: 30, from: 310, until: 590 })],
      35,
      ['tasks of shop-app crashed'],
    ],
    ['a bad deploy', [(s) => s.event(310, 'deploy', { service: 'shop-app', broken: true })], 20, []],
  ])('promotes after the soak of %s', (_, edits, minutes, reasons) =>
    onBench([onNew, liveAfterShop('20m'), ...edits], async (bench) => {
      await beProven(bench);
      expect(await promotedAfter(bench)).toBe(minutes);
      const alerts = reasons.map((why) => ({
        fleet: 'shop',
        code: 'soak-restarted',
        imageId: NEW_AMI,
        message: expect.stringMatching(`${why}[^]*starts afresh[^]*--rollback`),
      }));
      expect(alertsOf(bench)).toMatchObject(alerts);
    }),
  );

  /** The notify function sends one message for each key. */
  const messagesSent = (bench: Bench): number => new Set(alertsOf(bench).map(({ key }) => key)).size;
  const firesThreeTimes = alarm(
    ...[400, 1000, 1600].flatMap((at): [number, string][] => [
      [at, 'ALARM'],
      [at + 100, 'OK'],
    ]),
  );
  const crashes =
    (from: number, until: number): Edit =>
    (s) =>
      s.world.faults.push({ kind: 'service-flaky', service: 'shop-app', every: 200, from, until });

  test.each<[string, Edit[], number]>([
    ['an alarm each time that it fires after the fleet was healthy', [firesThreeTimes], 3],
    ['a service that keeps crashing only once', [crashes(310, 7200)], 1],
    ['a service again if it crashes after a calm hour', [crashes(310, 1200), crashes(5400, 7200)], 2],
  ])('announces %s', (_, edits, messages) =>
    onBench([onNew, liveAfterShop('24h'), ...edits], async (bench) => {
      await beProven(bench);
      await ticks(bench, 24);
      expect(messagesSent(bench)).toBe(messages);
    }),
  );

  test.each<[string, (now: number) => object, boolean]>([
    ['drops its result if a refresh has begun a new watch', (now) => ({ since: now, lookedAt: 0 }), false],
    ['drops its result if another dispatcher has stored a later check', (now) => ({ lookedAt: now + 1 }), false],
    ['stores its result beside a check of the same moment', (now) => ({ lookedAt: now }), true],
  ])('whose health check fails %s meanwhile', (_, changeAt, isStored) =>
    onBench([onNew, liveAfterShop('24h'), alarm([400, 'ALARM'])], async (bench) => {
      await beProven(bench);
      await ticks(bench, 1);
      const { watch } = await ledgerOf(bench);
      bench.intercept('cloudwatch:DescribeAlarms', async (_input, proceed) => {
        await store(bench, { watch: { ...watch, ...changeAt(Date.now()) } });
        return proceed();
      });
      await ticks(bench, 1);
      expect((await ledgerOf(bench)).proofs[0].hold !== undefined).toBe(isStored);
    }),
  );

  test('announces a failure once, although the check is repeated because the ledger could not be written', () =>
    onBench([onNew, liveAfterShop('24h'), alarm([400, 'ALARM'])], async (bench) => {
      await beProven(bench);
      await ticks(bench, 1);
      bench.fail('dynamodb:PutItem', 'InternalServerError', 500);
      await errorOf(ticks(bench, 1));
      bench.intercept('dynamodb:PutItem');
      await ticks(bench, 2);
      expect([alertsOf(bench).length, messagesSent(bench)]).toEqual([2, 1]);
    }));

  test.each<[string, (bench: Bench) => void, string]>([
    ['fails', (bench) => bench.fail('ecs:ListTasks', 'ServerException', 500), 'ServerException'],
    ['is empty', (bench) => bench.intercept('ecs:ListTasks', () => ({})), 'lists none'],
    ['hangs', (bench) => bench.intercept('ecs:ListTasks', () => bench.wait(600)), 'did not answer in time'],
  ])('promotes nothing while a read %s, and does not start the soak again', (_, spoil, why) =>
    onBench([onNew, liveAfterShop('5m')], async (bench) => {
      await beProven(bench);
      spoil(bench);
      await ticks(bench, 1);
      expect([startsOf(bench), (await ledgerOf(bench)).proofs[0].hold]).toEqual([
        [],
        { is: 'inconclusive', why: expect.stringContaining(why) },
      ]);
      bench.intercept('ecs:ListTasks');
      await tick(bench);
      expect([startsOf(bench).length, alertsOf(bench)]).toEqual([1, []]);
    }),
  );

  test('finds a host that was replaced for its health, or that its target group fails', () =>
    onBench([onNew, liveAfterShop(), behindBalancer, fleetWith({ rollout: { readyTimeout: '5m' } })], async (bench) => {
      await beProven(bench);
      await tick(bench);
      const activity = (id: string, Cause: string, ago = 0) => ({
        Description: `Terminating EC2 instance: ${id}`,
        Cause,
        StartTime: new Date(Date.now() - ago),
      });
      const failure = 'an instance was taken out of service in response to an ELB system health check failure';
      bench.intercept('autoscaling:DescribeScalingActivities', () => ({
        Activities: [activity('i-1', 'a user request'), activity('i-2', failure), activity('i-3', failure, 300_000)],
      }));
      await ticks(bench, 1);
      expect((await ledgerOf(bench)).proofs[0].hold.why).toBe('Auto Scaling replaced i-2 for a failed health check');

      bench.intercept('autoscaling:DescribeScalingActivities');
      bench.intercept('elasticloadbalancing:DescribeTargetHealth', async (_, proceed) => ({
        TargetHealthDescriptions: (await proceed()).TargetHealthDescriptions.map(({ Target }) => ({
          Target,
          TargetHealth: { State: 'unhealthy' },
        })),
      }));
      await ticks(bench, 2);
      expect(alertsOf(bench).map(({ message }) => message)).toEqual([
        expect.stringContaining('i-2'),
        expect.stringContaining('is unhealthy in target group shop'),
      ]);
    }));

  test.each<[string, Edit[], (bench: Bench) => Promise<unknown>, number]>([
    ['a proof that nobody waits on', [], beProven, 0],
    [
      'a proof that the next fleet has taken',
      [liveAfterShop(), (s) => (s.world.LaunchTemplateVersions[1].LaunchTemplateData.ImageId = NEW_AMI)],
      beProven,
      0,
    ],
    ['a proof that only a person would take', [liveAfterShop('1h', { automatic: false })], beProven, 0],
    ['a proof that is held', [], (bench) => beProven(bench, { hold: { is: 'failed' } }), 1],
    ['a fleet that sleeps', [liveAfterShop(), (s) => s.hosts(0)], beProven, 0],
    [
      'a fleet that rolls',
      [liveAfterShop()],
      async (bench) => (await beProven(bench)) && start(bench, { force: true }).plan(),
      0,
    ],
    [
      'a proof that awaits an approval',
      [liveAfterShop('1h', { automatic: false, approval: true })],
      async (bench) => (await beProven(bench)) && start(bench, { fleet: 'live' }).plan(),
      1,
    ],
    ['an unproven AMI that nobody needs', [], (bench) => store(bench, { attempts: [attempt(NEW_AMI)] }), 0],
    [
      'an unproven AMI that a fleet needs',
      [liveAfterShop()],
      (bench) => store(bench, { attempts: [attempt(NEW_AMI)] }),
      1,
    ],
    [
      'an unproven AMI that a later environment needs',
      [],
      (bench) => Object.assign(bench.fleet, { awaitedFor: 900 }) && store(bench, { attempts: [attempt(NEW_AMI)] }),
      1,
    ],
    [
      'an unproven AMI, when a later fleet comes after another fleet',
      [liveAfterShop('1h', { after: [{ fleet: 'blog' }] }), (s) => (s.addFleet('blog').fleet.automatic = false)],
      (bench) => store(bench, { attempts: [attempt(NEW_AMI)] }),
      0,
    ],
    [
      'an unproven AMI, after a failed refresh to another',
      [kit.publishes],
      (bench) => store(bench, { attempts: [attempt(NEW_AMI), attempt(OLD_AMI, 'rolled-back')] }),
      1,
    ],
    [
      'a proof without a refresh, which a later environment cannot use',
      [],
      (bench) => Object.assign(bench.fleet, { awaitedFor: 900 }) && beProven(bench, { source: 'found' }),
      0,
    ],
    [
      'a fleet in which only one of two groups sleeps',
      [secondGroup({ DesiredCapacity: 0, MinSize: 0 })],
      (bench) => beProven(bench, { hold: { is: 'failed' } }),
      2,
    ],
    ['an AMI that no refresh brought', [kit.publishes], async () => {}, 0],
    [
      'a withdrawn AMI',
      [kit.publishes],
      (bench) => store(bench, { attempts: [attempt(NEW_AMI)], withdrawals: [kit.withdrawal(NEW_AMI)] }),
      0,
    ],
  ])('checks a fleet only if someone needs the result: %s', (_, edits, prepare, expected) =>
    onBench([onNew, ...edits], async (bench) => {
      await prepare(bench);
      await tick(bench);
      expect(looks(bench)).toBe(expected);
    }),
  );

  test('watches for a later environment as long as that may wait, and tells it of a failure at once', () =>
    onBench([onNew, alarm([400, 'ALARM'], [500, 'OK'])], async (bench) => {
      kit.beFollowed(bench);
      bench.fleet.awaitedFor = 900;
      await beProven(bench);
      const shown = async () => (await readProofs(bench.table)).fleets.get('shop').proofs;
      await ticks(bench, 2);
      expect(await shown()).toEqual({});
      await ticks(bench, 1);
      expect(await shown()).toEqual({ [NEW_AMI]: Date.now() });
      await ticks(bench, 4);
      expect([looks(bench), (await readProofs(bench.table)).checkedAt]).toEqual([5, Date.now()]);
    }));

  test('proves and publishes an unproven AMI once work has run well on it', () =>
    onBench([kit.publishes], async (bench) => {
      await start(bench).finish({ isProven: false });
      await ticks(bench, 3);
      expect(await kit.published(bench)).toBe(OLD_AMI);
      await ticks(bench, 2);
      expect([await kit.published(bench), (await ledgerOf(bench)).proofs, looks(bench)]).toMatchObject([
        NEW_AMI,
        [{ source: 'watch' }],
        4,
      ]);
    }));

  test.each([
    ['has no other service', [], NEW_AMI],
    ['has a service that is scaled to zero', [0], OLD_AMI],
  ])('counts a daemon as the workload only if it is alone: a cluster that %s', (_, desiredCounts, published) => {
    const daemonAnd: Edit = ({ world }) => {
      const { clusterArn } = world.services[0];
      const others = desiredCounts.map((desiredCount) => ({ serviceName: 'api', clusterArn, desiredCount }));
      world.services = [{ serviceName: 'logs', clusterArn, schedulingStrategy: 'DAEMON' }, ...others];
    };
    return onBench([kit.publishes, daemonAnd], async (bench) => {
      await start(bench).finish({ isProven: false });
      await ticks(bench, 5);
      expect(await kit.published(bench)).toBe(published);
    });
  });

  test("does not take an earlier AMI's proof for that of the unproven AMI that runs", () =>
    onBench([kit.publishes], async (bench) => {
      await store(bench, { proofs: [proof(OLD_AMI)] });
      await start(bench).finish({ isProven: false });
      await ticks(bench, 5);
      expect(await kit.published(bench)).toBe(NEW_AMI);
    }));

  test.each(['cancelled', 'rolled-back', 'failed'])(
    'does not prove an AMI that a %s refresh left on every host',
    (outcome) =>
      onBench([kit.publishes], async (bench) => {
        await start(bench).finish({ isProven: false });
        const ledger = await ledgerOf(bench);
        await store(bench, { ...ledger, attempts: ledger.attempts.map((each) => ({ ...each, outcome })) });
        await ticks(bench, 5);
        expect(await kit.published(bench)).toBe(OLD_AMI);
      }),
  );

  test('announces an unproven AMI on which work fails, and neither quarantines it nor rolls back', () =>
    onBench([kit.publishes, (s) => s.fault('tasks-crash')], async (bench) => {
      await start(bench).finish({ isProven: false });
      await ticks(bench, 5);
      expect([await kit.published(bench), alertsOf(bench)[0].message]).toEqual([
        OLD_AMI,
        expect.stringContaining('stays unproven'),
      ]);
      expect(await ledgerOf(bench)).toMatchObject({ quarantines: [], withdrawals: [] });
      expect(bench.inputsOf('states:StartExecution')).toEqual([]);
    }));
});
