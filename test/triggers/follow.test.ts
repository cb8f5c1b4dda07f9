// A fleet with `follow`, and the rules that a person's `start` skips.
import { expect, test } from 'vitest';
import { following, TEMPLATE } from '../planning/support.ts';
import { leavesNothingBehind } from '../support/invariants.ts';
import { HOUR, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';

test('a group on $Latest is pinned, takes good versions, skips a broken one twice, and stays where a person puts it', async () => {
  const scenario = new Scenario()
    .hosts(2)
    .fault('tasks-crash')
    .until(2 * HOUR);
  following(scenario);
  scenario.group.LaunchTemplate.Version = '$Latest';
  const make = (at: number, LaunchTemplateData: object) =>
    scenario.event(at, 'call', {
      operation: 'ec2:CreateLaunchTemplateVersion',
      input: { LaunchTemplateId: TEMPLATE, SourceVersion: '1', LaunchTemplateData },
    });
  make(610, { ImageId: NEW_AMI });
  scenario.event(620, 'scale', { group: 'shop-hosts', desired: 3 });
  make(2000, { ImageId: NEW_AMI });
  make(2500, { InstanceType: 'm6i.xlarge' });
  scenario.execute(4500, { rollback: true });
  make(6500, { InstanceType: 'm6i.xlarge' });

  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['rolled-back: tasks-failing', 'succeeded', 'succeeded']);
  expect(trace.refreshes.map(({ changes }) => changes)).toEqual([['ImageId'], ['InstanceType'], ['InstanceType']]);
  expect(trace.firstLaunch(NEW_AMI)).toBeGreaterThan(620);
  expect(trace.firstLaunch(NEW_AMI)).toBeLessThan(610 + 300 + 60);
  expect([trace.images(), trace.group().LaunchTemplate?.Version, trace.extras.denials]).toEqual([[OLD_AMI], '1', []]);
  expect(trace.after.LaunchTemplateVersions.map(({ DefaultVersion }) => DefaultVersion)).toEqual([
    true,
    false,
    false,
    false,
    false,
  ]);
  leavesNothingBehind(trace);
});

test('a rollback with no history suggests --from-version, since such a fleet takes no --image', async () => {
  const scenario = new Scenario().hosts(1).manual().execute(5, { rollback: true });
  following(scenario);
  expect((await play(scenario)).diagnosis).toMatch(
    /no refresh of shop to roll back.* start shop --from-version NUMBER$/,
  );
});

test("a person's start names each rule that it skips, and no other", async () => {
  const scenario = new Scenario().hosts(1).manual();
  Object.assign(scenario.addFleet('staging').fleet, { automatic: false });
  scenario.fleet.image.minAge = '20d';
  Object.assign(scenario.fleet, { after: 'staging', window: { cron: '0 10 * * *', duration: '1h' } });
  scenario.files['boot.sh.tpl'] += 'true\n';
  scenario.execute(5, { dryRun: true }).execute(HOUR + 60, { dryRun: true, keepImage: true });

  const [first, second] = (await play(scenario)).refreshes.map(({ warnings }) => warnings);
  expect(first).toEqual([
    { code: 'rules-skipped', message: expect.stringMatching(/minAge .* after \(staging .* window/) },
  ]);
  expect(second).toEqual([]);
});
