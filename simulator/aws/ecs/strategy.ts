// A service's `placementStrategy`: each entry narrows down the hosts that the one before it left.
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/task-placement-strategies.html
import type { Host } from './host.ts';
import type { GivenService, Scheduler } from './scheduler.ts';

type Strategy = NonNullable<GivenService['placementStrategy']>[number];

/** The host with the lowest rank is preferred. */
type Rank = (host: Host) => number;

const SPREAD_BY_HOST: Strategy = { type: 'spread', field: 'instanceId' };

/** `candidates` have room for the task. Within a zone, or whatever else it spreads by, ECS spreads by host. */
export function pickByStrategy(service: Scheduler, strategies: Strategy[], candidates: Host[]): Host | undefined {
  let best = candidates;
  for (const strategy of [...strategies, SPREAD_BY_HOST]) {
    const ranks = best.map(rankBy(service, strategy));
    const lowest = Math.min(...ranks);
    best = best.filter((_, n) => ranks[n] === lowest);
  }
  return best[0];
}

function rankBy(service: Scheduler, { type, field = '' }: Strategy): Rank {
  const { environment, dependencies } = service.cluster;
  if (type === 'random') return () => environment.context.random('placement');
  if (type === 'binpack') return ({ room }) => room.free[field.toLowerCase() === 'cpu' ? 'cpu' : 'memory'];
  const isByHost = /^(instanceId|host)$/i.test(field);
  const binOf = (host: Host): string => (isByHost ? host.id : dependencies.attributes.valuesOf(host, field).join());
  const tasksIn = new Map<string, number>();
  for (const { host } of service.tasks) {
    const bin = host && binOf(host);
    if (bin !== undefined) tasksIn.set(bin, (tasksIn.get(bin) ?? 0) + 1);
  }
  return (host) => tasksIn.get(binOf(host)) ?? 0;
}
