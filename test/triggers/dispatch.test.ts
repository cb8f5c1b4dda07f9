import { expect, test } from 'vitest';
import type { RefreshRecord } from '../../core/model/record.ts';
import { holdsInvariants } from '../support/invariants.ts';
import { HOUR, MINUTE, NEW_AMI, NEXT_AMI, OLD_AMI, type Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';
import { addSmallFleet, small } from './support.ts';

const secondOf = (trace: Trace, time = ''): number => (Date.parse(time) - Date.parse(trace.before.startTime)) / 1000;
const overlap = (a: RefreshRecord, b: RefreshRecord): boolean => a.startedAt < b.endedAt && b.startedAt < a.endedAt;

function metrics(trace: Trace, name: string): number[] {
  return trace.extras.logs.flatMap(({ line }) => JSON.parse(line)[name] ?? []);
}

test('an Image Builder AMI rolls once its tests pass, and never if they fail', async () => {
  const scenario = small().until(HOUR);
  scenario.fleet.image = { pipeline: 'shop-base' };
  Object.assign(scenario.world, { ImagePipelines: [{ name: 'shop-base' }], events: [] });
  const build = (at: number, ImageId: string, tests: string): Scenario =>
    scenario.event(at, 'image', {
      image: { ImageId, Name: ImageId },
      pipeline: { name: 'shop-base', testSeconds: 700, tests },
    });
  build(5, NEW_AMI, 'pass');
  build(60, NEXT_AMI, 'fail');
  const trace = await play(scenario);
  expect(trace.refreshes).toMatchObject([{ imageId: NEW_AMI, outcome: 'succeeded', trigger: 'event' }]);
  expect(secondOf(trace, trace.refreshes[0]?.startedAt)).toBeCloseTo(705, -1);
});

test('a parameter that moves faster than minAge still brings each AMI that is old enough', async () => {
  const scenario = small()
    .image(30 * MINUTE, NEXT_AMI)
    .until(2 * HOUR);
  scenario.fleet.image = { parameter: '/images/shop', minAge: '1h' };
  scenario.world.Parameters = [{ Name: '/images/shop', Value: OLD_AMI }];
  scenario.event(10, 'parameter', { name: '/images/shop', value: NEW_AMI });
  scenario.event(31 * MINUTE, 'parameter', { name: '/images/shop', value: NEXT_AMI });
  const trace = await play(scenario);
  expect(trace.refreshes.map(({ imageId }) => imageId)).toEqual([NEW_AMI, NEXT_AMI]);
  expect(trace.firstLaunch(NEW_AMI)).toBeGreaterThan(HOUR);
});

test('an event that arrives before DescribeImages lists its AMI is tried again, before the schedule', async () => {
  const trace = await play(small().fault('stale-reads', { seconds: 20 }));
  expect(trace.refreshes).toMatchObject([{ outcome: 'succeeded', trigger: 'event' }]);
  expect(trace.firstLaunch(NEW_AMI)).toBeLessThan(200);
});

test('a new AMI for a group that does not exist is refused, once', async () => {
  const scenario = small().until(20 * MINUTE);
  scenario.fleet.group = 'renamed';
  expect((await play(scenario)).refreshes).toMatchObject([{ imageId: NEW_AMI, cause: { code: 'group-not-found' } }]);
});

test('a fleet waits out the soak of the one before it', async () => {
  const scenario = small().until(3 * HOUR);
  addSmallFleet(scenario, 'staging');
  scenario.fleet.after = [{ fleet: 'staging', soak: '2h' }];
  const trace = await play(scenario);
  const [staging, shop] = trace.refreshes;
  const waited = secondOf(trace, shop?.startedAt) - secondOf(trace, staging?.endedAt);
  expect(trace.outcomes).toEqual(['succeeded', 'succeeded']);
  expect(waited).toBeGreaterThan(2 * HOUR - 5);
  expect(waited).toBeLessThan(2 * HOUR + 305);
});

test('a rollback during the soak keeps the AMI out of the next fleet', async () => {
  const scenario = small()
    .slashCommand(HOUR, 'rollback staging')
    .until(3 * HOUR);
  addSmallFleet(scenario, 'staging');
  scenario.fleet.after = [{ fleet: 'staging', soak: '2h' }];
  const trace = await play(scenario);
  expect(trace.refreshes.map(({ fleet, kind }) => `${kind} ${fleet}`)).toEqual(['refresh staging', 'rollback staging']);
});

test('maxConcurrent and the limit of one refresh for each cluster hold, and a free slot is taken at once', async () => {
  const scenario = small();
  scenario.config.maxConcurrent = 2;
  scenario.world.pageSize = 2;
  addSmallFleet(scenario, 'cart').cluster = 'shop';
  scenario.world.LaunchTemplateVersions[1].LaunchTemplateData.UserData = scenario.launch.UserData;
  scenario.world.services.pop();
  for (const name of ['feed', 'mail', 'search']) addSmallFleet(scenario, name);
  const trace = await play(scenario);
  const { refreshes } = trace;

  expect(trace.outcomes).toEqual(Array(5).fill('succeeded'));
  const atOnce = refreshes.map((a) => refreshes.filter((b) => b.startedAt <= a.startedAt && overlap(a, b)).length);
  expect(Math.max(...atOnce)).toBe(2);
  const [first, second] = refreshes.filter(({ fleet }) => fleet === 'shop' || fleet === 'cart');
  expect(first && second && overlap(first, second)).toBe(false);
  expect(refreshes.map(({ trigger }) => trigger)).not.toContain('schedule');
  holdsInvariants(trace);
});

test('a repeated refusal is checked once per scheduled run, announced once, and holds up no other fleet', async () => {
  const scenario = small().until(HOUR);
  scenario.config.maxConcurrent = 1;
  addSmallFleet(scenario, 'cart');
  scenario.fleet.discover.media.efs.creationToken = 'missing';
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['refused: lookup-not-found', 'succeeded']);
  expect(trace.messages('eventbridge')).toHaveLength(2);
  const tries = trace.extras.executions.filter(({ name }) => name.startsWith(`shop-${NEW_AMI}`)).length;
  expect(tries).toBeGreaterThan(8);
  expect(tries).toBeLessThanOrEqual(13);
});

test('a window opens at the local time after the clocks change', async () => {
  const scenario = small().until(4 * HOUR);
  scenario.world.startTime = '2026-03-29T00:00:00Z';
  scenario.fleet.window = { cron: '0 5 * * *', duration: '30m', timezone: 'Europe/Berlin' };
  const launch = (await play(scenario)).firstLaunch(NEW_AMI);
  expect(launch).toBeGreaterThanOrEqual(3 * HOUR);
  expect(launch).toBeLessThan(3 * HOUR + 330);
});

test('a stopped execution is taken over at once, and its AMI is left alone afterwards', async () => {
  const trace = await play(small().event(60, 'stop', { fleet: 'shop' }).until(HOUR));
  expect(trace.outcomes).toEqual(['cancelled']);
  expect(secondOf(trace, trace.refreshes[0]?.endedAt)).toBeLessThan(300);
  holdsInvariants(trace);
});

test('a scheduled run takes over a lock whose status event was lost, and counts it as a silent lock', async () => {
  const actions = [59, 290].map((at) => ({ at, act: ({ cloud }) => cloud.lambda.setDown(at < 60) }));
  const trace = await play(small().event(60, 'stop', { fleet: 'shop' }).until(HOUR), { actions });
  expect(trace.outcomes).toEqual(['cancelled']);
  expect(metrics(trace, 'SilentLocks').slice(0, 3)).toEqual([1, 0, 0]);
  holdsInvariants(trace);
});

test('a scheduled run publishes the running AMI and reports its age, even once it is deregistered', async () => {
  const scenario = small()
    .manual()
    .until(11 * MINUTE);
  Object.assign(scenario.fleet, { publish: '/fleets/shop/ami', image: { name: 'shop-*', maxAge: '30d' } });
  scenario.event(400, 'call', { operation: 'ec2:DeregisterImage', input: { ImageId: OLD_AMI } });
  const trace = await play(scenario);
  expect(trace.after.Parameters).toMatchObject([{ Name: '/fleets/shop/ami', Value: OLD_AMI }]);
  expect(metrics(trace, 'ImageAge').map((seconds) => Math.floor(seconds / 86_400))).toEqual([46, 46]);
  expect(metrics(trace, 'OverdueFleets')).toEqual([1, 1]);
});

test('an empty group gets a newer AMI, and never an older one', async () => {
  const scenario = small().hosts(0).until(HOUR);
  scenario.world.Images.push({ ImageId: NEXT_AMI, Name: 'by-hand', CreationDate: '2026-04-01T00:00:00Z' });
  const ahead = scenario.addFleet('ahead');
  ahead.launch.ImageId = NEXT_AMI;
  ahead.group.DesiredCapacity = ahead.service.desiredCount = 0;
  expect((await play(scenario)).refreshes).toMatchObject([{ fleet: 'shop', outcome: 'succeeded' }]);
});

test('a scheduled run with 200 idle fleets starts nothing, in a handful of calls', async () => {
  const scenario = small().until(301);
  scenario.world.events = [];
  for (let n = 1; n < 200; n++) {
    const { group, service } = scenario.addFleet(`fleet-${n}`);
    group.DesiredCapacity = service.desiredCount = n % 2;
  }
  const trace = await play(scenario);
  expect(metrics(trace, 'ImageAge')).toHaveLength(200);
  expect(trace.extras.executions).toEqual([]);
  expect(Object.values(trace.usage.apiCalls).reduce((sum, calls) => sum + calls)).toBeLessThanOrEqual(15);
});

test('fleets that are due together start apart, and the end of one does not read the others', async () => {
  const scenario = small().hosts(0);
  for (let n = 1; n < 8; n++) {
    const { group, service } = scenario.addFleet(`fleet-${n}`);
    group.DesiredCapacity = service.desiredCount = 0;
  }
  const trace = await play(scenario);
  const starts = trace.refreshes.map(({ startedAt }) => secondOf(trace, startedAt));
  expect(trace.outcomes).toEqual(Array(8).fill('succeeded'));
  expect(starts[7] - starts[0]).toBeGreaterThan(1.4);
  expect(trace.usage.apiCalls['states:DescribeExecution']).toBe(8);
});

test('a fleet counts as refused until its check passes', async () => {
  const scenario = small().until(HOUR);
  scenario.group.SuspendedProcesses = [{ ProcessName: 'Launch' }];
  scenario.event(20 * 60 + 30, 'call', {
    operation: 'autoscaling:ResumeProcesses',
    input: { AutoScalingGroupName: 'shop-hosts' },
  });
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['refused: group-not-ready', 'succeeded']);
  expect(metrics(trace, 'RefusedFleets').join('')).toMatch(/^1{4,5}0+$/);
});
