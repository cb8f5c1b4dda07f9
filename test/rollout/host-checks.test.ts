// The checks of a new host's boot and mounts, in whole refreshes.
import { expect, test } from 'vitest';
import { FILE_SYSTEM, HOUR, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';

function fleet(userData?: string): Scenario {
  const scenario = new Scenario().hosts(2).until(HOUR / 2);
  Object.assign(scenario.fleet, { publish: '/shop/ami', rollout: { bakeTime: '0s' } });
  if (userData === undefined) return scenario;
  Object.assign(scenario.withoutEcs().fleet, { userData: undefined, discover: undefined });
  scenario.launch.UserData = btoa(userData);
  return scenario;
}

function withoutSsm(scenario: Scenario): Scenario {
  const { LaunchTemplate } = scenario.group;
  scenario.group.Instances = [1, 2].map((n) => ({
    InstanceId: `i-0000000000000000${n}`,
    LaunchTemplate,
    SsmManaged: false,
  }));
  return scenario;
}

const denied = (scenario: Scenario, period = {}) =>
  scenario.fault('call-fails', { operation: 'ssm:SendCommand', code: 'AccessDeniedException', ...period });
const isPublished = ({ after }: Trace) => after.Parameters.some(({ Value }) => Value === NEW_AMI);
const SERVES = '#!/bin/bash\nsystemctl enable --now --no-block relay\n';
const MOUNTS = `#cloud-config\nmounts:\n  - - ${FILE_SYSTEM}:/\n    - /srv/media\n    - efs\n    - _netdev\n`;
const SIGNALS = `${SERVES}/opt/aws/bin/cfn-signal -e $? --stack shop --resource Hosts\n`;

test.each([
  ['a missing mount', () => fleet(MOUNTS).fault('mount-fails'), 'boot-failed', /\/srv\/media.*unknown filesystem/s],
  [
    'no data source',
    () => fleet().fault('user-data-skipped', { cause: 'no-data-source' }),
    'boot-failed',
    /no data source/,
  ],
  ['a failure before the signal', () => fleet(SIGNALS).fault('boot-fails'), 'boot-failed', /script/],
  [
    'a failure that only the console shows',
    () => withoutSsm(fleet(SERVES)).fault('boot-fails'),
    'boot-failed',
    /script/,
  ],
  [
    'a failure while commands are denied for good',
    () => denied(fleet(SERVES)).fault('boot-fails'),
    'boot-failed',
    /script/,
  ],
  [
    'a missing mount after minutes of denial',
    () => denied(fleet(), { until: 240 }).fault('mount-fails'),
    'boot-failed',
    /media/,
  ],
  ['a mount that nothing may ask about', () => denied(fleet()), 'no-proof', /mounts a file system.*acceptWeakProof/],
  [
    'a missing mount where the old hosts cannot answer',
    () => fleet().fault('command-fails', { imageId: OLD_AMI, until: 60 }).fault('mount-fails'),
    'boot-failed',
    /media/,
  ],
  [
    'a failure whose log is longer than a listing holds',
    () => fleet().fault('boot-fails', { console: `${'a long line of log\n'.repeat(300)}the last words` }),
    'boot-failed',
    /the last words/,
  ],
])('%s is caught before any old host is lost', async (_, scenario, code, says) => {
  const trace = await play(scenario());
  expect(trace.outcomes[0]).toBe(`rolled-back: ${code}`);
  expect(trace.refreshes[0].cause.message).toMatch(says);
  expect([trace.originalsLost(), isPublished(trace)]).toEqual([[], false]);
});

test.each([
  ['a refused signal', () => fleet(SIGNALS)],
  ['a clean console', () => withoutSsm(fleet(SERVES))],
])('%s proves a good AMI', async (_, scenario) => {
  const trace = await play(scenario());
  expect([trace.outcomes, isPublished(trace)], trace.diagnosis).toEqual([['succeeded'], true]);
});

test("a host whose ECS agent's unit has failed is rejected before readyTimeout", async () => {
  const trace = await play(fleet().fault('agent-never-registers', { unitFailed: true }));
  const [{ startedAt, endedAt }] = trace.refreshes;
  expect(trace.outcomes).toEqual(['rolled-back: never-registered']);
  expect(Date.parse(endedAt) - Date.parse(startedAt)).toBeLessThan(420_000);
});

test('an accepted weak proof patches the fleet, and proves nothing however well its tasks run', async () => {
  const scenario = withoutSsm(fleet());
  scenario.fleet.rollout.acceptWeakProof = true;
  const trace = await play(scenario.until(2 * HOUR));
  expect([trace.outcomes, trace.images(), isPublished(trace)]).toEqual([['succeeded'], [NEW_AMI], false]);
  expect(trace.refreshes[0].warnings.map(({ code }) => code)).toContain('unproven');
});

test('a rollback is not refused for want of proof', async () => {
  const scenario = fleet().until(2 * HOUR);
  denied(scenario, { from: HOUR - 60 }).execute(HOUR, { rollback: true });
  const trace = await play(scenario);
  expect([trace.outcomes, trace.images()], trace.diagnosis).toEqual([['succeeded', 'succeeded'], [OLD_AMI]]);
});

function printsPassword(kind: string): Scenario {
  const scenario = fleet('#!/bin/bash\nDB_PASSWORD=c0rrect-h0rse\n');
  scenario.fleet.steps = [{ name: 'smoke', run: 'true' }];
  return scenario.fault(kind, { imageId: NEW_AMI, console: 'error: c0rrect-h0rse was not accepted' });
}

test.each(['boot-fails', 'command-fails'])("after %s, no record quotes the user data's password", async (kind) => {
  const trace = await play(printsPassword(kind));
  expect(trace.diagnosis).toContain('error: **** was not accepted');
  expect(JSON.stringify([trace.refreshes, trace.rows('message')])).not.toContain('h0rse');
});

test("the reason for a failed registration is quoted without the user data's password", async () => {
  const scenario = new Scenario().hosts(1);
  scenario.files['boot.sh.tpl'] += 'DB_PASSWORD=c0rrect-h0rse\n';
  scenario.fleet.userData.ignoreLint = ['secret'];
  const trace = await play(scenario.fault('registration-fails', { imageId: NEW_AMI, message: 'bad c0rrect-h0rse' }));
  expect(trace.diagnosis).toContain('bad ****');
  expect(JSON.stringify([trace.refreshes, trace.rows('message')])).not.toContain('h0rse');
});

test("a host's output is left out while the user data cannot be read", async () => {
  const call = { operation: 'ec2:DescribeLaunchTemplateVersions', code: 'UnauthorizedOperation', from: 40, until: 200 };
  const scenario = printsPassword('boot-fails');
  scenario.world.faults.push({ kind: 'call-fails', ...call });
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['rolled-back: boot-failed']);
  expect(trace.diagnosis).toContain('The output is left out');
  expect(trace.diagnosis).not.toContain('h0rse');
});

test('a Windows script whose end nothing can see leaves the change unproven', async () => {
  const scenario = fleet().until(HOUR);
  for (const image of [...scenario.world.Images, scenario.world.events[0].image]) image.Platform = 'windows';
  Object.assign(scenario.fleet, { userData: undefined, discover: undefined });
  scenario.fleet.rollout.acceptWeakProof = true;
  scenario.launch.UserData = btoa('<powershell>\nInitialize-ECSAgent -Cluster shop\nInstall-Agent\n</powershell>\n');
  const trace = await play(scenario);
  expect([trace.outcomes, isPublished(trace)], trace.diagnosis).toEqual([['succeeded'], false]);
});
