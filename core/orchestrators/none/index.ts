// An orchestrator is the system that places tasks on hosts. This one stands in for ECS in a fleet without a cluster. It
// lets the rollout treat such a fleet like any other.
import { known } from '../../model/read.ts';
import type { Node, Orchestrator } from '../types.ts';

const UNMANAGED: Node = { standing: 'unmanaged', disconnected: false, load: 0 };

/** A plain group: each host is ready as it is, and has nothing to drain. */
export const NONE: Orchestrator = {
  observe: async ({ hosts }) => ({
    nodes: known(new Map(hosts.map((id) => [id, UNMANAGED]))),
    tasks: known(new Map(hosts.map((id) => [id, []]))),
    crashes: [],
    // The hosts on which a standalone task has succeeded.
    ranJobs: [],
    services: known([]),
  }),
  memory: () => undefined,
  setDraining: async () => {},
  remove: async () => {},
  startTask: async () => ({ refused: 'the fleet has no cluster' }),
  findTask: async () => undefined,
  readTasks: async () => new Map(),
  stopTask: async () => {},
};
