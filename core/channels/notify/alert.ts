// Formats alerts: problems that are always sent to every channel, whatever `notify.outcomes` says.
import { createHash } from 'node:crypto';
import type { Alert } from '../../model/notice.ts';
import { describePlace } from '../../triggers/commands/outcome.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { escapeText, type Message, quotation, section } from '../chat/markup.ts';
import type { Announcement } from './types.ts';

/**
 * The ID under which an alert's delivery is recorded. `key` names the occurrence, such as a host's ID. The same fleet,
 * code and key give the same ID, so a repeated alert is sent only once.
 */
export function alertId({ fleet, code, key }: Alert): string {
  const digest = createHash('sha256').update(`${fleet}\n${code}\n${key}`).digest('hex');
  return `alert-${digest.slice(0, 32)}`;
}

/** The alert as an EventBridge event. `forTopic` sends it to the SNS topic too. */
export function alertAnnouncement(
  { address }: RefreshService,
  { fleet, code, message, runId, imageId }: Alert,
): Announcement {
  const { account, region } = address;
  return {
    key: 'alert',
    detailType: 'Fleet Alert',
    fleet,
    outcome: code,
    detail: { message, code, account, region, fleet, id: runId, imageId },
    summary: [...message.split('\n'), `In ${describePlace(address)}.`],
    forTopic: true,
  };
}

/** The alert's text may quote a host's log or a person, so it is shown literally and never as Slack markup. */
export function alertMessage({ address }: RefreshService, { fleet, code, message }: Alert): Message {
  const text = escapeText(`Fleet ${fleet} needs attention (${code})`);
  return { text, blocks: [section(`:rotating_light: *${text}* in ${describePlace(address)}`), quotation(message)] };
}
