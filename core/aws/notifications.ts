// Sends events to EventBridge and messages to SNS.
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import type { Aws } from './connection.ts';

export async function putEvent(aws: Aws, DetailType: string, detail: unknown): Promise<void> {
  const Entries = [{ Source: 'fleet-refresh', DetailType, Detail: JSON.stringify(detail) }];
  const reply = await aws.client(EventBridgeClient).send(new PutEventsCommand({ Entries }));
  // A rejected entry arrives with status 200.
  if (reply.FailedEntryCount) {
    const [entry] = reply.Entries ?? [];
    throw new Error(`EventBridge did not take the event: ${entry?.ErrorCode}: ${entry?.ErrorMessage}`);
  }
}

export interface TopicMessage {
  /** The same for every attempt at one message. At most 128 characters. */
  id: string;
  subject: string;
  body: unknown;
  attributes: Record<string, string>;
}

// SNS takes a subject of one line and fewer than 100 characters.
const MAX_SUBJECT_CHARACTERS = 99;

export async function publishToTopic(aws: Aws, TopicArn: string, message: TopicMessage): Promise<void> {
  const command = new PublishCommand({
    TopicArn,
    Subject: message.subject.replace(/[^ -~]/g, '?').slice(0, MAX_SUBJECT_CHARACTERS),
    Message: JSON.stringify(message.body, undefined, 2),
    MessageAttributes: Object.fromEntries(
      Object.entries(message.attributes).map(([name, StringValue]) => [name, { DataType: 'String', StringValue }]),
    ),
    ...(TopicArn.endsWith('.fifo') && { MessageGroupId: 'fleet-refresh', MessageDeduplicationId: message.id }),
  });
  await aws.client(SNSClient).send(command);
}
