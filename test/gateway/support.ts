import { afterEach, beforeEach, vi } from 'vitest';
import type { BusEvent, Context, TimelineEntry } from '../../simulator/aws/context.ts';
import { Faults } from '../../simulator/aws/faults.ts';
import { createGateway, type Principal } from '../../simulator/aws/gateway/index.ts';
import { DEFAULT_PLACE } from '../../simulator/aws/place.ts';
import { createPlatform } from '../../simulator/aws/platform/index.ts';
import type { AwsServices, Operation } from '../../simulator/aws/service.ts';
import { parseWorld, type WorldFile } from '../../simulator/aws/world/index.ts';

export const START = Date.parse('2026-01-05T10:00:00Z');
export const ROLE: Principal = { arn: 'arn:aws:iam::111122223333:role/rollout', service: true };

export function useVirtualTime(): void {
  beforeEach(() => void vi.useFakeTimers({ now: START, toFake: ['setTimeout', 'clearTimeout', 'Date'] }));
  afterEach(() => void vi.useRealTimers());
}

/** Runs virtual time until nothing is left to happen. */
export async function settled<T>(work: Promise<T>): Promise<T> {
  await Promise.allSettled([work, vi.runAllTimersAsync()]);
  return work;
}

export function operation(fields: string[], run: Operation['run'], more: Partial<Operation> = {}): Operation {
  return { fields, writes: false, run, ...more };
}

export function allowing(Action: string, Resource = '*'): Principal {
  return { ...ROLE, policies: [{ Statement: [{ Effect: 'Allow', Action, Resource }] }] };
}

export function gatewayTo(
  services: AwsServices,
  { faults = [], dieAfterWrite }: { faults?: object[]; dieAfterWrite?: number } = {},
  draw = 0.5,
) {
  const rows: TimelineEntry[] = [];
  const events: BusEvent[] = [];
  const fatal: Error[] = [];
  const context: Context = {
    ...DEFAULT_PLACE,
    random: () => draw,
    record: (row) => rows.push(row),
    emit: (event) => events.push(event),
    faults: new Faults(parseWorld({ faults }).faults),
  };
  const gateway = createGateway(services, { context, dieAfterWrite, onFatal: (error) => fatal.push(error) });
  const client = <Client>(Class: new (settings: object) => Client, principal = ROLE, maxAttempts = 1): Client =>
    new Class({ ...gateway.connect(principal).clientSettings, maxAttempts });
  return { gateway, client, context, rows, events, fatal };
}

export function platformOf(file: WorldFile = {}) {
  const services: AwsServices = {};
  const seam = gatewayTo(services, { faults: file.faults });
  const world = parseWorld(file);
  seam.context.pageSize = world.pageSize;
  const platform = createPlatform(world, seam.context, { isImageAvailable: (id) => id === 'ami-good' });
  Object.assign(services, platform.services);
  return { ...seam, platform, call: seam.gateway.call };
}

export async function pagesOf<Page>(paginator: AsyncIterable<Page>): Promise<Page[]> {
  const pages: Page[] = [];
  const read = async (): Promise<void> => {
    for await (const page of paginator) pages.push(page);
  };
  await settled(read());
  return pages;
}
