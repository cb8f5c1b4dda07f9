// Picks the environment of the fleet file that a command or a stack is meant for.
import { describeEnvironment, type Environment } from '../model/environment.ts';
import { InputError } from '../model/errors.ts';
import type { Deployment } from '../model/fleet.ts';
import { abridgedList, quoted, suggest } from './wording.ts';

/** What is known about the target of a command or a stack. Each field that is set must match the environment. */
export interface Choice {
  /** The environment's name, from `--env` or the construct's `environment` property. */
  env?: string | undefined;
  account?: string | undefined;
  region?: string | undefined;
}

/**
 * Throws unless exactly one environment matches the choice. Returns undefined for a fleet file without environments.
 */
export function chooseEnvironment<Known extends Environment>(
  environments: readonly Known[],
  { env, account, region }: Choice,
): Known | undefined {
  if (environments.length === 0) {
    if (env === undefined) return undefined;
    throw new InputError(`The fleet file has no environments, so it has none named ${quoted(env)}.`);
  }
  const names = environments.map(({ name }) => name);
  const named = environments.filter(({ name }) => name === (env ?? name));
  if (named.length === 0)
    throw new InputError(`The fleet file has no environment ${quoted(env)}. ${suggest(env ?? '', names)}`);

  const [chosen, other] = named.filter(
    (each) => each.account === (account ?? each.account) && each.region === (region ?? each.region),
  );
  if (other)
    throw new InputError(`Say which environment, with --env (in CDK, \`environment\`): ${abridgedList(names)}.`);
  if (chosen) return chosen;
  const here = [account && `account ${account}`, region].filter(Boolean).join(', ');
  const wanted = `${named.length > 1 ? 'any of ' : ''}${abridgedList(named.map(describeEnvironment))}`;
  throw new InputError(
    `This is ${here}, and not ${wanted}. Use the credentials and region of the environment that you mean.`,
  );
}

/** `deployments` must be all those of one fleet file: one for each environment, or a single one if it has none. */
export function chooseDeployment(deployments: readonly Deployment[], choice: Choice = {}): Deployment {
  const chosen = chooseEnvironment(
    deployments.flatMap(({ environment }) => environment ?? []),
    choice,
  );
  return deployments.find(({ environment }) => environment === chosen) as Deployment;
}
