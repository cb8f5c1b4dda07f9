// Turns a notice, which is a message about a refresh or an alert, into what EventBridge and SNS receive. A `Run` is the
// stored state of one refresh, and gets its `record`, the final result, when the refresh ends.
import { abridgedList } from '../../config/wording.ts';
import type { Notice } from '../../model/notice.ts';
import type { RefreshRecord } from '../../model/record.ts';
import { viewOf } from '../../rollout/view.ts';
import { describeFacts, describePlace, explain, whatHappened } from '../../triggers/commands/outcome.ts';
import { type Run, readRun } from '../../workflow/documents/runs.ts';
import type { RefreshService, ServiceAddress } from '../../workflow/service.ts';
import { alertAnnouncement } from './alert.ts';
import type { Announcement } from './types.ts';
import { isUnrequestedCancel } from './unrequested-cancel.ts';

/**
 * Returns undefined if there is nothing to send: for progress, for a dry run, and for a notice that is out of date. An
 * announcement is sent once for each refresh and `key`, and goes to SNS as well only if `forTopic` is true.
 */
export async function announcementOf(service: RefreshService, notice: Notice): Promise<Announcement | undefined> {
  if (notice.type === 'progress') return undefined;
  if (notice.type === 'alert') return alertAnnouncement(service, notice);
  if (notice.type === 'record') return notice.record.dryRun ? undefined : ending(service, notice.record);
  const run = (await readRun(service.table, notice.runId))?.body;
  if (!run || run.record) return undefined;
  return notice.type === 'stalled' ? stall(service, run, notice.since) : approvalRequest(service, run);
}

async function ending({ address, deployment, table }: RefreshService, record: RefreshRecord): Promise<Announcement> {
  const { fleet, outcome } = record;
  const commandLine = (words: string): string => `fleet-refresh ${words} --region ${address.region}`;
  const paragraphs = [whatHappened(record), ...explain(record, commandLine), ...describeFacts(record)];
  return {
    key: 'record',
    detailType: 'Refresh Ended',
    fleet,
    outcome,
    detail: record,
    summary: paragraphs.flatMap((text) => text.split('\n')),
    forTopic: deployment.notify?.outcomes.includes(outcome) || (await isUnrequestedCancel(table, record)),
  };
}

function stall({ address }: RefreshService, run: Run, since: number): Announcement {
  const { phase, replaced, total, waitingFor } = viewOf(run);
  const fleet = run.fleet.name;
  const time = new Date(since).toISOString();
  const message = `The refresh of ${fleet} has made no progress since ${time}.`;
  return {
    key: `stalled-${since}`,
    detailType: 'Refresh Stalled',
    fleet,
    outcome: 'stalled',
    detail: { message, ...identify(address, run), since: time, phase, replaced, total, waitingFor },
    summary: [
      message,
      `It has replaced ${replaced} of ${total} instances${waitingFor ? `, and waits for ${waitingFor}` : ''}.`,
      `To follow it, in ${describePlace(address)}: fleet-refresh watch ${fleet} --region ${address.region}`,
    ],
    forTopic: true,
  };
}

function approvalRequest({ address, deployment }: RefreshService, run: Run): Announcement | undefined {
  if (run.stage !== 'awaiting-approval') return undefined;
  const { plan } = run;
  const fleet = run.fleet.name;
  const keepsImage = plan?.imageId === plan?.previousImageId;
  const fields = keepsImage ? abridgedList(plan?.changes ?? []) : '';
  const request = `Fleet ${fleet} awaits approval of ${fields ? `its new ${fields}, on ` : ''}${plan?.imageId}.`;
  const approve = `fleet-refresh approve ${fleet} --image ${plan?.imageId} --region ${address.region}`;
  return {
    key: 'approval',
    detailType: 'Approval Requested',
    fleet,
    outcome: 'awaiting-approval',
    detail: {
      message: `${request} Run: ${approve}`,
      ...identify(address, run),
      changes: plan?.changes,
      userDataChanges: plan?.userDataChanges,
      warnings: plan?.warnings,
      expiresAt: run.approvalDeadline && new Date(run.approvalDeadline).toISOString(),
    },
    summary: [request, `To approve it, in ${describePlace(address)}: ${approve}`],
    // The SNS topic may page someone, so it gets approval requests only if Slack is not set up.
    forTopic: !deployment.slack,
  };
}

function identify({ account, region }: ServiceAddress, { id, fleet, plan, execution }: Run): object {
  const { imageId, previousImageId } = plan ?? {};
  return { id, account, region, fleet: fleet.name, imageId, previousImageId, execution };
}
