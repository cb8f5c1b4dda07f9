// What wakes the dispatcher, what it reads for that, and the locks that it sweeps.
import { describe, expect, test } from 'vitest';
import { readGroups } from '../../../core/aws/groups.ts';
import { hintOf } from '../../../core/triggers/dispatch/hint.ts';
import { dispatch } from '../../../core/triggers/dispatch/index.ts';
import { readLatest } from '../../../core/triggers/dispatch/latest.ts';
import { executionName, nameForTick } from '../../../core/triggers/dispatch/names.ts';
import { updateLocks } from '../../../core/workflow/documents/fleet-state.ts';
import { readProofs, writeHeartbeat, writeProofs } from '../../../core/workflow/documents/proofs.ts';
import { readUpstreamProofs } from '../../../core/workflow/promotion.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import {
  fleetWith,
  following,
  instances,
  mixed,
  on,
  onConfiguration,
  SECOND_TEMPLATE,
  spec,
  version,
} from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, GROUP, type Loose, onBench, TEMPLATE } from '../kit/index.ts';
import {
  automatic,
  beFollowed,
  byParameter,
  order,
  PARAMETER,
  proof,
  setParameter,
  startsOf,
  store,
  tick,
} from '../kit/ledger.ts';
import { running, start } from '../kit/refresh.ts';

test.each([
  [{ 'detail-type': 'Scheduled Event' }, { trigger: 'schedule' }],
  [
    { 'detail-type': 'Parameter Store Change', detail: { name: '/p' } },
    { trigger: 'event', parameter: '/p' },
  ],
  [{ detail: { State: 'available', ImageId: 'ami' } }, { trigger: 'event', imageId: 'ami' }],
  [{ detail: { State: 'deregistered', ImageId: 'ami' } }, { trigger: 'event' }],
  [{ 'detail-type': 'Parameter Store Change' }, { trigger: 'event' }],
  [{ 'detail-type': 'Step Functions Execution Status Change' }, { trigger: 'event' }],
  [null, { trigger: 'event' }],
])('the event %j is read as the right hint', (event, hint) => expect(hintOf(event)).toEqual(hint));

test.each<[string, Edit[], Loose, number]>([
  ['its AMI', [], { imageId: NEW_AMI }, 1],
  ["another fleet's AMI", [fleetWith({ image: { name: '*-02' } })], { imageId: OLD_AMI }, 0],
  ['its parameter', [byParameter()], { parameter: PARAMETER }, 1],
  ['another parameter', [byParameter()], { parameter: '/other' }, 0],
])('an event about %s starts only the refreshes that it concerns', (_, edits, hint, starts) =>
  onBench([automatic, ...edits], async (bench) => {
    await dispatch(bench, { trigger: 'event', ...hint });
    expect([startsOf(bench).length, bench.inputsOf('autoscaling:DescribeAutoScalingGroups').length]).toEqual([
      starts,
      starts,
    ]);
  }),
);

test('an event whose AMI EC2 does not list yet fails, so that it is delivered again', () =>
  onBench([automatic, byParameter()], async (bench) => {
    await setParameter(bench, NEXT_AMI);
    for (const hint of [{ imageId: NEXT_AMI }, { parameter: PARAMETER }]) {
      const { message } = await errorOf(dispatch(bench, { trigger: 'event', ...hint }));
      expect(message).toBe(`Could not see the event's AMI: EC2 does not list ${NEXT_AMI} as available yet.`);
    }
    expect(bench.logs).toContainEqual(expect.objectContaining({ level: 'WARN', fields: { fleet: 'shop' } }));
  }));

test('a fleet whose instances EC2 does not list starts nothing', () =>
  onBench([automatic], async (bench) => {
    bench.intercept('ec2:DescribeInstances', () => ({}));
    await tick(bench);
    const [{ blocker }] = (await order(bench, { action: 'status' })).fleets;
    expect([startsOf(bench), blocker]).toEqual([[], { code: 'unknown', message: `EC2 lists no instance of ${GROUP}` }]);
  }));

test('a tick that cannot read the fleets says so, and sends later environments no heartbeat', () =>
  onBench([], async (bench) => {
    beFollowed(bench);
    bench.fail('autoscaling:DescribeAutoScalingGroups', 'InternalFailure');
    expect((await errorOf(tick(bench))).message).toMatch(/^Could not read the fleets: InternalFailure/);
    expect((await readProofs(bench.table)).checkedAt).toBeUndefined();
  }));

test('proofs are published when a refresh ends and corrected at each tick, in the form that 0.1.0 reads', () =>
  onBench([], async (bench) => {
    await store(bench, { proofs: [proof(OLD_AMI, 5)] });
    await tick(bench);
    expect(await readProofs(bench.table)).toEqual({ fleets: new Map() });
    beFollowed(bench);
    for (const ended of ['shop', 'gone']) await dispatch(bench, { trigger: 'event', ended });
    const items = bench.cloud.account.platform.tables.items('test').filter(({ pk }) => pk.S === 'proofs');
    expect(items.map(({ sk, format, json }) => [sk.S, format.N, JSON.parse(json.S)])).toEqual([
      ['fleet#shop', '1', { asOf: Date.now(), proofs: { [OLD_AMI]: 5 } }],
    ]);
    await writeProofs(bench.table, 'gone', 0, { proofs: { [OLD_AMI]: 1 } });
    await tick(bench);
    expect(Object.fromEntries((await readProofs(bench.table)).fleets)).toEqual({
      gone: { proofs: {} },
      shop: { proofs: { [OLD_AMI]: 5 } },
    });
  }));

describe('an earlier environment', () => {
  const announce = (bench: Bench) => setParameter(bench, '{"table":"test"}', '/fleet-refresh/proofs');
  const reported = (agoMs: number) => async (bench: Bench) =>
    (await announce(bench)) && writeHeartbeat(bench.table, Date.now() - agoMs);
  test.each<[string, (bench: Bench) => unknown, unknown]>([
    ['that is not deployed gives no proofs', () => {}, { silence: expect.stringContaining('has no parameter') }],
    ['that has never reported gives no proofs', announce, { silence: 'its dispatcher has not reported yet' }],
    ['that reported 15 minutes ago gives its proofs', reported(900_000), { fleets: new Map() }],
    [
      'that has not reported for over 15 minutes gives no proofs',
      reported(900_001),
      { silence: 'its dispatcher last reported at 2026-03-02T08:44:59.999Z' },
    ],
    [
      'that denies access gives no proofs',
      (bench) => bench.fail('sts:AssumeRole', 'AccessDenied'),
      { silence: 'AccessDenied for the test.' },
    ],
    [
      'that does not answer in time gives no proofs',
      (bench) => bench.intercept('sts:AssumeRole', () => bench.wait(9)),
      { silence: 'no answer within 8 seconds' },
    ],
  ])('%s', (_, prepare, answer) =>
    onBench([], async (bench) => {
      bench.intercept('sts:AssumeRole', () => ({
        Credentials: { AccessKeyId: 'a', SecretAccessKey: 'b', SessionToken: 'c' },
      }));
      await prepare(bench);
      const afterEnvironments = [{ name: 'staging', account: '111122223333', region: 'us-east-1', soak: 0 }];
      const answers = await readUpstreamProofs(bench.aws, [bench.fleet, { ...bench.fleet, afterEnvironments }]);
      expect(Object.fromEntries(answers)).toEqual({ staging: answer });
    }),
  );
});

describe('the sweep of locks', () => {
  const silentLocks = async (bench: Bench): Promise<number> => {
    await tick(bench).catch(() => {});
    return bench.metrics.findLast(([name]) => name === 'SilentLocks')[1];
  };

  test('counts a rollout that has not written for a quarter of an hour, and no run that only waits', () =>
    onBench([], async (bench) => {
      const refresh = start(bench);
      await refresh.plan();
      await bench.wait(901);
      expect(await silentLocks(bench)).toBe(0);
      await refresh.beginRollout();
      await bench.wait(900);
      expect(await silentLocks(bench)).toBe(0);
      await bench.wait(1);
      expect([await silentLocks(bench), startsOf(bench)]).toEqual([1, []]);
    }));

  test.each([
    ['FAILED', 1],
    ['ABORTED', 2],
  ])('starts a takeover of an execution that %s, and a second within five minutes only after a stop', (status, count) =>
    onBench([], async (bench) => {
      await (await start(bench).beginRollout()).stop({ status } as Loose);
      await dispatch(bench, { trigger: 'event', ended: 'other' });
      expect(startsOf(bench)).toEqual([]);
      await dispatch(bench, { trigger: 'event', ended: 'shop' });
      const [takeOver] = running(bench);
      await takeOver.step('Claim');
      await takeOver.stop({ status } as Loose);
      expect([await silentLocks(bench), startsOf(bench)[0]]).toEqual([1, { fleet: 'shop', takeOver: 'run-1' }]);
      expect(bench.cloud.executions.all().length - 1).toBe(count);
    }),
  );

  test('gives a new execution time to be listed, and counts a lock that it cannot check', () =>
    onBench([], async (bench) => {
      const execution = `${bench.address.refreshMachine.replace('stateMachine', 'execution')}:unlisted`;
      await updateLocks(bench.table, () => ({
        shop: { runId: 'unlisted', execution, rolling: true, since: Date.now() },
      }));
      await bench.wait(899);
      expect(await silentLocks(bench)).toBe(0);
      await bench.wait(1);
      expect([await silentLocks(bench), startsOf(bench).length]).toEqual([1, 1]);
      bench.fail('states:DescribeExecution', 'InternalFailure');
      expect(await silentLocks(bench)).toBe(1);
    }));
});

describe('the latest version', () => {
  const second = (Version: string) =>
    mixed(
      { InstanceType: 'm5.large' },
      { InstanceType: 'm6i.large', LaunchTemplateSpecification: spec(Version, SECOND_TEMPLATE) },
    );
  const seconds = [version({}, SECOND_TEMPLATE), version({ ImageId: NEW_AMI }, SECOND_TEMPLATE)];
  test.each<[string, Edit[], object]>([
    [
      'that the group runs',
      [],
      { imageId: OLD_AMI, behind: [], otherImageIds: [], createdAt: Date.parse('2026-01-15T00:00:00Z') },
    ],
    [
      'that the group is not on',
      [version({ ImageId: NEW_AMI })],
      { imageId: NEW_AMI, behind: [GROUP], versions: { numbers: { [TEMPLATE]: 2 } } },
    ],
    ['that one host lacks', [version({ KeyName: 'k' }), on('2'), instances(1, 2)], { behind: [GROUP] }],
    ["under an override's AMI", [mixed({ InstanceType: 'm6i.large', ImageId: NEW_AMI })], { imageId: NEW_AMI }],
    ['of a second template that is ahead', [...seconds, second('1')], { imageId: OLD_AMI, otherImageIds: [NEW_AMI] }],
    ['of a second template that is in use', [...seconds, second('2')], { otherImageIds: [] }],
    ['of a launch configuration', [onConfiguration()], { imageId: '', behind: [GROUP] }],
  ])('%s', (_, edits, expected) =>
    onBench([following, ...edits], async ({ aws, fleet }) => {
      expect((await readLatest(aws, [{ fleet, groups: await readGroups(aws) }])).get('shop')).toMatchObject(expected);
    }),
  );

  test.each<[string, (bench: Bench) => void]>([
    ['InternalFailure', (bench) => bench.fail('ec2:DescribeLaunchTemplateVersions', 'InternalFailure')],
    [
      `EC2 lists no version of launch template ${TEMPLATE}`,
      (bench) => bench.intercept('ec2:DescribeLaunchTemplateVersions', () => ({})),
    ],
  ])('is unknown after %s', (message, spoil) =>
    onBench([following, automatic, version({ KeyName: 'k' })], async (bench) => {
      spoil(bench);
      await tick(bench);
      expect([startsOf(bench), bench.logs]).toMatchObject([
        [],
        [{ level: 'WARN', message: expect.stringContaining(message) }],
      ]);
    }),
  );

  test('is started with its AMI, and a group on an alias is pinned even outside the window', () =>
    onBench(
      [
        following,
        automatic,
        version({ ImageId: NEW_AMI }),
        instances(1),
        on('$Latest'),
        fleetWith({ window: { cron: '5 9 * * *', duration: '1h' } }),
      ],
      async (bench) => {
        await tick(bench);
        await bench.wait(300);
        await tick(bench);
        expect(startsOf(bench)).toMatchObject([{ pinOnly: true }, { imageId: NEW_AMI }]);
      },
    ));

  test('is not started with automatic: false, but a group on an alias is still pinned', () =>
    onBench([following, version({ ImageId: NEW_AMI }), instances(1), on('$Latest')], async (bench) => {
      await tick(bench);
      expect(startsOf(bench)).toMatchObject([{ pinOnly: true }]);
    }));
});

test("an automatic execution's name stays the same for five minutes, and is valid whatever its label", () => {
  const names = [0, 299_999, 300_000].map((now) => nameForTick('shop', 'key', now));
  expect([names[0] === names[1], names[1] === names[2], names[0] === nameForTick('shop', 'other', 0)]).toEqual([
    true,
    false,
    false,
  ]);
  expect(executionName('a.é'.repeat(30), 'key')).toMatch(/^(a__){21}-[0-9a-f]{16}$/);
});
