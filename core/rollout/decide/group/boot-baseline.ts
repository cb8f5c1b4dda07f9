// Finds out how a group's hosts can be asked about their boot, and what the old ones answer. It tries the old hosts
// over SSM, then the new ones, then consoles. No launched host passes its boot check before this is settled.
//
// The result is stored with the group. `bootCheck` says whether hosts are asked by an SSM command, whose output is
// their "report". Until that is settled, it is unset or lists the hosts that are being asked. `bootBaseline` holds the
// old hosts' boot problems and mounts. A `setback` is the reason why a command gave no report.
import { BOOT_AGENTS } from '../../../host-report/command.ts';
import { AGENT_FAILED, bootProblemsOf, lastingMountsOf } from '../../../host-report/judge.ts';
import type { HostReport } from '../../../host-report/report.ts';
import { entryOf, ifKnown } from '../../../model/read.ts';
import { askForReport, bootAgentOf, expectationsOfHost, type ReportRequest } from '../../analysis/ask-host.ts';
import { goesBackWithoutReads, hostObserver } from '../../analysis/host-facts.ts';
import { ageOf, type Context, forEachGroup, type GroupContext } from '../../context.ts';
import { quoteLines } from '../../diagnosis/quote.ts';
import { type Effect, setGroup, wakeIn, warn } from '../../effects.ts';
import { type Host, isInService } from '../../state/host.ts';
import { type BootBaseline, type GroupProgress, verdictOf } from '../../state/rollout.ts';

type Search = NonNullable<GroupProgress['bootSearch']>;

const HOSTS_ASKED = 3;
/** The agents of this many old hosts are looked up, which is as many as SSM takes in one call. */
const OLD_HOSTS_SAMPLED = 50;
/** How long SSM may deny access, or show no agent online, before we stop trying it. A rollback waits less. */
const SSM_WAIT_SECONDS = { forward: 300, back: 60 };
/** How long to wait for the other hosts once one has answered. A stopped agent can still show as online. */
const STRAGGLER_SECONDS = 20;
const LOOK_AGAIN_SECONDS = 3;
const NO_BASELINE: BootBaseline = { problems: [], mounts: [] };

export function oldHostsOf(hosts: Host[]): Host[] {
  return hosts.filter((host) => host.side === 'old' && isInService(host)).slice(0, OLD_HOSTS_SAMPLED);
}

/** The hosts that are still going through their checks at the launch hook. */
const launchedHostsOf = (hosts: Host[]): Host[] => hosts.filter(({ state }) => state.is === 'proving');

export function consoleSampleOf(hosts: Host[]): Host[] {
  const old = oldHostsOf(hosts);
  return (old.length > 0 ? old : launchedHostsOf(hosts)).slice(0, HOSTS_ASKED);
}

export const settleBootBaseline = forEachGroup((context, group) => {
  const { bootCheck, bootSearch: search = { among: 'old-hosts', since: context.now } } = group.progress;
  if (typeof bootCheck === 'boolean') return [];
  // A boot agent is the program that runs the user data, such as cloud-init. Without one there is nothing to ask.
  if (!BOOT_AGENTS[context.config.platform]) return [settle(group, false, NO_BASELINE)];
  // A rollback whose reads of AWS keep failing does not wait for them.
  if (goesBackWithoutReads(context)) return giveUp(group, search);
  if (search.among === 'consoles') return readConsoles(context, group, search);
  return search.among === 'old-hosts' ? askOldHosts(context, group, search) : askNewHosts(context, group, search);
});

function settle(group: GroupContext, bootCheck: boolean, bootBaseline: BootBaseline): Effect {
  return setGroup(group, { bootCheck, bootBaseline, bootSearch: undefined });
}

function moveOn({ now }: Context, group: GroupContext, among: Search['among'], setback?: string): Effect[] {
  return [setGroup(group, { bootCheck: undefined, bootSearch: { among, since: now, setback } }), wakeIn(1)];
}

/** How long to keep trying SSM. Zero if preflight has already found that SSM cannot reach the hosts. */
function ssmWaitSecondsOf({ config, rollout }: Context, { name }: GroupContext): number {
  // `proofs` are the checks that preflight planned. These two need SSM.
  const { proofs = [] } = config.groups.find((group) => group.name === name) ?? {};
  if (!proofs.includes('cloud-init') && !proofs.includes('launch-agent')) return 0;
  // A rollout has a verdict once it has decided to go back.
  return SSM_WAIT_SECONDS[config.isRollback || verdictOf(rollout) ? 'back' : 'forward'];
}

function askOldHosts(context: Context, group: GroupContext, search: Search): Effect[] {
  const { bootCheck: asked } = group.progress;
  const old = oldHostsOf(group.hosts);
  if (Array.isArray(asked)) {
    const askedHosts = group.hosts.filter(({ id }) => asked.includes(id));
    return collectOldReports(context, group, search, askedHosts);
  }
  if (old.length === 0) return moveOn(context, group, 'new-hosts');

  const agents = old.map(({ id }) => entryOf(context.snapshot.online, id));
  const online = old.filter((_, n) => agents[n]?.known && agents[n].value).slice(0, HOSTS_ASKED);
  if (online.length > 0) return collectOldReports(context, group, search, online);
  const areAllOffline =
    agents.every(({ known }) => known) && ageOf(context, search.since) >= ssmWaitSecondsOf(context, group);
  if (!areAllOffline) return [setGroup(group, { bootSearch: search }), wakeIn(LOOK_AGAIN_SECONDS)];
  // A launch step that runs by SSM shows that the new hosts are meant to have an agent.
  const newHostsNeedSsm = context.config.steps.some((step) => step.when === 'launch' && 'run' in step);
  return moveOn(context, group, newHostsNeedSsm ? 'new-hosts' : 'consoles');
}

function collectOldReports(context: Context, group: GroupContext, search: Search, hosts: Host[]): Effect[] {
  const { requests, waiting, isDenied } = ask(context, group, hosts);
  const answers = requests.filter((request) => request.is === 'reported');
  const hasWaitedForOthers = answers.some(({ job }) => ageOf(context, job.askedAt ?? job.since) >= STRAGGLER_SECONDS);
  if (answers.length > 0 && (waiting.length === 0 || hasWaitedForOthers)) {
    const reports = answers.map(({ report }) => report);
    return [settle(group, true, baselineOf(context, group, reports))];
  }
  if (waiting.length === 0) return moveOn(context, group, isDenied ? 'consoles' : 'new-hosts', setbackOf(requests));
  const kept = [...answers, ...waiting].map(({ job }) => job);
  return [
    setGroup(group, { bootCheck: kept.map(({ host }) => host), bootSearch: search }),
    ...answers.map(({ job }): Effect => ({ type: 'job', job })),
    ...waiting.flatMap(({ effects }) => effects),
    wakeIn(LOOK_AGAIN_SECONDS),
  ];
}

/**
 * Asks launched hosts, when no old host could answer. Each command is stored as a "job", whose `ref` is set once SSM
 * has taken it. The boot check goes on with the same jobs.
 */
function askNewHosts(context: Context, group: GroupContext, search: Search): Effect[] {
  const hosts = launchedHostsOf(group.hosts).slice(0, HOSTS_ASKED);
  if (hosts.length === 0) return [];
  const { requests, waiting } = ask(context, group, hosts);
  // Where the command failed on old hosts, it has to work on a new one. Otherwise it is enough that SSM took it.
  const isSent = search.setback === undefined && waiting.some(({ job }) => job.ref !== undefined);
  if (isSent || requests.some(({ is }) => is === 'reported')) {
    // Windows before EC2Launch v2 keeps no status, and no old host has shown that this fleet has that agent.
    const problems = context.config.platform === 'windows' ? ['not-installed'] : [];
    const message = `No old instance of ${group.name} gave its report over SSM, so new ones were not compared with them for mounts.`;
    const warnings = search.setback ? [warn('boot-unchecked', message + quoteLines(search.setback, 2))] : [];
    return [settle(group, true, { problems, mounts: [] }), ...warnings];
  }
  if (waiting.length === 0) return moveOn(context, group, 'consoles', search.setback ?? setbackOf(requests));
  return [...waiting.flatMap(({ effects }) => effects), wakeIn(LOOK_AGAIN_SECONDS)];
}

interface Asked {
  requests: ReportRequest[];
  /** The requests that may yet be answered. */
  waiting: Extract<ReportRequest, { is: 'waiting' }>[];
  isDenied: boolean;
}

function ask(context: Context, group: GroupContext, hosts: Host[]): Asked {
  const observationOf = hostObserver(context, group);
  const requests = hosts.map((host) =>
    askForReport(host, context.config, observationOf(host), context.config.readyTimeout),
  );
  const unanswered = requests.filter((request) => request.is === 'waiting');
  const denied = unanswered.filter(
    ({ job }) =>
      job.setback?.denied && job.ref === undefined && ageOf(context, job.since) >= ssmWaitSecondsOf(context, group),
  );
  return { requests, waiting: unanswered.filter((request) => !denied.includes(request)), isDenied: denied.length > 0 };
}

function setbackOf(requests: ReportRequest[]): string | undefined {
  const [first] = requests.filter((request) => request.is !== 'reported');
  return first?.is === 'failed' ? (first.output ?? `The command ${first.how}.`) : first?.job.setback?.why;
}

function readConsoles(context: Context, group: GroupContext, search: Search): Effect[] {
  const { consoles } = context.snapshot;
  if (context.config.platform !== 'linux') return giveUp(group, search);
  const hosts = consoleSampleOf(group.hosts);
  const isUnread = !consoles.known && hosts.length > 0;
  if (isUnread)
    return ageOf(context, search.since) < SSM_WAIT_SECONDS.back ? [wakeIn(LOOK_AGAIN_SECONDS)] : giveUp(group, search);
  const shown = hosts.flatMap((host) => {
    const report = ifKnown(entryOf(consoles, host.id));
    return report ? { host, report } : [];
  });
  if (shown.length === 0) return giveUp(group, search);
  const reports = shown.filter(({ host }) => isInService(host) && host.side === 'old').map(({ report }) => report);
  const message = `SSM could not ask the instances of ${group.name} about their boot, so only their consoles were read, which say nothing of mounts.`;
  return [
    settle(group, false, { ...baselineOf(context, group, reports), readsConsole: true }),
    warn('boot-unchecked', message + quoteLines(search.setback, 2)),
  ];
}

function giveUp(group: GroupContext, { setback }: Search): Effect[] {
  const message = `Neither SSM nor the console output showed how the instances of ${group.name} booted, so failed user data on a new one may go unnoticed.`;
  return [settle(group, false, NO_BASELINE), warn('boot-unchecked', message + quoteLines(setback, 2))];
}

/** A problem counts if every old host has it, and a mount if most do: one host may have been changed by hand. */
function baselineOf({ config }: Context, { name }: GroupContext, reports: HostReport[]): BootBaseline {
  const expectations = expectationsOfHost({ group: name, side: 'old' }, config);
  const problems = reports.map((report) => [
    ...bootProblemsOf(report, bootAgentOf(config), expectations).map(({ id }) => id),
    ...(report.hasAgentFailed ? [AGENT_FAILED] : []),
  ]);
  const foundIn = (lists: string[][], least: number): string[] =>
    [...new Set(lists.flat())].filter((item) => lists.filter((list) => list.includes(item)).length >= least);
  return {
    problems: foundIn(problems, reports.length),
    mounts: foundIn(reports.map(lastingMountsOf), Math.floor(reports.length / 2) + 1),
  };
}
