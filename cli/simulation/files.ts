import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { chooseDeployment } from '../../core/config/choose-environment.ts';
import { abridgedList, quoted, suggest } from '../../core/config/wording.ts';
import { describeEnvironment } from '../../core/model/environment.ts';
import { InputError } from '../../core/model/errors.ts';
import type { Deployment } from '../../core/model/fleet.ts';
import { loadDeployments } from '../../core/planning/deployment.ts';
import { packageRoot } from '../../infra/package-root.ts';
import type { World } from '../../simulator/aws/world/index.ts';
import { loadWorlds } from '../../simulator/runner/world-file.ts';
import { DEFAULT_CONFIG } from '../options.ts';
import type { FaultPreset } from './faults.ts';
import type { Options } from './options.ts';

const EXAMPLES = join(packageRoot, 'examples');

/** What is wrong with the AMI in the second half of the demo. */
export const BROKEN_AMI: FaultPreset = {
  kind: 'agent-never-registers',
  ofImage: true,
  fields: () => ({
    unitFailed: true,
    console: 'systemd[1]: Failed to start ecs.service - Amazon Elastic Container Service - container agent.',
  }),
};

const STAND_IN_SECRETS = {
  slack: JSON.stringify({ signingSecret: 'simulated', botToken: 'simulated' }),
  webhook: `whsec_${btoa('simulated')}`,
};

export interface Setup {
  deployment: Deployment;
  world: World;
}

export function isDemo({ world, example = 'demo' }: Options): boolean {
  return world === undefined && example === 'demo';
}

/**
 * One setup for each simulated account. The account that --env names comes first; otherwise they keep the file's order.
 */
export function readSetups({ config = DEFAULT_CONFIG, world, example = 'demo', env }: Options): [Setup, ...Setup[]] {
  if (!readdirSync(EXAMPLES).includes(example))
    throw new InputError(`There is no example ${quoted(example)}. ${suggest(example, readdirSync(EXAMPLES))}`);
  const deployments = loadDeployments(world === undefined ? join(EXAMPLES, example, 'fleets.yaml') : config);
  const setups = loadWorlds(world ?? join(EXAMPLES, example, 'world.yaml')).map((each) => setupOf(deployments, each));
  const wanted = env === undefined ? setups[0]?.deployment : chooseDeployment(deployments, { env });
  const first = setups.find(({ deployment }) => deployment === wanted);
  if (!first)
    throw new InputError(
      `The world has no account for the environment ${env}. Give it that \`account\` and \`region\`.`,
    );
  return [first, ...setups.filter((setup) => setup !== first)];
}

export function placeOf({ deployment: { environment }, world }: Setup): string {
  return environment ? describeEnvironment(environment) : `account ${world.account}, ${world.region}`;
}

function deploymentIn(deployments: readonly Deployment[], { account, region }: World): Deployment {
  const found = deployments.find(
    ({ environment }) => !environment || (environment.account === account && environment.region === region),
  );
  if (found) return found;
  const known = deployments.flatMap(({ environment }) => (environment ? describeEnvironment(environment) : []));
  throw new InputError(
    `The world is account ${account} in ${region}. Give it the \`account\` and \`region\` of an environment: ${abridgedList(known)}.`,
  );
}

/** Pairs a world with the deployment of its environment. A snapshot holds no secrets, so placeholders are added. */
export function setupOf(deployments: readonly Deployment[], world: World): Setup {
  const deployment = deploymentIn(deployments, world);
  if (!world.takenFrom) return { deployment, world };
  const standIns = (['slack', 'webhook'] as const).flatMap((use) => {
    const id = deployment[use]?.secret;
    if (id === undefined || world.Secrets.some(({ Name, ARN }) => id === Name || id === ARN)) return [];
    return [{ Name: id, ...(id.startsWith('arn:') && { ARN: id }), SecretString: STAND_IN_SECRETS[use] }];
  });
  return { deployment, world: { ...world, Secrets: [...world.Secrets, ...standIns] } };
}
