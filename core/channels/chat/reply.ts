// Answers a slash command or a button press with the command's result.
import { describeFleet, describeImage } from '../../triggers/commands/describe.ts';
import type { CommandResult, StatusReport } from '../../triggers/commands/types.ts';
import type { ServiceConnection } from '../../workflow/service.ts';
import { escapeText, type Message, section } from './markup.ts';
import { postResponse } from './slack-api.ts';

// Slack allows 50 blocks in a message, and each fleet takes one.
const MAX_FLEETS_SHOWN = 40;

/**
 * A `done` result, of a command that was carried out, is shown to the whole channel. Any other result is shown only to
 * the person who asked.
 */
export async function replyInSlack(
  service: ServiceConnection,
  responseUrl: string,
  result: CommandResult,
): Promise<void> {
  const text = escapeText(result.message);
  const message = result.result === 'status' ? statusMessage(result) : { text, blocks: [section(text)] };
  await postResponse(service, responseUrl, message, result.result === 'done' ? 'in_channel' : 'ephemeral');
}

function statusMessage(report: StatusReport): Message {
  const { message, fleets, instances } = report;
  const text = escapeText(message);
  if (instances) {
    return { text, blocks: [section(text), section(escapeText(describeImage(report).join('\n')))] };
  }
  // Fleets whose AMI is older than their `image.maxAge` come first, and then those with a refresh under way (`run`).
  const urgentFirst = fleets.toSorted(
    (a, b) => Number(b.overdue) - Number(a.overdue) || Number(!a.run) - Number(!b.run),
  );
  const blocks = urgentFirst
    .slice(0, MAX_FLEETS_SHOWN)
    .map((status) => section(escapeText([`*${status.fleet}*`, ...describeFleet(status)].join('\n'))));
  if (fleets.length > MAX_FLEETS_SHOWN)
    blocks.push(section(`And ${fleets.length - MAX_FLEETS_SHOWN} more. Ask for one by name.`));
  return { text, blocks: [section(text), ...blocks] };
}
