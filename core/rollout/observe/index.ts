// The first part of each poll of a rollout: it reads AWS, and returns a snapshot from which the poll decides what to
// do. Each read succeeds or fails by itself, and one that fails leaves only its own part of the snapshot unknown. The
// `orchestrator` reads the ECS cluster.

import { forEachCall } from '../../aws/batches.ts';
import { readManaged } from '../../aws/commands.ts';
import {
  readConsole,
  readFailedLaunches,
  readInterruption,
  readPassingStatusChecks,
  readTerminationCauses,
} from '../../aws/evidence.ts';
import { readGroups, readWarmPool } from '../../aws/groups.ts';
import { readHookNames } from '../../aws/hooks.ts';
import { readImages } from '../../aws/images.ts';
import { readRefreshes } from '../../aws/refreshes.ts';
import { readTargets } from '../../aws/targets.ts';
import { ifKnown, NOT_READ, type Read, type Reader } from '../../model/read.ts';
import type { Orchestrator } from '../../orchestrators/types.ts';
import type { PollDependencies } from '../dependencies.ts';
import type { Diagnostics, GroupListing, GroupReadPlan, GroupReads, ReadPlan, Snapshot } from '../snapshot.ts';
import { type Rollout, verdictOf } from '../state/rollout.ts';
import { observeAlarms } from './alarms.ts';
import { readBootsFromConsoles } from './consoles.ts';
import { observeJobs } from './jobs.ts';
import { createReader } from './reader.ts';
import { withoutSecrets } from './secrets.ts';

/** Reads end by this time, which leaves the rest of the function's 60 seconds for acting. */
const READ_WITHIN_MS = 36_000;
const HOSTS_DIAGNOSED_PER_POLL = 10;
/** Marks a read without which even a rollback cannot go on. */
const ESSENTIAL = true;

/** Reads the groups, asks `planReads` what else this poll needs, and reads that. */
export async function observe(
  dependencies: PollDependencies,
  orchestrator: Orchestrator,
  before: Rollout,
  planReads: (listing: GroupListing) => ReadPlan,
): Promise<Snapshot> {
  const { aws, config } = dependencies;
  const now = Date.now();
  const { read, attempts } = createReader(now + READ_WITHIN_MS);
  // A verdict is the decision to stop going forward.
  const isForward = !verdictOf(before);
  // Going back, a cancel still ends a control, and lets go of a departing host that is kept because one of the user's
  // `terminate` steps fails.
  const mayCancel = isForward || before.phase.is === 'control' || config.steps.some(({ when }) => when === 'terminate');
  const cancel = mayCancel ? read('the requests to cancel', dependencies.readCancel) : NOT_READ;
  const alarms = isForward ? read('the alarms', () => observeAlarms(aws, config.alarms, before.alarms)) : NOT_READ;
  const listing = await listGroups(dependencies, read, now);

  const plan = planReads(listing);
  const [byGroup, workload, online, statusChecks, consoles, jobs, targets, diagnostics] = await Promise.all([
    forEachCall(plan.groups, async (each) => [each.name, await readGroupDetails(dependencies, read, each)] as const),
    orchestrator.observe(plan.workload, read),
    askEach(read, "the hosts' SSM agents", plan.ssmAgents, (ids) => readManaged(aws, ids)),
    askEach(read, 'the status checks', plan.statusChecks, (ids) => readPassingStatusChecks(aws, ids)),
    readBootsFromConsoles(dependencies, read, plan.consoles),
    observeJobs(dependencies, orchestrator, read, before.jobs),
    forEachCall(plan.targetGroups, async (arn) => {
      return [arn, await read(`the health of target group ${arn.split('/')[1]}`, () => readTargets(aws, arn))] as const;
    }),
    collectDiagnostics(dependencies, plan.failedHosts, now),
  ]);
  const reads = {
    online,
    statusChecks,
    consoles,
    ...(await withoutSecrets(dependencies, before, { jobs, diagnostics, workload })),
    cancel: await cancel,
    alarms: await alarms,
  };
  const { survey } = plan.workload;
  return { ...listing, ...reads, survey, byGroup: new Map(byGroup), targets: new Map(targets), attempts };
}

async function listGroups({ aws, config }: PollDependencies, read: Reader, now: number): Promise<GroupListing> {
  const groups = await read(
    'the groups',
    async () => {
      const found = await readGroups(
        aws,
        config.groups.map(({ name }) => name),
      );
      return new Map(found.map((group) => [group.name, group]));
    },
    ESSENTIAL,
  );
  const pooled = [...(ifKnown(groups)?.values() ?? [])].filter(({ hasWarmPool }) => hasWarmPool);
  const pools = await forEachCall(
    pooled,
    async ({ name }) => [name, await read(`the warm pool of ${name}`, () => readWarmPool(aws, name))] as const,
  );
  return { now, groups, warmPools: new Map(pools) };
}

async function readGroupDetails({ aws }: PollDependencies, read: Reader, plan: GroupReadPlan): Promise<GroupReads> {
  const { name, failedLaunchesSince: since, terminated, oldImageId } = plan;
  const [refreshes, hooks, failedLaunches, terminationCauses, oldImageGone] = await Promise.all([
    plan.refreshes ? read(`the instance refreshes of ${name}`, () => readRefreshes(aws, name), ESSENTIAL) : NOT_READ,
    plan.hooks ? read(`the lifecycle hooks of ${name}`, () => readHookNames(aws, name)) : NOT_READ,
    since === undefined ? NOT_READ : read(`the activities of ${name}`, () => readFailedLaunches(aws, name, since)),
    terminated.length > 0
      ? read(`the activities of ${name}`, () => readTerminationCauses(aws, name, terminated))
      : NOT_READ,
    oldImageId === undefined
      ? NOT_READ
      : read('the old AMI', async () => (await readImages(aws, [oldImageId]))[0]?.state !== 'available'),
  ]);
  return { refreshes, hooks, failedLaunches, terminationCauses, oldImageGone };
}

/** Turns a read that returns the hosts of which something is true into a yes or no for each host. */
async function askEach(
  read: Reader,
  what: string,
  ids: string[],
  ask: (ids: string[]) => Promise<Set<string>>,
): Promise<Read<Map<string, boolean>>> {
  if (ids.length === 0) return NOT_READ;
  return read(what, async () => {
    const found = await ask(ids);
    return new Map(ids.map((id) => [id, found.has(id)]));
  });
}

/**
 * Diagnostics only explain a failure. They have a reader of their own, so that their errors cannot stop the refresh.
 */
async function collectDiagnostics(
  { aws }: PollDependencies,
  hostIds: string[],
  now: number,
): Promise<Map<string, Diagnostics>> {
  const { read } = createReader(now + READ_WITHIN_MS);
  const found = await forEachCall(
    hostIds.slice(0, HOSTS_DIAGNOSED_PER_POLL),
    async (id): Promise<[string, Diagnostics][]> => {
      const [console, interruption] = await Promise.all([
        read(id, () => readConsole(aws, id)),
        read(id, () => readInterruption(aws, id)),
      ]);
      const text = console.known ? console.value : `Console output failed to load: ${console.why}`;
      return interruption.known ? [[id, { console: text, interruption: interruption.value }]] : [];
    },
  );
  return new Map(found.flat());
}
