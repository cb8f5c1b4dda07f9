import type { RefreshRecord } from '../../core/model/record.ts';
import type { Item } from '../../core/store/item.ts';
import { recordsAmong } from '../../core/workflow/documents/history.ts';
import { type Run, runsAmong } from '../../core/workflow/documents/runs.ts';
import type { Account } from '../aws/account.ts';
import type { TimelineRow } from '../aws/context.ts';
import type { FaultOutcome } from '../aws/faults.ts';
import type { Cloud, LogLine } from './cloud.ts';
import type { Ending, Meter } from './states/execution.ts';
import { statusOf } from './states/executions.ts';

export interface Usage {
  apiCalls: Record<string, number>;
  stateTransitions: number;
  lambdaInvocations: number;
  lambdaSeconds: number;
  maxHistoryEvents: number;
  maxPayloadBytes: number;
  deniedCalls: number;
}

/** What `simulate --json` prints. */
export interface Report {
  refreshes: RefreshRecord[];
  timeline: TimelineRow[];
  world: ReturnType<Account['snapshot']>;
  usage: Usage;
}

export interface ExecutionSummary extends Omit<Ending, 'status'>, Meter {
  machineArn: string;
  name: string;
  input: string;
  status: ReturnType<typeof statusOf>;
}

/** What a simulation knows beyond its report. */
export interface Extras {
  /** The simulated second at which it ended. */
  seconds: number;
  runs: Run[];
  /** The items of the service's DynamoDB table, as they are stored. */
  items: Item[];
  executions: ExecutionSummary[];
  /** Every different JSON text that passed between states. */
  payloads: string[];
  logs: LogLine[];
  /** IAM's reason for each different denied call. */
  denials: string[];
  /** The world's calls that AWS turned down. */
  rejections: string[];
  /** Whether each of the world's faults had an effect, and on which instances. */
  faults: FaultOutcome[];
  /** The highest `dieAfterWrite` that has an effect. */
  writes: number;
}

export interface Simulated extends Report {
  extras: Extras;
}

export function resultOf(cloud: Cloud, table: string | undefined, rejections: string[]): Simulated {
  const items = table === undefined ? [] : (cloud.account.platform.tables.items(table) as Item[]);
  const executions = cloud.executions.all().map((execution): ExecutionSummary => {
    const { machine, name, input, ending, meter } = execution;
    return { machineArn: machine.arn, name, input, ...ending, ...meter, status: statusOf(execution) };
  });
  const most = (measure: keyof Meter): number => executions.reduce((max, each) => Math.max(max, each[measure]), 0);
  const { apiCalls, deniedCalls, denials, writes } = cloud.gateway.usage;
  return {
    refreshes: recordsAmong(items),
    timeline: cloud.timeline,
    world: cloud.account.snapshot(),
    usage: {
      apiCalls,
      stateTransitions: executions.reduce((sum, each) => sum + each.transitions, 0),
      lambdaInvocations: cloud.lambda.usage.invocations,
      lambdaSeconds: cloud.lambda.usage.milliseconds / 1000,
      maxHistoryEvents: most('historyEvents'),
      maxPayloadBytes: most('maxPayloadBytes'),
      deniedCalls,
    },
    extras: {
      seconds: cloud.clock.elapsed(),
      runs: runsAmong(items),
      items,
      executions,
      payloads: [...cloud.payloads],
      logs: cloud.logs,
      denials,
      rejections,
      faults: cloud.faults.outcomes(),
      writes,
    },
  };
}
