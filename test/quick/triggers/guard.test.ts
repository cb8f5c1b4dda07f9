// What a deploy may not take from a running refresh, and the count behind the refused-fleet alarm.
import { describe, expect, test } from 'vitest';
import { messageOf } from '../../../core/model/errors.ts';
import type { Fleet } from '../../../core/model/fleet.ts';
import { refuseIfRefreshWouldBreak, refuseToRemove, servedBy } from '../../../core/triggers/dispatch/guard.ts';
import { dispatch } from '../../../core/triggers/dispatch/index.ts';
import { grantsOf, isGranted, rightsToPlan, rightsToRoll } from '../../../core/triggers/dispatch/rights.ts';
import { readLocks, updatePauses } from '../../../core/workflow/documents/fleet-state.ts';
import { RUN_MIGRATIONS } from '../../../core/workflow/documents/run-migrations.ts';
import { readRun } from '../../../core/workflow/documents/runs.ts';
import { fleetWith } from '../kit/edits.ts';
import { type Bench, onBench } from '../kit/index.ts';
import { running, start } from '../kit/refresh.ts';

const PLAIN = {
  group: { name: 'web' },
  image: {},
  discover: {},
  instanceRoles: [],
  steps: [],
  rollout: { alarms: [] },
};
const fleet = (more: object): Fleet => ({ ...PLAIN, ...more }) as unknown as Fleet;

describe("a fleet's rights", () => {
  const [GROUP, ANY_TEMPLATE] = ['change the group web', 'change any launch template'];
  const steps = [{ run: 'true' }, { invoke: 'arn:f' }, { task: 'bye', roles: ['r'] }];

  test.each<[object, string[]]>([
    [{}, [GROUP, ANY_TEMPLATE]],
    [{ follow: 'latest', group: { tags: { b: '2', a: '1' } } }, ['change the groups tagged a=1, b=2']],
    [
      { launchTemplates: { ids: ['lt-1'] }, publish: '/p' },
      [GROUP, 'change the launch template lt-1', 'write the parameter /p'],
    ],
    [
      { launchTemplates: { tags: { a: '1' } }, rollout: { alarms: ['x'] } },
      [GROUP, 'change the launch templates tagged a=1', 'read alarms'],
    ],
    [
      { cluster: 'c', instanceRoles: ['host'], steps },
      [
        GROUP,
        'drain hosts in the cluster c',
        'pass the role host to EC2',
        ANY_TEMPLATE,
        'invoke arn:f',
        'start the task bye in c',
        'pass the role r to ECS',
      ],
    ],
  ])('to roll a change follow from the settings %j', (settings, rights) => {
    expect(rightsToRoll(fleet(settings))).toEqual(rights);
  });

  test('to plan a refresh cover its image source, lookups and earlier environments', () => {
    const discover = { a: { parameter: '/a' }, b: { efs: {} } };
    const afterEnvironments = [{ name: 'dev', account: '1', region: 'r' }];
    expect(rightsToPlan(fleet({}))).toEqual([]);
    expect(rightsToPlan(fleet({ image: { parameter: '/i', pipeline: 'p' }, discover, afterEnvironments }))).toEqual([
      'read the AMIs in the parameter /i',
      'read the pipeline p',
      'read the parameter /a',
      'read the proofs of dev in 1 r',
    ]);
  });

  test('count as granted if any fleet has them, and the right to change any template covers each one', () => {
    const grants = grantsOf([fleet({}), fleet({ publish: '/p' })]);
    expect(grants).toEqual(grantsOf([fleet({ publish: '/p' })]).toSorted());
    expect(grants.map((grant) => grant.length)).toEqual([12, 12, 12]);
    const wanted = ['write the parameter /p', 'change the launch template lt-1', 'read alarms'];
    expect(wanted.map((right) => isGranted(right, grants))).toEqual([true, true, false]);
    expect(isGranted(wanted[1], grantsOf([fleet({ follow: 'latest' })]))).toBe(false);
  });
});

describe('during a refresh, a deploy', () => {
  const looksUp = { discover: { key: { parameter: '/key' } } };

  function verdict(change: object, { isRolling = true, served = {}, deployed = {} } = {}) {
    return onBench([], async (bench) => {
      const refresh = start(bench);
      await (isRolling ? refresh.beginRollout() : refresh.plan());
      await refresh.change({ fleet: { ...bench.fleet, ...looksUp } });
      const next = servedBy({ ...bench.deployment, fleets: [{ ...bench.fleet, ...change }] }, 'test');
      return refuseIfRefreshWouldBreak(bench.aws, { table: 'test', ...deployed }, { ...next, ...served }).catch(
        messageOf,
      );
    });
  }
  test('is refused if its release cannot read the refresh, as after a downgrade', () =>
    onBench([], async (bench) => {
      const refresh = start(bench);
      await refresh.beginRollout();
      const stored = await readRun(bench.table, (await readLocks(bench.table)).shop.runId);
      const laterFormat = { ...stored.key, migrations: [...RUN_MIGRATIONS, (run) => run] };
      await bench.table.put(laterFormat, stored.body, stored.revision);
      const deploying = refuseIfRefreshWouldBreak(bench.aws, { table: 'test' }, servedBy(bench.deployment, 'test'));
      await expect(deploying).rejects.toThrow('Upgrade fleet-refresh');
    }));

  const loses = (what: string) => expect.stringMatching(new RegExp(`^A refresh is under way.*Fleets: shop${what}$`));
  const boundary = (before: unknown, after?: string) => ({
    deployed: { permissionsBoundary: before },
    served: { permissionsBoundary: after },
  });

  test.each<[string, object, object, unknown]>([
    ['may drop a lookup that the refresh has made already', {}, {}, undefined],
    [
      'may not drop a lookup that the refresh has yet to make',
      {},
      { isRolling: false },
      loses(' .it would lose the right to read the parameter /key.'),
    ],
    ['may not drop the fleet', { name: 'cart' }, {}, loses('')],
    [
      'is refused with a list of every right that it would remove',
      { cluster: 'b', instanceRoles: [] },
      {},
      loses(' .*cluster shop, and the right to pass.*'),
    ],
    [
      'that rolls back to the first release is not asked for rights',
      { cluster: 'b' },
      { served: { grants: undefined } },
      undefined,
    ],
    [
      'may not move the table',
      {},
      { served: { table: 'new' } },
      expect.stringMatching(/table test.*to new. Give --table test/),
    ],
    [
      'may not add a permissions boundary',
      {},
      boundary(null, 'b'),
      loses(' .it would lose whatever b does not allow.'),
    ],
    ['may keep the permissions boundary', {}, boundary('b', 'b'), undefined],
    ['may drop the permissions boundary', {}, boundary('b'), undefined],
    ['may have a permissions boundary if the deployed one is unknown', {}, boundary(undefined, 'b'), undefined],
  ])('%s', async (_, change, options, expected) => {
    expect(await verdict(change, options)).toEqual(expected);
  });

  test('may remove the service only if its table is gone', () =>
    onBench([], async (bench) => {
      await start(bench).plan();
      expect(await refuseToRemove(bench.aws, { table: 'test' }).catch(messageOf)).toEqual(loses(''));
      expect(await refuseToRemove(bench.aws, { table: 'gone' })).toBeUndefined();
    }));
});

describe('the count of refused fleets', () => {
  async function tick(bench: Bench): Promise<unknown> {
    await dispatch(bench, { trigger: 'schedule' }).catch(() => {});
    return bench.metrics.findLast(([name]) => name === 'RefusedFleets')?.[1];
  }

  test.each<[string, (bench: Bench) => unknown, number]>([
    ['includes a fleet whose preflight fails', () => {}, 1],
    [
      'includes a fleet whose AMIs cannot be read',
      (bench) => bench.fail('ec2:DescribeImages', 'UnauthorizedOperation', 403),
      1,
    ],
    ['leaves out a paused fleet', (bench) => updatePauses(bench.table, () => ({ shop: { by: 'ann', since: 0 } })), 0],
    ['leaves out a fleet with automatic: false', (bench) => Object.assign(bench.fleet, { automatic: false }), 0],
    ['leaves out a fleet with no AMI to take', (bench) => Object.assign(bench.fleet.image, { name: 'none-*' }), 0],
  ])('%s', (_, change, count) =>
    onBench(
      [fleetWith({ automatic: true }), (s) => (s.group.SuspendedProcesses = [{ ProcessName: 'Launch' }])],
      async (bench) => {
        expect(await tick(bench)).toBe(0);
        expect((await running(bench)[0].finish()).outcome).toBe('refused');
        await change(bench);
        expect(await tick(bench)).toBe(count);
      },
    ),
  );
});
