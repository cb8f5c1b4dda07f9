import type { Button, KnownBlock } from '@slack/types';
import { invokeNow } from '../../core/aws/functions.ts';
import type { Command, CommandInput, CommandResult } from '../../core/triggers/commands/types.ts';
import type { TimelineRow } from '../../simulator/aws/context.ts';
import type { Operator } from '../../simulator/runner/index.ts';
import { OPERATOR, Scenario } from '../support/scenario.ts';

export interface SlackCall {
  method: string;
  ts?: string;
  thread_ts?: string;
  text: string;
  blocks?: KnownBlock[];
}

/** Small fleets, a short trial and no bake: these tests are about when a refresh starts and who is told of it. */
export function small(hosts = 1): Scenario {
  const scenario = new Scenario().hosts(hosts);
  scenario.config.defaults = { rollout: { trial: { duration: '10s' }, bakeTime: '0s' } };
  delete scenario.world.pageSize;
  return scenario;
}

export function addSmallFleet(scenario: Scenario, name: string): Scenario['fleet'] {
  const { fleet, group, service } = scenario.addFleet(name);
  group.DesiredCapacity = service.desiredCount = 1;
  return fleet;
}

export function slackCalls(timeline: readonly TimelineRow[], method = /./): SlackCall[] {
  return timeline
    .flatMap((row) => (row.type === 'message' && row.channel === 'slack' ? [row.body as SlackCall] : []))
    .filter((call) => method.test(call.method));
}

export function buttonsOf({ blocks = [] }: SlackCall): Button[] {
  return blocks.flatMap((block) => (block.type === 'actions' ? (block.elements as Button[]) : []));
}

/** Someone presses the first button with this label that Slack was ever shown. */
export function press(at: number, label: string, user = OPERATOR): { at: number; act(operator: Operator): unknown } {
  return {
    at,
    act({ cloud }) {
      const button = slackCalls(cloud.timeline)
        .flatMap(buttonsOf)
        .find(({ text }) => text.text === label);
      if (!button) throw new Error(`No message has had a ${label} button by second ${at}.`);
      const response_url = 'https://hooks.slack.com/actions/T0SHOP/1/test';
      const payload = JSON.stringify({ type: 'block_actions', user: { id: user }, actions: [button], response_url });
      return cloud.api.post(new Scenario().slackForm(at, { payload }).world.events.at(-1));
    },
  };
}

/** What the command line does. */
export function ask({ aws, address }: Operator, order: CommandInput): Promise<CommandResult> {
  const command: Command = { order, by: 'ann', trigger: 'manual', requestId: crypto.randomUUID() };
  return invokeNow(aws, address.commandFunction, command);
}
