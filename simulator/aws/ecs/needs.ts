// The resources and attributes that a task needs of its host, read from its definition and its service.
import type { World } from '../world/index.ts';

export type GivenDefinition = World['taskDefinitions'][number];

type GivenService = World['services'][number];

export interface TaskNeeds {
  cpu: number;
  memory: number;
  gpus: number;
  /** A task of unknown size takes one of the world's `tasksPerInstance` places. */
  places: number;
  /** Fixed host ports, such as `80/tcp`. */
  ports: string[];
  attributes: string[];
  /** The expressions of its `memberOf` constraints. */
  constraints: string[];
}

/** The attributes that a service's own settings ask of a host. No task definition lists them. */
export const SERVICE_CAPABILITIES = {
  exec: 'ecs.capability.execute-command',
  serviceConnect: 'ecs.capability.service-connect-v1',
  ebsVolumes: 'ecs.capability.storage.ebs-task-volume-attach',
};

export interface PortMapping {
  container: string;
  containerPort: number;
  /** The port on the host. 0 asks for any free port. */
  hostPort: number;
  protocol: 'tcp' | 'udp';
}

export function needsOf(given: GivenDefinition): TaskNeeds {
  const total = (amountOf: (container: GivenDefinition['containerDefinitions'][number]) => unknown): number =>
    given.containerDefinitions.reduce((sum, container) => sum + Number(amountOf(container) ?? 0), 0);
  const cpu = given.cpu ? unitsOf(given.cpu) : total((each) => each.cpu);
  // A container with a soft limit reserves that, and not its hard one.
  const memory = given.memory ? unitsOf(given.memory) : total((each) => each.memoryReservation || each.memory);
  return {
    cpu,
    memory,
    gpus: total((each) => each.resourceRequirements?.find(({ type }) => type === 'GPU')?.value) || 0,
    places: cpu + memory > 0 ? 0 : 1,
    ports: mappingsOf(given).flatMap(({ hostPort, protocol }) => (hostPort > 0 ? `${hostPort}/${protocol}` : [])),
    attributes: given.requiresAttributes?.map(({ name }) => name) ?? [],
    constraints: expressionsOf(given),
  };
}

export function needsInService(needs: TaskNeeds, service: GivenService): TaskNeeds {
  const capabilities = [
    service.enableExecuteCommand ? SERVICE_CAPABILITIES.exec : [],
    service.serviceConnectConfiguration?.enabled ? SERVICE_CAPABILITIES.serviceConnect : [],
    service.volumeConfigurations?.length ? SERVICE_CAPABILITIES.ebsVolumes : [],
  ].flat();
  return {
    ...needs,
    attributes: [...needs.attributes, ...capabilities],
    constraints: [...needs.constraints, ...expressionsOf(service)],
  };
}

export function expressionsOf({ placementConstraints = [] }: Pick<GivenService, 'placementConstraints'>): string[] {
  return placementConstraints.flatMap((each) => (each.type === 'memberOf' ? each.expression : []));
}

/** The ports that a task opens on its host. With awsvpc it has an address of its own, and opens none. */
export function mappingsOf({ networkMode, containerDefinitions }: GivenDefinition): PortMapping[] {
  if (networkMode === 'awsvpc') return [];
  return containerDefinitions.flatMap(({ name: container, portMappings = [] }) =>
    portMappings.flatMap(({ containerPort, hostPort = 0, protocol = 'tcp' }) =>
      containerPort
        ? { container, containerPort, hostPort: networkMode === 'host' ? containerPort : hostPort, protocol }
        : [],
    ),
  );
}

/** Parses a task-level size into CPU units or MiB: `1024`, `1 vCPU` or `1 GB`. */
function unitsOf(amount: string): number {
  return Number.parseFloat(amount) * (/[a-z]/i.test(amount) ? 1024 : 1);
}
