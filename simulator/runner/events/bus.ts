import type { PutEventsCommandInput, PutEventsCommandOutput } from '@aws-sdk/client-eventbridge';
import type { BusEvent, Context } from '../../aws/context.ts';
import { arnOf, type Place } from '../../aws/place.ts';
import { AwsError, type AwsService, NotModelled, type Operation } from '../../aws/service.ts';
import type { Lambda } from '../lambda/lambda.ts';
import type { StackRule } from '../stack/types.ts';
import { matches } from './pattern.ts';

const MAX_ENTRIES = 10;
const MAX_REQUEST_BYTES = 256 * 1024;

export interface BusSupplies {
  place: Place;
  lambda: Pick<Lambda, 'admits' | 'invokeLater'>;
  record: Context['record'];
  newId(): string;
}

/** EventBridge's default bus. */
export interface Bus {
  service: AwsService;
  /** A schedule counts from the moment of its deployment. */
  deploy(rules: StackRule[]): void;
  emit(event: BusEvent): void;
}

export function createBus({ place, lambda, record, newId }: BusSupplies): Bus {
  let deployed: StackRule[] = [];

  function envelope(event: BusEvent): object {
    const time = new Date().toISOString().replace(/\.\d+Z$/, 'Z');
    return { version: '0', id: newId(), ...place, time, ...event };
  }

  function deliver(rule: StackRule, event: object): void {
    for (const { arn, input } of rule.targets) {
      if (lambda.admits(arn, 'events.amazonaws.com', rule.arn)) lambda.invokeLater(arn, input ?? JSON.stringify(event));
    }
  }

  function schedule(rule: StackRule, seconds: number): void {
    setTimeout(() => {
      if (!deployed.includes(rule)) return;
      deliver(
        rule,
        envelope({ source: 'aws.events', 'detail-type': 'Scheduled Event', resources: [rule.arn], detail: {} }),
      );
      schedule(rule, seconds);
    }, seconds * 1000);
  }

  function emit(event: BusEvent): void {
    const whole = envelope(event);
    for (const rule of deployed) if (rule.pattern && matches(rule.pattern, whole)) deliver(rule, whole);
  }

  const PutEvents: Operation<PutEventsCommandInput, PutEventsCommandOutput> = {
    fields: ['Entries'],
    writes: true,
    needs: ({ Entries = [] }) =>
      Entries.map(({ Source = '', DetailType = '' }) => ({
        action: 'events:PutEvents',
        resource: arnOf(place, 'events', 'event-bus/default'),
        context: { 'events:source': Source, 'events:detail-type': DetailType },
      })),
    run({ Entries = [] }) {
      if (
        Entries.length < 1 ||
        Entries.length > MAX_ENTRIES ||
        Buffer.byteLength(JSON.stringify(Entries)) > MAX_REQUEST_BYTES
      ) {
        throw new AwsError(
          'ValidationException',
          `Send 1 to ${MAX_ENTRIES} entries of ${MAX_REQUEST_BYTES} bytes in all.`,
        );
      }
      const results = Entries.map(({ Source, DetailType, Detail, Resources = [], EventBusName = 'default' }) => {
        if (EventBusName !== 'default') throw new NotModelled('The simulator has only the default event bus.');
        const detail = parseDetail(Detail);
        if (!Source || !DetailType || !detail) {
          return { ErrorCode: 'InvalidArgument', ErrorMessage: 'Source, DetailType and a JSON Detail are required.' };
        }
        emit({ source: Source, 'detail-type': DetailType, resources: Resources, detail });
        record({ type: 'message', channel: 'eventbridge', body: detail });
        return { EventId: newId() };
      });
      return { Entries: results, FailedEntryCount: results.filter((result) => result.ErrorCode).length };
    },
  };

  return {
    service: { PutEvents },
    emit,
    deploy(rules) {
      deployed = rules.map((rule) => ({ ...rule }));
      for (const rule of deployed) if (rule.everySeconds) schedule(rule, rule.everySeconds);
    },
  };
}

function parseDetail(text = ''): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
