import type { MessageAttributeValue, PublishInput, PublishResponse } from '@aws-sdk/client-sns';
import type { Context } from '../context.ts';
import { type Place, partitionOf } from '../place.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';

const MAX_MESSAGE_BYTES = 262_144;
const SUBJECT = /^\P{Cc}{1,99}$/u;
const ATTRIBUTE_NAME = /^(?!aws\.|amazon\.|\.|.*\.\.|.*\.$)[\w.-]{1,256}$/i;
const ATTRIBUTE_TYPE = /^(String|Number|Binary)(\.|$)/;
// SNS drops a message with more attributes on its way to an SQS queue that takes raw messages.
const MOST_ATTRIBUTES = 10;
const DEDUPLICATION_MS = 5 * 60_000;

/** A world lists no topics, so every topic in the region exists. */
export function createSns(context: Context): AwsService {
  let published = 0;
  const delivered = new Map<string, number>();

  /** A FIFO topic accepts a repeat, and does not deliver it. */
  function isRepeat({ TopicArn = '', Message, MessageDeduplicationId = Message }: PublishInput): boolean {
    if (!TopicArn.endsWith('.fifo')) return false;
    const key = `${TopicArn} ${MessageDeduplicationId}`;
    if (Date.now() - (delivered.get(key) ?? -Infinity) < DEDUPLICATION_MS) return true;
    delivered.set(key, Date.now());
    return false;
  }

  const Publish: Operation<PublishInput, PublishResponse> = {
    fields: ['TopicArn', 'Message', 'Subject', 'MessageAttributes', 'MessageGroupId', 'MessageDeduplicationId'],
    writes: true,
    rate: { burst: 30_000, perSecond: 30_000 },
    needs: ({ TopicArn = '' }) => [{ action: 'sns:Publish', resource: TopicArn }],
    run(input) {
      const problem = problemOf(context, input);
      if (problem) throw new AwsError('InvalidParameter', `Invalid parameter: ${problem}`);
      const { TopicArn: topic, Subject: subject, Message = '', MessageAttributes = {} } = input;
      const attributes = Object.fromEntries(
        Object.entries(MessageAttributes).map(([name, value]) => [name, value.StringValue]),
      );
      if (!isRepeat(input)) {
        context.record({ type: 'message', channel: 'sns', body: bodyOf(Message), topic, subject, attributes });
      }
      return { MessageId: `00000000-0000-4000-8000-${String(++published).padStart(12, '0')}` };
    },
  };

  return { Publish };
}

function problemOf(
  place: Place,
  { TopicArn = '', Subject, Message = '', MessageAttributes = {}, MessageGroupId }: PublishInput,
): string | undefined {
  const attributes = Object.entries(MessageAttributes);
  if (!TopicArn.startsWith(`arn:${partitionOf(place)}:sns:${place.region}:`)) return 'TopicArn';
  if (TopicArn.endsWith('.fifo') && !MessageGroupId) return 'The MessageGroupId parameter is required for FIFO topics';
  if (Subject !== undefined && !SUBJECT.test(Subject)) return 'Subject';
  if (Message === '') return 'Empty message';
  if (attributes.length > MOST_ATTRIBUTES) return `More than ${MOST_ATTRIBUTES} message attributes`;
  const [badName] = attributes.find(([name, value]) => !isAttribute(name, value)) ?? [];
  if (badName !== undefined) return `The message attribute '${badName}' needs a valid name, type and value`;
  const parts = attributes.flatMap(([name, value]) => [name, ...Object.values(value)]);
  const bytes = [Message, ...parts].reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  return bytes > MAX_MESSAGE_BYTES ? 'Message too long' : undefined;
}

function isAttribute(name: string, { DataType = '', StringValue, BinaryValue }: MessageAttributeValue): boolean {
  const value = DataType.startsWith('Binary') ? BinaryValue : StringValue;
  return ATTRIBUTE_NAME.test(name) && ATTRIBUTE_TYPE.test(DataType) && Boolean(value?.length);
}

/** The timeline shows a JSON message as its value, like the other channels' messages. */
function bodyOf(message: string): unknown {
  try {
    return JSON.parse(message);
  } catch {
    return message;
  }
}
