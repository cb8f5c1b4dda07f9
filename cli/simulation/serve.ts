import { existsSync } from 'node:fs';
import { InputError } from '../../core/errors.ts';
import { REGION } from '../../simulator/aws/context.ts';
import { loadWorld } from '../../simulator/aws/world/index.ts';
import { serve } from '../../simulator/runner/serve.ts';
import { DEFAULT_CONFIG, isDemo, readSetup, type Setup } from './files.ts';
import type { Options } from './options.ts';
import { newImagesOf, rehearse } from './rehearsal.ts';

/** Runs until SIGINT or SIGTERM. */
export async function serveAccount(options: Options, port: number): Promise<void> {
  const { seed, speed, json } = options;
  const setup = setupFor(options);
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());

  const onListening = (url: string): void => {
    const env = {
      AWS_ENDPOINT_URL: url,
      AWS_REGION: REGION,
      AWS_ACCESS_KEY_ID: 'simulated',
      AWS_SECRET_ACCESS_KEY: 'simulated',
    };
    const exports = Object.entries(env).map(([name, value]) => `export ${name}=${value}`);
    const stack = setup.deployment
      ? 'with the service deployed'
      : `without the service, as there is no ${DEFAULT_CONFIG}`;
    process.stderr.write(`Serving a simulated account at ${url}, ${stack}.\n`);
    process.stderr.write(`Its clock runs at ${speed} times real speed. Ctrl-C stops it. In another terminal:\n\n`);
    process.stdout.write(`${json ? JSON.stringify({ url, env }) : ['unset AWS_PROFILE', ...exports].join('\n')}\n`);
  };
  const onRejected = (message: string): void => void process.stderr.write(`${message}\n`);
  await serve({ ...setup, seed, port, speed, signal: stop.signal, onListening, onRejected }).catch((error) => {
    if (error?.syscall !== 'listen') throw error;
    throw new InputError(`Port ${port} cannot be used (${error.code}). Give --serve another, or 0 for any free one.`);
  });
}

function setupFor(options: Options): Pick<Setup, 'world'> & Partial<Setup> {
  const { world, config, fleet, image, faults } = options;
  // Before `init` there is no fleet file, and so no stack.
  const hasNoStack = config === undefined && !existsSync(DEFAULT_CONFIG) && !fleet && !image && faults.length === 0;
  if (world !== undefined && hasNoStack) return { world: loadWorld(world) };
  const setup = rehearse(readSetup(options), options);
  return isDemo(options) && !fleet && !image ? leftToTheUser(setup) : setup;
}

/** The demo as of today, with its new AMI ready and nothing starting by itself. */
function leftToTheUser({ deployment, world }: Setup): Setup {
  const startTime = new Date().toISOString();
  const Images = [...world.Images, ...newImagesOf(world).map((image) => ({ ...image, CreationDate: startTime }))];
  return {
    deployment: { ...deployment, fleets: deployment.fleets.map((fleet) => ({ ...fleet, automatic: false })) },
    world: { ...world, startTime, Images, events: [] },
  };
}
