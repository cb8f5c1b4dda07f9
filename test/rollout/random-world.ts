// Draws a world from a seed, and judges what the service made of it.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  holdsInvariants,
  keepsCapacity,
  keepsOriginals,
  keepsTasksRunning,
  leavesNothingBehind,
} from '../support/invariants.ts';
import { Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';
import { ECS_TRAITS, LAUNCH_KINDS, TRAITS } from './kinds.ts';

const keysOf = <T extends object>(object: T) => Object.keys(object) as (keyof T)[];
const sometimes = <T>(arbitrary: fc.Arbitrary<T>, oneIn = 3) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: oneIn - 1 });
const between = (min: number, max: number) => fc.integer({ min, max });

const CAUSES = {
  'agent-never-registers': 'never-registered',
  'boot-fails': 'boot-failed',
  'launch-fails': 'launch-failed',
  'tasks-crash': 'tasks-failing',
  'target-unhealthy': 'target-unhealthy',
};

const STEPS = [{ run: 'check' }, { invoke: 'arn:aws:lambda:us-east-1:111122223333:function:check' }, { task: 'check' }];

const draws = fc.record({
  hosts: fc.constantFrom(1, 1, 2, 2, 2, 3, 3, 4, 5, 8),
  ecs: fc.constantFrom(true, true, true, false),
  kind: fc.constantFrom(...keysOf(LAUNCH_KINDS)),
  traits: fc.subarray(keysOf(TRAITS), { maxLength: 2 }),
  ecsTraits: fc.subarray(keysOf(ECS_TRAITS), { maxLength: 2 }),
  rollout: fc.constantFrom<Record<string, unknown>>(
    {},
    {},
    { trial: { hosts: 0 } },
    { maxHealthyPercentage: 100 },
    { maxHealthyPercentage: 200, trial: { hosts: '100%' } },
    { minHealthyPercentage: 50 },
    { minHealthyPercentage: 75, maxHealthyPercentage: 150 },
  ),
  timing: fc.record({
    boot: between(10, 120),
    register: between(1, 60),
    taskStart: between(1, 60),
    taskStop: between(1, 60),
    jitter: fc.constantFrom(0, 0.2, 0.5),
  }),
  assume: fc.record({
    victim: fc.constantFrom('oldest', 'newest', 'random'),
    nextBatchWaitsForTermination: fc.boolean(),
    surgePastMaxSize: fc.boolean(),
    trimWhilePending: fc.boolean(),
    holdRunsOutTheHour: fc.boolean(),
    abandonFiresTerminationHook: fc.boolean(),
    startsTaskWhileDraining: fc.boolean(),
  }),
  fault: sometimes(fc.constantFrom(...keysOf(CAUSES)), 2),
  onlyLaunches: sometimes(fc.uniqueArray(between(1, 8), { minLength: 1, maxLength: 5 })),
  throttle: sometimes(fc.constantFrom(0.05, 0.25)),
  crash: sometimes(fc.constantFrom(0.03, 0.15)),
  stale: sometimes(between(1, 30)),
  interruption: sometimes(
    fc.constantFrom('stop', 'stop', 'cancel', 'cancel-at-once', 'scale-out', 'scale-in', 'alarm'),
    2,
  ),
  interruptedAt: between(5, 700),
  stoppedAgainAfter: sometimes(between(1, 300), 5),
  steps: sometimes(fc.constantFrom(...STEPS), 5),
});

type Draw = typeof draws extends fc.Arbitrary<infer Drawn> ? Drawn : never;

function drawFor(seed: number): Draw {
  const [draw] = fc.sample(fc.noBias(draws), { seed, numRuns: 1 });
  assert.ok(draw);
  const needsEcs = draw.fault === 'agent-never-registers' || draw.fault === 'tasks-crash';
  const traits = draw.fault === 'target-unhealthy' ? [...draw.traits, 'a target group' as const] : draw.traits;
  return { ...draw, traits, ecs: draw.ecs || needsEcs };
}

function scenarioOf(draw: Draw): Scenario {
  const scenario = new Scenario().hosts(draw.hosts);
  const { world, group } = scenario;
  if (!draw.ecs) scenario.withoutEcs();
  LAUNCH_KINDS[draw.kind](scenario);
  for (const trait of draw.traits) TRAITS[trait](scenario);
  for (const trait of draw.ecs ? draw.ecsTraits : []) ECS_TRAITS[trait](scenario);
  scenario.fleet.rollout = { readyTimeout: '5m', ...draw.rollout };
  if (draw.steps && (draw.ecs || !('task' in draw.steps))) {
    scenario.fleet.steps = ['launch', 'terminate'].map((when) => ({ name: when, when, ...draw.steps }));
  }
  Object.assign(world, { timing: draw.timing, assume: draw.assume, pageSize: 5 });

  if (draw.fault) scenario.fault(draw.fault, { launches: draw.onlyLaunches });
  if (draw.throttle) scenario.fault('throttle', { rate: draw.throttle });
  if (draw.crash) scenario.fault('lambda-crash', { rate: draw.crash });
  if (draw.stale) scenario.fault('stale-reads', { seconds: draw.stale });

  const { interruption, interruptedAt: at } = draw;
  const { AutoScalingGroupName } = group;
  if (interruption === 'alarm') {
    Object.assign(scenario.fleet.rollout, { alarms: ['errors'], bakeTime: '5m' });
    world.MetricAlarms = [{ AlarmName: 'errors' }];
    scenario.event(at + 60, 'alarm', { name: 'errors', state: 'ALARM' });
  }
  if (draw.stoppedAgainAfter) scenario.event(at + draw.stoppedAgainAfter, 'stop', { fleet: 'shop' });
  if (interruption === 'stop') scenario.event(at, 'stop', { fleet: 'shop' });
  if (interruption === 'cancel' || interruption === 'cancel-at-once') {
    const input = { AutoScalingGroupName, WaitForTransitioningInstances: interruption === 'cancel' };
    scenario.event(at, 'call', { operation: 'autoscaling:CancelInstanceRefresh', input });
  }
  if (interruption === 'scale-out')
    scenario.event(at, 'scale', { group: AutoScalingGroupName, desired: group.MaxSize });
  if (interruption === 'scale-in') {
    scenario.event(at, 'scale', { group: AutoScalingGroupName, desired: Math.ceil(draw.hosts * 0.7) });
  }
  return scenario.until(1300);
}

function judge(draw: Draw, trace: Trace): void {
  const [put, removed] = ['Put', 'Delete'].map((verb) =>
    trace.rows('write').filter((row) => row.operation === `autoscaling:${verb}LifecycleHook`),
  );
  const gateIsOn = draw.interruptedAt > (put[0]?.at ?? Infinity) && draw.interruptedAt < (removed.at(-1)?.at ?? 0);
  // A scale-in before or after the refresh kills tasks with no help from the service.
  const checks =
    draw.interruption === 'scale-in' && !gateIsOn
      ? [keepsCapacity, leavesNothingBehind]
      : [holdsInvariants, keepsTasksRunning];
  for (const check of checks) check(trace);
  const always = draw.fault !== undefined && draw.onlyLaunches === undefined;
  const allowed = [
    ...(always ? [] : ['succeeded']),
    ...(draw.fault ? [`rolled-back: ${CAUSES[draw.fault]}`] : []),
    ...(draw.interruption?.match(/stop|cancel/) || draw.stoppedAgainAfter ? ['cancelled'] : []),
    ...(draw.fault === 'tasks-crash' && draw.steps && 'task' in draw.steps ? ['rolled-back: step-failed'] : []),
    ...(draw.interruption === 'alarm' ? ['rolled-back: alarm'] : []),
  ];
  assert.equal(trace.outcomes.length, 1, `expected one record: ${trace.outcomes}`);
  assert.ok(allowed.includes(trace.outcomes[0] ?? ''), `ended ${trace.outcomes}, not ${allowed}: ${trace.diagnosis}`);

  const { minHealthyPercentage, trial } = trace.deployment.fleets[0]?.rollout ?? {};
  const gateCanTell = draw.fault !== 'tasks-crash' || trial?.hosts !== 0;
  if (always && minHealthyPercentage === 100 && gateCanTell && draw.interruption !== 'scale-in') keepsOriginals(trace);
}

/** Throws with the files that reproduce a violation. */
export async function checkRandomWorld(seed: number): Promise<string> {
  const draw = drawFor(seed);
  const scenario = scenarioOf(draw);
  try {
    const trace = await play(scenario, { seed });
    judge(draw, trace);
    return trace.outcomes.join();
  } catch (error) {
    const files = { 'fleets.yaml': scenario.config, 'world.json': scenario.world };
    const texts = [
      ...Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)]),
      ...Object.entries(scenario.files),
    ];
    const listing = texts.map(([name, text]) => `--- ${name}\n${text}`).join('\n');
    const command = `fleet-refresh simulate --world world.json --seed ${seed}`;
    throw new Error(
      `Seed ${seed}: ${(error as Error).message}\nTo see it again, save these and run: ${command}\n${listing}`,
      {
        cause: error,
      },
    );
  }
}
