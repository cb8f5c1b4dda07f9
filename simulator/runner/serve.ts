import type { Deployment } from '../../core/model/fleet.ts';
import { endpointOf } from '../aws/gateway/endpoints.ts';
import { scopeOf } from '../aws/gateway/scope.ts';
import { serveGateway } from '../aws/gateway/server.ts';
import { textReply, type WireReply, type WireRequest } from '../aws/gateway/wire/protocol.ts';
import { AwsError } from '../aws/service.ts';
import type { World, Worlds } from '../aws/world/index.ts';
import { realSetTimeout } from './clock.ts';
import { type Cloud, withClouds } from './cloud.ts';
import { code } from './lambda/code.ts';
import { addressOf, loadStack } from './stack/load.ts';
import { scheduleEvents } from './world-events.ts';

const WITHOUT_REGION = ['iam', 'sts'];
const TICK_MS = 10;
/** After a longer pause, such as a laptop's sleep, the clock does not try to catch up. */
const MAX_TICK_MS = 250;

export interface ServeOptions {
  /** An account without `deployment` has no stack. */
  setups: readonly { deployment?: Deployment; world: World }[];
  seed?: number;
  /** The port to listen on. 0 takes a free one. */
  port: number;
  /** Simulated seconds in each real second. */
  speed: number;
  signal: AbortSignal;
  onListening(url: string): void;
  /** Called when AWS rejects a call that one of the world's events made. */
  onRejected(message: string): void;
  /** Called before each request. The request is answered once this has finished. */
  onRequest?(request: WireRequest, clouds: readonly Cloud[]): void | Promise<void>;
}

/** Serves the accounts as one AWS endpoint on loopback until `signal` aborts. */
export async function serve(options: ServeOptions): Promise<void> {
  const { setups, seed, port, speed, signal, onListening, onRejected } = options;
  const stacks = setups.map(({ deployment, world }) => deployment && loadStack(deployment, world));
  await withClouds(setups.map(({ world }) => world) as Worlds, { seed, code }, async (clouds) => {
    for (const [index, cloud] of clouds.entries()) {
      const [stack, events = []] = [stacks[index], setups[index]?.world.events];
      if (stack) cloud.deploy(stack);
      scheduleEvents(cloud, events, { refreshMachine: stack && addressOf(stack).refreshMachine, onRejected });
    }
    const heard = async (request: WireRequest): Promise<WireReply> => {
      await options.onRequest?.(request, clouds);
      return answer(clouds, request);
    };
    const server = await serveGateway({ answer: heard }, port);
    try {
      onListening(server.url);
      await keepTime(clouds[0], speed, signal);
    } finally {
      await server.close();
    }
  });
}

/**
 * Answers one request. An access key that is an account's ID reaches that account, and any other key reaches the first.
 */
async function answer(clouds: [Cloud, ...Cloud[]], request: WireRequest): Promise<WireReply> {
  const { method, path, headers, body } = request;
  const [first] = clouds;
  // What is not signed for AWS goes to the stack's HTTP API.
  if (!headers.authorization && method === 'POST' && path !== '/') {
    const reply = await first.api.post({ path, headers: headers as Record<string, string>, body: body.toString() });
    return textReply(reply.status, 'application/json', reply.body);
  }
  const { accessKeyId, region, service = '' } = scopeOf(request) ?? {};
  const { place, gateway } = clouds.find((cloud) => cloud.place.account === accessKeyId) ?? first;
  if (!region || WITHOUT_REGION.includes(service)) return gateway.answer(request);
  const cloud = clouds.find((each) => each.place.account === place.account && each.place.region === region);
  if (cloud) return cloud.gateway.answer(request);
  const message = `The simulated account ${place.account} is in ${place.region}, and has nothing in ${region}.`;
  return endpointOf(service).protocol.writeError(new AwsError('NotModelled', message));
}

async function keepTime(cloud: Cloud, speed: number, signal: AbortSignal): Promise<void> {
  for (let before = performance.now(); !signal.aborted; ) {
    await new Promise((resolve) => realSetTimeout(resolve, TICK_MS));
    const now = performance.now();
    let isDue = false;
    setTimeout(() => (isDue = true), Math.ceil(Math.min(now - before, MAX_TICK_MS) * speed));
    before = now;
    await cloud.runUntil(() => isDue || signal.aborted);
  }
}
