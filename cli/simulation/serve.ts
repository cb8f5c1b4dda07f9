import { existsSync } from 'node:fs';
import { InputError, messageOf } from '../../core/model/errors.ts';
import type { Deployment } from '../../core/model/fleet.ts';
import type { Cloud } from '../../simulator/runner/cloud.ts';
import { administratorOf } from '../../simulator/runner/operator.ts';
import { type ServeOptions, serve } from '../../simulator/runner/serve.ts';
import { loadStack } from '../../simulator/runner/stack/load.ts';
import { loadWorlds } from '../../simulator/runner/world-file.ts';
import { DEFAULT_CONFIG } from '../options.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { checkUpdate } from '../stack/checks.ts';
import { isDemo, readSetups, type Setup, setupOf } from './files.ts';
import { watchFleetFile } from './fleet-file-watch.ts';
import type { Options } from './options.ts';
import { newImagesOf, rehearse } from './rehearsal.ts';

type ServedSetup = ServeOptions['setups'][number];

/** Runs until SIGINT or SIGTERM. */
export async function serveAccount(options: Options, port: number): Promise<void> {
  const { speed, seed } = options;
  const setups = setupsFor(options);
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());

  const hooks = {
    onListening: (url: string): void => announce(url, setups, options),
    onRejected: (message: string): void => printNotes([message]),
    onRequest: deployOnChange(setups, options),
  };
  await serve({ setups, seed, port, speed, signal: stop.signal, ...hooks }).catch((error) => {
    if (error?.syscall !== 'listen') throw error;
    throw new InputError(`Port ${port} cannot be used (${error.code}). Give --serve another, or 0 for any free one.`);
  });
}

function announce(
  url: string,
  [first, ...others]: [ServedSetup, ...ServedSetup[]],
  { speed, json, config = DEFAULT_CONFIG }: Options,
): void {
  const envOf = ({ world }: ServedSetup, key = world.account): Record<string, string> => ({
    AWS_ENDPOINT_URL: url,
    AWS_REGION: world.region,
    AWS_ACCESS_KEY_ID: key,
    AWS_SECRET_ACCESS_KEY: 'simulated',
  });
  const env = envOf(first, 'simulated');
  printNotes([
    `Serving a simulated account at ${url}, ${first.deployment ? 'with the service deployed' : 'with no stack yet'}.`,
    ...others.map(
      ({ world, deployment }) =>
        `For ${deployment?.environment?.name ?? 'another'}, export AWS_ACCESS_KEY_ID=${world.account} AWS_REGION=${world.region}`,
    ),
    `It deploys ${config} whenever that appears or changes. Its clock runs at ${speed} times real speed.`,
    'Ctrl-C stops it. In another terminal:',
    '',
  ]);
  const accounts = [first, ...others].map((each) => ({
    account: each.world.account,
    region: each.world.region,
    env: envOf(each),
  }));
  if (json) printJson({ url, env, ...(others.length > 0 && { accounts }) }, 0);
  else printLines(['unset AWS_PROFILE', ...Object.entries(env).map(([name, value]) => `export ${name}=${value}`)]);
}

/**
 * Redeploys a changed fleet file when a command begins, so that no command sees an older stack than the file. Our
 * commands begin with a call to STS, and an AWS CLI user begins by listing the state machines.
 */
function deployOnChange(
  setups: ServedSetup[],
  { config = DEFAULT_CONFIG, fleet, image }: Options,
): ServeOptions['onRequest'] {
  const changed = watchFleetFile(config);
  // A fleet file that was refused because a refresh was running. The first command after the refresh has ended deploys
  // it.
  let refused: Deployment[] | undefined;
  return async ({ headers }, clouds) => {
    const begins = headers.authorization?.includes('/sts/') || headers['x-amz-target']?.endsWith('.ListStateMachines');
    if (!begins) return;
    const fresh = changed();
    const found = fresh ?? refused;
    refused = undefined;
    if (!found) return;
    try {
      if (found instanceof InputError) throw found;
      const updates = setups.map(({ world }, index) => {
        const setup = setupOf(found, world);
        const { deployment } = index === 0 ? rehearse(setup, { fleet, image, faults: [] }) : setup;
        return { deployment, stack: loadStack(deployment, world), cloud: clouds[index] as Cloud };
      });
      for (const { cloud, deployment } of updates) {
        await checkUpdate(administratorOf(cloud), deployment, undefined).catch((error: unknown) => {
          refused = found;
          throw error;
        });
      }
      for (const { cloud, stack } of updates) cloud.deploy(stack);
      printNotes([`Deployed ${config}.`]);
    } catch (error) {
      if (fresh) printNotes([`Did not deploy ${config}:`, messageOf(error)]);
    }
  };
}

function setupsFor(options: Options): [ServedSetup, ...ServedSetup[]] {
  const { world, config, env, fleet, image, faults } = options;
  // Before `init` there is no fleet file, and so no stack.
  const hasNoStack =
    config === undefined && !existsSync(DEFAULT_CONFIG) && !env && !fleet && !image && faults.length === 0;
  if (world !== undefined && hasNoStack)
    return loadWorlds(world).map((each) => ({ world: each })) as [ServedSetup, ...ServedSetup[]];
  const [first, ...others] = readSetups(options);
  const setup = rehearse(first, options);
  return [isDemo(options) && !fleet && !image ? withoutAutomaticRefresh(setup) : setup, ...others];
}

/** The demo account at today's date, with its new AMI available and automatic refreshes off. */
function withoutAutomaticRefresh({ deployment, world }: Setup): Setup {
  const startTime = new Date().toISOString();
  const Images = [...world.Images, ...newImagesOf(world).map((image) => ({ ...image, CreationDate: startTime }))];
  return {
    deployment: { ...deployment, fleets: deployment.fleets.map((fleet) => ({ ...fleet, automatic: false })) },
    world: { ...world, startTime, Images, events: [] },
  };
}
