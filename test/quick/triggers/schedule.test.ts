// What a dispatch does besides starting refreshes: its metrics, the publish parameters, and how much it reads.
import { describe, expect, test } from 'vitest';
import { dispatch } from '../../../core/triggers/dispatch/index.ts';
import { updateLocks } from '../../../core/workflow/documents/fleet-state.ts';
import { NEW_AMI, OLD_AMI } from '../../support/scenario.ts';
import { instances, version } from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, GROUP, onBench, START } from '../kit/index.ts';
import { automatic, published, publishes, setParameter, startsOf, tick } from '../kit/ledger.ts';
import { start } from '../kit/refresh.ts';

const groupsRead = (bench: Bench): string[][] =>
  bench.inputsOf('autoscaling:DescribeAutoScalingGroups').map((input) => input.AutoScalingGroupNames);

test("a tick reports the age of each fleet's oldest AMI, and counts the fleets that are past their maxAge", () => {
  const withMaxAges: Edit = (s) => {
    Object.assign(s.addFleet('blog').fleet, { automatic: false, image: { name: 'shop-*', maxAge: '365d' } });
    Object.assign(s.addFleet('lost').fleet, { automatic: false, group: 'no-such-group' });
    s.fleet.image = { name: 'shop-*', maxAge: '30d' };
  };
  return onBench([version({ ImageId: NEW_AMI }), instances(2, 2, 1), withMaxAges], async (bench) => {
    const [{ CreationDate }] = (await bench.call('ec2:DescribeImages', { ImageIds: [OLD_AMI] })).Images;
    const age = (START - Date.parse(CreationDate)) / 1000;
    await tick(bench);
    expect(bench.metrics).toEqual([
      ['SilentLocks', 0, 'Count'],
      ['ImageAge', age, 'Seconds', { Fleet: 'shop' }],
      ['ImageAge', age, 'Seconds', { Fleet: 'blog' }],
      ['OverdueFleets', 1, 'Count'],
      ['RefusedFleets', 0, 'Count'],
    ]);
  });
});

describe('a missing publish parameter', () => {
  test('is created once, and not written again by later ticks', () =>
    onBench([publishes], async (bench) => {
      for (const _ of [1, 2]) await tick(bench);
      expect(bench.inputsOf('ssm:PutParameter')).toHaveLength(1);
    }));

  test('is not created during a refresh, whose hosts may run an unproven AMI', () =>
    onBench([publishes], async (bench) => {
      await start(bench).plan();
      await tick(bench);
      expect(await published(bench)).toBeUndefined();
    }));

  test('is not overwritten if someone creates it just after the tick has looked', () =>
    onBench([publishes], async (bench) => {
      bench.intercept('ssm:PutParameter', ({ Name }, proceed) => setParameter(bench, NEW_AMI, Name).then(proceed));
      await tick(bench);
      expect(await published(bench)).toBe(NEW_AMI);
    }));

  test('that cannot be created is named in the error, and does not keep a refresh from starting', () =>
    onBench([publishes, automatic], async (bench) => {
      bench.fail('ssm:PutParameter', 'AccessDeniedException');
      expect((await errorOf(tick(bench))).message).toMatch(/^Could not create \/fleets\/shop\/ami: /);
      expect(startsOf(bench)).toHaveLength(1);
    }));
});

test('an event that concerns no fleet reads nothing from the table', () =>
  onBench([automatic], async (bench) => {
    await dispatch(bench, { trigger: 'event', parameter: '/other' });
    expect(bench.calls).toEqual([]);
  }));

describe('the end of a refresh', () => {
  const manyFleets: Edit = (s) => {
    for (let n = 1; n <= 6; n++) s.addFleet(`f${n}`).fleet.image = { name: 'none-*' };
    s.config.maxConcurrent = 1;
  };

  test('reads the automatic fleets that may have waited, in batches that double', () =>
    onBench([manyFleets], async (bench) => {
      await dispatch(bench, { trigger: 'event', ended: 'shop' });
      expect(groupsRead(bench).map((names) => names.length)).toEqual([2, 4]);
      expect(groupsRead(bench).flat()).not.toContain(GROUP);
    }));

  test('reads no fleet if another refresh has taken the last slot', () =>
    onBench([manyFleets], async (bench) => {
      await updateLocks(bench.table, () => ({ f1: { runId: 'other', execution: '', rolling: true, since: START } }));
      await dispatch(bench, { trigger: 'event', ended: 'shop' });
      expect(groupsRead(bench)).toEqual([]);
    }));
});
