// Chooses the orchestrator, the system that places tasks on a fleet's hosts: ECS, or none if the fleet has no cluster.
import type { Aws } from '../aws/connection.ts';
import { ecs } from './ecs/index.ts';
import { NONE } from './none/index.ts';
import type { Orchestrator } from './types.ts';

/** `memory` is the JSON that the orchestrator asked to have stored at the last poll. It is undefined at the first. */
export function orchestratorOf(aws: Aws, cluster: string | undefined, memory: unknown): Orchestrator {
  return cluster === undefined ? NONE : ecs(aws, cluster, memory);
}
