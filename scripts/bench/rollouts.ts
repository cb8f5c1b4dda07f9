// Simulated seconds and counted calls, read from the simulator's timeline and meters.
import assert from 'node:assert/strict';
import { DAY, NEW_AMI, OLD_AMI, type Scenario } from '../../test/support/scenario.ts';
import { play, type Trace } from '../../test/support/trace.ts';
import { assertSucceeded, BATCHES, fleetOf, PERCENTAGES } from './fleet.ts';
import { type Row, shared, sum } from './row.ts';

type Run = () => Promise<Trace>;

function refreshOf(scenario: Scenario): Run {
  return shared(async () => {
    const trace = await play(scenario);
    assertSucceeded(trace.refreshes);
    return trace;
  });
}

function plainRefreshOf(scenario: Scenario): Run {
  const nativePreferences = { MinHealthyPercentage: PERCENTAGES.min, MaxHealthyPercentage: PERCENTAGES.max };
  return () => play(scenario, { baseline: 'native', nativePreferences });
}

/** From the AMI event to the end of the last old host, over batches that wait for nothing but boots and drains. */
function timeOverLimit(trace: Trace): number {
  assert.deepEqual(trace.images(), [NEW_AMI]);
  const { timing, events } = trace.before;
  const last = trace.rows('instance').findLast(({ imageId, state }) => imageId === OLD_AMI && state === 'Terminated');
  const limit = BATCHES * (timing.boot + timing.register + timing.taskStart + timing.taskStop);
  return (Number(last?.at) - Number(events[0]?.at)) / limit;
}

function meanAdmissionDelay(trace: Trace): number {
  const connections = trace.rows('agent').filter(({ connected }) => connected);
  const registered = new Map(connections.toReversed().map(({ id, at }) => [id, at]));
  const admitted = trace.rows('instance').filter(({ imageId, state }) => imageId === NEW_AMI && state === 'InService');
  return sum(admitted.map(({ id, at }) => at - Number(registered.get(id)))) / admitted.length;
}

function callsAHost({ usage, before }: Trace): number {
  return sum(Object.values(usage.apiCalls)) / Number(before.AutoScalingGroups[0]?.DesiredCapacity);
}

function historyOfADay({ usage, extras }: Trace): number {
  assert.ok(extras.seconds >= DAY, `The rollout took only ${extras.seconds} seconds.`);
  return usage.maxHistoryEvents;
}

const transitions = ({ usage }: Trace): number => usage.stateTransitions;
const lambdaSeconds = ({ usage }: Trace): number => usage.lambdaSeconds;
const stateKilobytes = ({ usage }: Trace): number => usage.maxPayloadBytes / 1024;

function oneSlowHostAtATime(): Scenario {
  const scenario = fleetOf(60, { timing: { boot: 300, taskStop: 1200 } });
  scenario.fleet.rollout.maxHealthyPercentage = 100;
  return scenario;
}

function row(measure: string, run: Run, read: (trace: Trace) => number, unit: string, goal?: number): Row {
  return { measure, kind: 'simulated', unit, goal, ours: () => run().then(read) };
}

function timeRow(measure: string, run: Run, hosts: number, goal: number): Row {
  const plain = plainRefreshOf(fleetOf(hosts));
  return { ...row(measure, run, timeOverLimit, '×', goal), plain: () => plain().then(timeOverLimit) };
}

const hundred = refreshOf(fleetOf(100));
const thousand = refreshOf(fleetOf(1000));
const uneven = refreshOf(fleetOf(100, { timing: { boot: 140, jitter: 0.3 } }));
const withTrial = refreshOf(fleetOf(100, { trial: true }));

export const rolloutRows: Row[] = [
  timeRow('100 hosts: time over the limit', hundred, 100, 1.08),
  row('100 hosts: state transitions', hundred, transitions, '', 400),
  row('100 hosts: time in Lambda', hundred, lambdaSeconds, 's', 60),
  row('100 hosts, uneven boots: mean from proof to admission', uneven, meanAdmissionDelay, 's', 4),
  row('100 hosts, uneven boots: state transitions', uneven, transitions, ''),
  row('100 hosts, default trial: time over the limit', withTrial, timeOverLimit, '×'),
  row('100 hosts, default trial: state transitions', withTrial, transitions, ''),
  timeRow('1,000 hosts: time over the limit', thousand, 1000, 1.25),
  row('1,000 hosts: API calls a host', thousand, callsAHost, '', 10),
  row('1,000 hosts: largest execution state', thousand, stateKilobytes, 'KB', 32),
  row('a rollout of over a day: most history events', refreshOf(oneSlowHostAtATime()), historyOfADay, '', 20_000),
];
