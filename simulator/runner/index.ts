import type { RefreshPreferences } from '@aws-sdk/client-auto-scaling';
import type { Deployment } from '../../core/model/fleet.ts';
import type { World, Worlds } from '../aws/world/index.ts';
import { refreshNatively } from './baseline.ts';
import { type Cloud, withClouds } from './cloud.ts';
import { code } from './lambda/code.ts';
import { type Operator, operatorOf } from './operator.ts';
import { resultOf, type Simulated } from './report.ts';
import { addressOf, loadStack } from './stack/load.ts';
import type { Stack } from './stack/types.ts';
import { schedule, scheduleEvents } from './world-events.ts';

export type { Operator } from './operator.ts';
export type { Report, Simulated } from './report.ts';

/** A day more than the 14 days after which AWS ends an instance refresh. */
const LONGEST_REFRESH_SECONDS = 15 * 86_400;

/** An account, and the stack in it. */
export interface Setup {
  deployment: Deployment;
  world: World;
  /** What an operator does at given seconds. They may wait with setTimeout, but not on real files or sockets. */
  actions?: { at: number; act(operator: Operator): unknown }[];
}

interface Settings {
  seed?: number;
  /** Plays the world without the service. */
  baseline?: 'native';
  /** For the baseline's instance refresh, in place of AWS's defaults. */
  nativePreferences?: RefreshPreferences;
  /** Kills the function that makes the write with this number, counted from 1, just after the write. */
  dieAfterWrite?: number;
  /** How many seconds the simulation may run after its last event before it fails as endless. */
  patience?: number;
}

export type SimulateOptions = Setup & Settings;

export class EndlessSimulation extends Error {
  override readonly name = 'EndlessSimulation';
  /** The state of the simulation when it was cut off. */
  readonly result: Simulated;

  constructor(underWay: string[], result: Simulated) {
    const busy = underWay.length > 0 ? underWay.slice(0, 5).join('; ') : 'instances that keep launching or terminating';
    super(`The simulation had not ended at second ${Math.round(result.extras.seconds)}. Still under way: ${busy}.`);
    this.result = result;
  }
}

/** Runs the stack that `deployment` synthesizes to, in the account that `world` describes. */
export async function simulate(options: SimulateOptions): Promise<Simulated> {
  const [result] = await simulateAll([options], options);
  return result as Simulated;
}

/** Like `simulate`, for several accounts on one clock. The results are in the order of `setups`. */
export async function simulateAll(setups: readonly Setup[], settings: Settings = {}): Promise<Simulated[]> {
  const { seed, baseline, dieAfterWrite } = settings;
  const stacks = setups.map(({ deployment, world }) => (baseline ? undefined : loadStack(deployment, world)));
  const last = setups
    .flatMap(({ world, actions = [] }) => [{ at: world.until ?? 0 }, ...world.events, ...actions])
    .reduce((latest, { at }) => Math.max(latest, at), 0);
  const patience =
    settings.patience ?? setups.reduce((sum, { deployment, world }) => sum + patienceFor(deployment, world), 0);

  return withClouds(setups.map(({ world }) => world) as Worlds, { seed, code, dieAfterWrite }, async (clouds) => {
    const reporters = clouds.map((cloud, index) =>
      setUpAccount(cloud, setups[index] as Setup, stacks[index], settings),
    );
    schedule(clouds[0], last, 'the earliest end', () => {});
    const hasEnded = await runToEnd(clouds, last + patience);
    const results = reporters.map((report) => report());
    if (!hasEnded) throw new EndlessSimulation(clouds[0].activity.labels(), results[0] as Simulated);
    return results;
  });
}

/** Deploys the stack and schedules all that is to happen. Returns a way to read the result. */
function setUpAccount(
  cloud: Cloud,
  { deployment, world, actions = [] }: Setup,
  stack: Stack | undefined,
  { baseline, nativePreferences }: Settings,
): () => Simulated {
  const address = stack && addressOf(stack);
  const rejections: string[] = [];
  if (stack) cloud.deploy(stack);
  scheduleEvents(cloud, world.events, {
    refreshMachine: address?.refreshMachine,
    onImage: baseline && ((id) => refreshNatively(cloud.gateway, deployment.fleets, id, nativePreferences)),
    onRejected: (message) => void rejections.push(message),
  });
  if (address && actions.length > 0) {
    const operator = operatorOf(cloud, address, (next) => cloud.deploy(loadStack(next, world)));
    for (const { at, act } of actions) schedule(cloud, at, "an operator's action", () => act(operator));
  }
  return () => resultOf(cloud, address?.table, rejections);
}

async function runToEnd(clouds: [Cloud, ...Cloud[]], limit: number): Promise<boolean> {
  const [{ activity, clock, runUntil }] = clouds;
  const isQuiet = (): boolean => activity.isIdle() && clouds.every(({ account }) => account.isQuiet());
  // With no other timer left, this one still moves the clock to the limit.
  setTimeout(() => {}, Math.ceil(limit * 1000));
  await runUntil(() => isQuiet() || clock.elapsed() >= limit);
  return isQuiet();
}

function patienceFor({ fleets }: Deployment, { jobs }: World): number {
  const waits = fleets.map(
    ({ approval, rollout }) => (approval?.timeout ?? 0) + (rollout.bakeTime ?? 0) + rollout.trial.duration,
  );
  return [...waits, ...jobs.map((job) => job.seconds)].reduce((sum, seconds) => sum + seconds, LONGEST_REFRESH_SECONDS);
}
