// Joins the reports of several simulated accounts into the one document that `simulate --json` prints.
import type { Report } from '../../simulator/runner/index.ts';
import type { Usage } from '../../simulator/runner/report.ts';

type Joined = Omit<Report, 'world'> & { world: Report['world'] | { accounts: Report['world'][] } };

export function joinReports(reports: readonly Report[]): Joined {
  const [first, second] = reports;
  if (first && !second)
    return { refreshes: first.refreshes, timeline: first.timeline, world: first.world, usage: first.usage };
  return {
    refreshes: reports.flatMap(({ refreshes }) => refreshes).sort((a, b) => a.startedAt.localeCompare(b.startedAt)),
    timeline: reports
      .flatMap(({ timeline, world: { account, region } }) => timeline.map((row) => ({ ...row, account, region })))
      .sort((a, b) => a.at - b.at),
    world: { accounts: reports.map(({ world }) => world) },
    usage: reports.map(({ usage }) => usage).reduce(addUsage),
  };
}

function addUsage(a: Usage, b: Usage): Usage {
  const calls = Object.entries(b.apiCalls).map(([name, count]) => [name, count + (a.apiCalls[name] ?? 0)]);
  return {
    apiCalls: { ...a.apiCalls, ...Object.fromEntries(calls) },
    stateTransitions: a.stateTransitions + b.stateTransitions,
    lambdaInvocations: a.lambdaInvocations + b.lambdaInvocations,
    lambdaSeconds: a.lambdaSeconds + b.lambdaSeconds,
    maxHistoryEvents: Math.max(a.maxHistoryEvents, b.maxHistoryEvents),
    maxPayloadBytes: Math.max(a.maxPayloadBytes, b.maxPayloadBytes),
    deniedCalls: a.deniedCalls + b.deniedCalls,
  };
}
