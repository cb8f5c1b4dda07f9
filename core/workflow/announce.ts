// Hands notices to the notify function, which sends them to EventBridge, SNS and Slack.
import { invokeLater } from '../aws/functions.ts';
import { messageOf } from '../model/errors.ts';
import type { Notice } from '../model/notice.ts';
import type { RefreshService, ServiceConnection } from './service.ts';

/** Queues a notice for the notify function, so that the caller never waits for Slack or SNS. Throws if it cannot. */
export function announce({ aws, address }: ServiceConnection, notice: Notice): Promise<void> {
  return invokeLater(aws, address.notifyFunction, notice);
}

/** Queues a notice, and only logs a failure. Progress goes only to Slack, so it is dropped if Slack is not set up. */
export async function announceBestEffort(service: RefreshService, notice: Notice): Promise<void> {
  if (notice.type === 'progress' && !service.deployment.slack) return;
  await announce(service, notice).catch((error) =>
    service.log('WARN', `A ${notice.type} notice was lost: ${messageOf(error)}`),
  );
}
