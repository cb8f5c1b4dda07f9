// The ECS orchestrator on the model, through real SDK clients whose replies a test can spoil.
import { ECSClient } from '@aws-sdk/client-ecs';
import { ElasticLoadBalancingV2Client } from '@aws-sdk/client-elastic-load-balancing-v2';
import { SSMClient } from '@aws-sdk/client-ssm';
import { readGroup } from '../../core/aws/groups.ts';
import { entryOf, ifKnown } from '../../core/model/read.ts';
import { orchestratorOf } from '../../core/orchestrators/index.ts';
import type { ClusterReadPlan } from '../../core/orchestrators/types.ts';
import { createReader } from '../../core/rollout/observe/reader.ts';
import { sleep, type TestAccount, withAccount } from '../support/account.ts';
import { Scenario } from '../support/scenario.ts';

// biome-ignore lint/suspicious/noExplicitAny: a test edits any operation's reply
type Spoiler = (reply: any, input: any) => object | undefined;

export const empty: Spoiler = () => ({});
export const refused: Spoiler = () => {
  throw new Error('AWS said no.');
};

/** Spoils only the first so many calls. */
export function atFirst(calls: number, spoiler: Spoiler): Spoiler {
  let left = calls;
  return (reply, input) => (left-- > 0 ? spoiler(reply, input) : undefined);
}

/** Leaves whatever names this ID out of the reply. */
export const without =
  (id: string): Spoiler =>
  (reply) => {
    const keep = (items: unknown) =>
      Array.isArray(items) ? items.filter((item) => !JSON.stringify(item).includes(id)) : items;
    return Object.fromEntries(Object.entries(reply).map(([field, items]) => [field, keep(items)]));
  };

/** Two hosts with two tasks each, unless `edit` says otherwise. */
export function withCluster(edit: (scenario: Scenario) => unknown, body: (cluster: Cluster) => Promise<unknown>) {
  const scenario = new Scenario().manual().hosts(2);
  edit(scenario);
  return withAccount(scenario, async (account) => body(await clusterOf(account)));
}

export const asItIs = () => {};

export type Cluster = Awaited<ReturnType<typeof clusterOf>>;

async function clusterOf({ aws, cloud }: TestAccount) {
  let spoilers: Record<string, Spoiler> = {};
  const calls: string[] = [];
  for (const Client of [ECSClient, ElasticLoadBalancingV2Client, SSMClient]) {
    aws.client(Client as typeof ECSClient).middlewareStack.add(
      (next, dependencies) => async (args) => {
        const operation = dependencies.commandName.replace(/Command$/, '');
        calls.push(operation);
        const result = await next(args);
        return { ...result, output: (spoilers[operation]?.(result.output, args.input) ?? result.output) as never };
      },
      { step: 'initialize' },
    );
  }
  const listHosts = async () => (await readGroup(aws, 'shop-hosts')).instances.map(({ id }) => id);
  let orchestrator = orchestratorOf(aws, 'shop', undefined);

  return {
    aws,
    calls,
    hosts: await listHosts(),
    call: (operation: string, input: object) => cloud.gateway.call(operation, input),
    orchestrator: () => orchestrator,
    wait: (seconds: number) => sleep(seconds * 1000),
    /** From now on these operations take effect as ever, and give another reply. */
    spoil(next: Record<string, Spoiler>) {
      spoilers = next;
    },
    /** Adds a host, and gives its ID before it has booted. */
    async launch() {
      const before = await listHosts();
      const input = { AutoScalingGroupName: 'shop-hosts', DesiredCapacity: before.length + 1 };
      await cloud.gateway.call('autoscaling:UpdateAutoScalingGroup', input);
      await sleep(1000);
      return (await listHosts()).find((id) => !before.includes(id));
    },
    /**
     * One poll's read of the cluster: a survey, unless `readPlan` says otherwise. As in a rollout, only JSON is kept
     * for the next.
     */
    async look(readPlan: Partial<ClusterReadPlan> = {}) {
      orchestrator = orchestratorOf(aws, 'shop', JSON.parse(JSON.stringify(orchestrator.memory())));
      const hosts = await listHosts();
      const { read, attempts } = createReader(Date.now() + 36_000);
      const all = {
        now: Date.now(),
        survey: true,
        hosts,
        close: hosts,
        draining: [],
        onTrial: [],
        late: [],
        services: [],
      };
      const workload = await orchestrator.observe({ ...all, ...readPlan }, read);
      const tasks = (id: string) => ifKnown(entryOf(workload.tasks, id));
      return {
        crashes: workload.crashes,
        ranJobs: workload.ranJobs,
        services: ifKnown(workload.services),
        failed: attempts.flatMap(({ what, failure }) => (failure ? what : [])),
        node: (id: string) => ifKnown(entryOf(workload.nodes, id)),
        tasks,
        /** Each of the host's tasks in a word, or `unknown`. */
        states: (id: string) => tasks(id)?.map(({ state }) => state.is) ?? 'unknown',
      };
    },
  };
}
