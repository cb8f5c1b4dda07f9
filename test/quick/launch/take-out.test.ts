import { describe, expect, test } from 'vitest';
import { readVersion } from '../../../core/aws/launch-templates.ts';
import { type Directions, settingWithoutOurChange } from '../../../core/launch/take-out.ts';
import type { LaunchSetting } from '../../../core/model/group.ts';
import { newRollout } from '../../../core/rollout/state/rollout.ts';
import type { Run } from '../../../core/workflow/documents/runs.ts';
import { findSafeSettings } from '../../../core/workflow/other-tool.ts';
import { NEW_AMI, OLD_AMI } from '../../support/scenario.ts';
import { type Bench, type Edit, errorOf, GROUP, onBench, TEMPLATE } from '../kit/index.ts';
import { BLAMED, start } from '../kit/refresh.ts';

const spec = (Version: string) => ({ LaunchTemplateId: TEMPLATE, Version });
const on = (version: string): LaunchSetting => ({ LaunchTemplate: spec(version) });
const WAYS: Directions = {
  forward: { setting: on('2'), imageId: NEW_AMI, skipMatching: true },
  back: { setting: on('1'), imageId: OLD_AMI, skipMatching: true },
};
const OUR_SCRIPT = btoa('#!/bin/sh\necho ours\n');
const THEIR_SCRIPT = btoa('#!/bin/sh\necho theirs\n');
const LARGER = { InstanceType: 'm6i.xlarge' };

function addVersion(bench: Bench, source: number, LaunchTemplateData: object): Promise<unknown> {
  const input = { LaunchTemplateId: TEMPLATE, SourceVersion: `${source}`, VersionDescription: 'theirs' };
  return bench.call('ec2:CreateLaunchTemplateVersion', { ...input, LaunchTemplateData });
}
const latestOf = (bench: Bench) => readVersion(bench.aws, TEMPLATE, '$Latest');

/** Version 2 is ours, with a new AMI and user data. Version 3 is theirs, made from `source`. */
function takeOut(source: number, data: object, theirs = on('3'), { ways = WAYS, edits = [] as Edit[] } = {}) {
  return onBench(edits, async (bench) => {
    await addVersion(bench, 1, { ImageId: NEW_AMI, UserData: OUR_SCRIPT });
    await addVersion(bench, source, data);
    await settingWithoutOurChange(bench.aws, 'run-1', theirs, ways);
    const setting = await settingWithoutOurChange(bench.aws, 'run-1', theirs, ways);
    return { setting, latest: await latestOf(bench), first: await readVersion(bench.aws, TEMPLATE, 1) };
  });
}

describe("another tool's version", () => {
  test('that is built on ours gets one copy, with their change alone', async () => {
    const { setting, latest, first } = await takeOut(2, LARGER);
    expect(setting).toEqual(on('4'));
    expect(latest).toMatchObject({ number: 4, description: 'theirs', data: { ...first?.data, ...LARGER } });
  });

  test('keeps a field of ours that they have changed again', async () => {
    const { latest } = await takeOut(2, { UserData: THEIR_SCRIPT });
    expect(latest?.data).toMatchObject({ ImageId: OLD_AMI, UserData: THEIR_SCRIPT });
  });

  test('loses user data that only we added', async () => {
    const { latest } = await takeOut(2, LARGER, on('3'), { edits: [({ launch }) => delete launch.UserData] });
    expect(latest?.data.UserData || undefined).toBeUndefined();
  });

  test.each([
    ['is built on the old one', 1, LARGER, on('3'), on('3')],
    ['is built on the old one, behind an alias', 1, LARGER, on('$Latest'), on('$Latest')],
    ['is a copy of the old one', 1, { ImageId: OLD_AMI }, on('3'), on('3')],
    ['is a copy of ours', 2, { ImageId: NEW_AMI }, on('3'), on('1')],
    ['is an alias of the old one', 1, LARGER, on('$Default'), on('1')],
    ['is a launch configuration', 2, LARGER, { LaunchConfigurationName: 'c' }, { LaunchConfigurationName: 'c' }],
    ['is of another template', 2, LARGER, { LaunchTemplate: { LaunchTemplateId: 'lt-2', Version: '3' } }, undefined],
  ])('needs no copy if it %s', async (_, source, data, theirs, expected) => {
    const { setting, latest } = await takeOut(source, data, theirs);
    expect([setting, latest?.number]).toEqual([expected ?? theirs, 3]);
  });

  test('gets the old AMI where the way back is a launch configuration', async () => {
    const ways = { ...WAYS, back: { ...WAYS.back, setting: { LaunchConfigurationName: 'c' } } };
    const { latest } = await takeOut(2, LARGER, on('3'), { ways });
    expect(latest?.data).toMatchObject({ ImageId: OLD_AMI, UserData: OUR_SCRIPT, ...LARGER });
  });

  test("in a mixed policy keeps their mix, and loses our overrides' AMI", async () => {
    const mixed = (version: string, ImageId: string): LaunchSetting => ({
      MixedInstancesPolicy: {
        LaunchTemplate: {
          LaunchTemplateSpecification: spec(version),
          Overrides: [{ ImageId }, { ImageId: 'ami-other' }, { LaunchTemplateSpecification: spec('$Default') }],
        },
      },
    });
    expect((await takeOut(2, LARGER, mixed('3', NEW_AMI))).setting).toEqual(mixed('4', OLD_AMI));
  });

  test('that EC2 does not list yet causes a retry, and is not assumed safe', async () => {
    expect((await errorOf(takeOut(2, LARGER, on('9')))).message).toContain('does not list version 9');
  });
});

describe('the workflow', () => {
  /** What it stores for a rollout that has asked about `setting`. */
  function answer(setting: LaunchSetting, more: object = {}) {
    return onBench([], async (bench) => {
      await addVersion(bench, 1, { ImageId: NEW_AMI });
      await addVersion(bench, 2, LARGER);
      const progress = newRollout([GROUP, 'answered', 'unasked'], 0);
      progress.groups[0].theirs = { setting, since: 0 };
      progress.groups[1].theirs = { setting, since: 0, safe: on('7') };
      const run = {
        id: 'run-1',
        fleet: {},
        request: {},
        launch: { groups: { [GROUP]: WAYS } },
        progress,
        ...more,
      } as Run;
      let saves = 0;
      const owned = { run, save: async (change: Partial<Run>) => void Object.assign(run, change, { saves: ++saves }) };
      await findSafeSettings(bench, owned);
      await findSafeSettings(bench, owned);
      const [asked, ...others] = run.progress?.groups ?? [];
      expect(others).toEqual(progress.groups.slice(1));
      return { ...asked.theirs, saves, logs: bench.logs };
    });
  }

  test('works out the safe setting only once', async () => {
    expect(await answer(on('3'))).toMatchObject({ setting: on('3'), safe: on('4'), saves: 1 });
  });

  test.each([{ fleet: { follow: 'latest' } }, { request: { rollback: true } }])(
    'makes no version for %j',
    async (run) => {
      expect((await answer(on('3'), run)).safe).toEqual(on('3'));
      expect((await answer(on('$Latest'), run)).safe).toEqual(on('1'));
    },
  );

  test('stores a failure, and tries again', async () => {
    const { safe, failure, saves, logs } = await answer(on('9'));
    expect([safe, failure, saves]).toEqual([undefined, expect.stringContaining('version 9'), 2]);
    expect(logs[0]).toMatchObject({ level: 'WARN', fields: { runId: 'run-1', why: failure } });
  });

  test.each([
    ['takes an abandoned change out of', BLAMED, OLD_AMI],
    ['leaves a proven change in', undefined, NEW_AMI],
  ])("%s another tool's $Latest", async (_, verdict, ImageId) => {
    const latest = await onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout();
      await addVersion(bench, 2, LARGER);
      await refresh.finish({ verdict });
      return latestOf(bench);
    });
    expect(latest?.data).toMatchObject({ ImageId, ...LARGER });
  });
});
