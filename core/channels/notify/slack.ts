// Posts and edits the Slack message of a refresh, and posts alerts. A notice says that something has happened to a
// refresh. A `Run` is the refresh's stored state, and its `record` is the final result.
import { createHash } from 'node:crypto';
import { executionArn } from '../../aws/executions.ts';
import type { Deployment } from '../../model/fleet.ts';
import type { Alert, Notice } from '../../model/notice.ts';
import { describePlace } from '../../triggers/commands/outcome.ts';
import { type Run, readRun } from '../../workflow/documents/runs.ts';
import type { RefreshService, ServiceAddress } from '../../workflow/service.ts';
import type { Message } from '../chat/markup.ts';
import { failureMessage, progressMessage, recordMessage, stallMessage } from '../chat/refresh-message.ts';
import { callSlack, type Posted, SlackError } from '../chat/slack-api.ts';
import { readSlackSecret } from '../chat/slack-secret.ts';
import { alertId, alertMessage } from './alert.ts';
import { withSentNotes } from './sent-notes.ts';
import { isUnrequestedCancel } from './unrequested-cancel.ts';

type Slack = NonNullable<Deployment['slack']>;

/**
 * What is kept in DynamoDB about a refresh's Slack message between two notices. `withSentNotes` loads it under a lock,
 * and saves whatever its callback changes.
 */
interface Notes {
  posted: Posted;
  /** A hash of the message's content. The message is edited only when this changes. */
  digest: string;
  /** True once the message shows the final record. A late progress notice must not overwrite that. */
  ended: boolean;
  /** The keys of the replies that have been posted in the message's thread. */
  alerts: string[];
}

const CONSOLES: Record<string, string> = {
  'aws-cn': 'console.amazonaws.cn',
  'aws-us-gov': 'console.amazonaws-us-gov.com',
};
const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

/** Brings the run's message up to date. It shows the run as it is now, so the order of notices does not matter. */
export function showInSlack(service: RefreshService, slack: Slack, runId: string, notice: Notice): Promise<void> {
  return withSentNotes<Notes>(service.table, runId, 'slack', async (notes) => {
    const run = (await readRun(service.table, runId))?.body;
    // An automatic run can end without a record notice, for example when it is paused after its approval. If it already
    // has a message, that message must still show the end.
    const record = notice.type === 'record' ? notice.record : notes.posted && run?.record;
    const { address } = service;
    const context = { operators: slack.operators, link: consoleLink(address, runId), place: describePlace(address) };
    const live = !notes.ended && isShown(run) ? run : undefined;
    const message = record ? recordMessage(record, run?.plan, context) : live && progressMessage(live, context);
    if (!message) return;

    const token = await readSlackSecret(service.aws, slack.secret, 'botToken');
    const post = (content: Message, placement = {}): Promise<Posted> =>
      callSlack(service.aws, token, 'chat.postMessage', {
        channel: slack.channel,
        ...content,
        ...NO_PREVIEWS,
        ...placement,
      });
    // Slack notifies nobody of an edit, so anything that needs attention is also posted as a broadcast reply.
    const alert = async (key: string, content: Message): Promise<void> => {
      if (notes.alerts?.includes(key)) return;
      await post(content, { channel: notes.posted?.channel, thread_ts: notes.posted?.ts, reply_broadcast: true });
      notes.alerts = [...(notes.alerts ?? []), key];
    };

    const digest = createHash('sha256').update(JSON.stringify(message)).digest('hex');
    if (digest !== notes.digest) {
      const edited = notes.posted && (await edit(service, token, notes.posted, message));
      notes.posted = edited ?? (await post(message));
      notes.digest = digest;
      notes.ended = record !== undefined;
    }
    if (live && notice.type === 'stalled') await alert(`stalled-${notice.since}`, stallMessage(live, notice.since));
    if (record?.outcome === 'failed') await alert('failed', failureMessage(record));
    if (record && (await isUnrequestedCancel(service.table, record))) await alert('cancelled', failureMessage(record));
  });
}

/** An alert is a message of its own, since an edit of a refresh's message would notify nobody. */
export function alertInSlack(service: RefreshService, slack: Slack, alert: Alert): Promise<void> {
  return withSentNotes<Pick<Notes, 'posted'>>(service.table, alertId(alert), 'slack', async (notes) => {
    if (notes.posted) return;
    const token = await readSlackSecret(service.aws, slack.secret, 'botToken');
    const message = { channel: slack.channel, ...alertMessage(service, alert), ...NO_PREVIEWS };
    notes.posted = await callSlack(service.aws, token, 'chat.postMessage', message);
  });
}

/** A run gets no message while it is planning, because an automatic run may yet find that it has nothing to do. */
function isShown(run: Run | undefined): boolean {
  return run !== undefined && run.stage !== 'planning' && run.stage !== 'ended';
}

/** Edits the message. Returns undefined if someone has deleted it. */
async function edit(
  { aws }: RefreshService,
  token: string,
  posted: Posted,
  message: Message,
): Promise<Posted | undefined> {
  try {
    await callSlack(aws, token, 'chat.update', { ...posted, ...message });
    return posted;
  } catch (error) {
    if (error instanceof SlackError && error.code === 'message_not_found') return undefined;
    throw error;
  }
}

function consoleLink({ partition, region, refreshMachine }: ServiceAddress, runId: string): string {
  const host = CONSOLES[partition] ?? 'console.aws.amazon.com';
  return `https://${host}/states/home?region=${region}#/v2/executions/details/${executionArn(refreshMachine, runId)}`;
}
