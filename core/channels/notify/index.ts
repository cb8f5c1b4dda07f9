// Delivers notices to people and other systems. A notice is a refresh's progress, its stall, its request for approval,
// its final record, or an alert.
import { publishToTopic, putEvent } from '../../aws/notifications.ts';
import { messageOf } from '../../model/errors.ts';
import type { Notice } from '../../model/notice.ts';
import { describePlace } from '../../triggers/commands/outcome.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { alertId } from './alert.ts';
import { announcementOf } from './announcement.ts';
import { withSentNotes } from './sent-notes.ts';
import { alertInSlack, showInSlack } from './slack.ts';

/**
 * Sends a notice to EventBridge, SNS and Slack independently. If one fails, this throws and Lambda delivers the notice
 * again; the channels that already have it are skipped. A crash between sending a message and recording that it was
 * sent repeats the message, which is better than losing it.
 */
export async function notify(service: RefreshService, notice: Notice): Promise<void> {
  const { aws, table, deployment } = service;
  const runId = subjectOf(notice);
  // The announcement is the notice's form for EventBridge and SNS. Some notices, such as progress, have none.
  const announcement = await announcementOf(service, notice);
  const deliveries: Promise<void>[] = [];

  if (announcement) {
    const { key, detailType, fleet, outcome, detail, summary } = announcement;
    const once = (channel: string, send: () => Promise<void>): Promise<void> =>
      withSentNotes<Record<string, boolean>>(table, runId, channel, async (sent) => {
        if (!sent[key]) await send();
        sent[key] = true;
      });
    deliveries.push(once('eventbridge', () => putEvent(aws, detailType, detail)));

    const topic = announcement.forTopic ? deployment.notify?.topic : undefined;
    // Email subscribers get the JSON too. A separate text for email needs MessageStructure, and SNS then drops the
    // attributes that subscriptions filter on: https://docs.aws.amazon.com/sns/latest/dg/sns-message-attributes.html
    const message = {
      id: `${runId}-${key}`,
      subject: `fleet-refresh: ${fleet || 'input'} ${outcome} in ${describePlace(aws)}`,
      body: { summary, ...detail },
      // SNS refuses a message with an empty attribute.
      attributes: { outcome, ...(fleet && { fleet }) },
    };
    if (topic) deliveries.push(once('sns', () => publishToTopic(aws, topic, message)));
  }
  const { slack } = deployment;
  if (slack && notice.type === 'alert') deliveries.push(alertInSlack(service, slack, notice));
  else if (slack && !isDryRunFromOutsideSlack(notice)) deliveries.push(showInSlack(service, slack, runId, notice));

  const failures = (await Promise.allSettled(deliveries)).flatMap((end) =>
    end.status === 'rejected' ? end.reason : [],
  );
  if (failures.length === 0) return;
  const message = `A notice of ${runId} was not delivered. ${failures.map(messageOf).join(' ')}`;
  // A failed progress notice is not retried: the next one replaces it, and retries would worsen a rate limit.
  if (notice.type === 'progress') service.log('WARN', message);
  else throw new AggregateError(failures, message);
}

/** A dry run is announced to nobody. Whoever asked for one in Slack still gets the answer there. */
function isDryRunFromOutsideSlack(notice: Notice): boolean {
  return notice.type === 'record' && notice.record.dryRun === true && notice.record.trigger !== 'chat';
}

/** The ID of the refresh or alert, under which DynamoDB records what each channel has been sent. */
function subjectOf(notice: Notice): string {
  if (notice.type === 'alert') return alertId(notice);
  return notice.type === 'record' ? notice.record.id : notice.runId;
}
