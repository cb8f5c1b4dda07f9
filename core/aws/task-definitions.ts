// Reads what an ECS task definition needs from a host, and whether it has a health check.
import { DescribeTaskDefinitionCommand, ECSClient } from '@aws-sdk/client-ecs';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';

/**
 * The parts of a task definition that a refresh stores. The rest is dropped, because its environment may hold secrets.
 */
export interface Definition {
  checksHealth: boolean;
  /** The attributes that a container instance must have to run it. */
  requires: string[];
  /** The expressions of its `memberOf` constraints. A refresh that an earlier release began may lack them. */
  constraints?: string[];
  /** The names of the containers that are not essential. */
  sidecars: string[];
}

export function expressionsOf(constraints: readonly { expression?: string }[] = []): string[] {
  return constraints.flatMap(({ expression }) => expression || []);
}

/** A task definition can be deleted while its tasks still run. It is then read as having no requirements. */
export async function readDefinition(aws: Aws, taskDefinition: string): Promise<Definition> {
  const call = aws.client(ECSClient).send(new DescribeTaskDefinitionCommand({ taskDefinition }));
  const reply = await unless((error) => isNamed(error, 'ClientException'), call);
  if (reply && !reply.taskDefinition) throw new Error(`ECS gave an empty reply about ${taskDefinition}.`);
  const { containerDefinitions = [], requiresAttributes = [], placementConstraints } = reply?.taskDefinition ?? {};
  return {
    checksHealth: containerDefinitions.some(({ essential, healthCheck }) => essential !== false && healthCheck),
    requires: requiresAttributes.flatMap(({ name }) => name ?? []),
    constraints: expressionsOf(placementConstraints),
    sidecars: containerDefinitions.flatMap(({ name = '', essential }) => (essential === false ? name : [])),
  };
}
