// What ECS's operations have in common: rate buckets, batches, pages and permissions.
import type { Failure } from '@aws-sdk/client-ecs';
import type { z } from 'zod';
import type { Context } from '../context.ts';
import { pageOf } from '../paging.ts';
import { arnOf, type Place } from '../place.ts';
import { AwsError, type Permission } from '../service.ts';
import { lastName } from '../world/names.ts';
import { clusterArnOf } from './cluster.ts';

/** https://docs.aws.amazon.com/AmazonECS/latest/APIReference/request-throttling.html */
export const RATES = {
  clusterRead: { bucket: 'cluster read', burst: 50, perSecond: 20 },
  clusterModify: { bucket: 'cluster modify', burst: 20, perSecond: 1 },
  providerRead: { bucket: 'capacity provider read', burst: 50, perSecond: 20 },
  definitionRead: { bucket: 'task definition read', burst: 50, perSecond: 20 },
  definitionModify: { bucket: 'task definition modify', burst: 20, perSecond: 1 },
  serviceModify: { bucket: 'service modify', burst: 50, perSecond: 5 },
  serviceRead: { bucket: 'service read', burst: 100, perSecond: 20 },
  resourceRead: { bucket: 'cluster resource read', burst: 100, perSecond: 20 },
  resourceModify: { bucket: 'cluster resource modify', burst: 100, perSecond: 40 },
  taskProtection: { bucket: 'task protection', burst: 200, perSecond: 80 },
};

export function invalidParameter(message: string): AwsError {
  return new AwsError('InvalidParameterException', message);
}

/** Validates a request with the schema of the world record that it creates. */
export function checked<Record>(schema: z.ZodType<Record>, fields: object, code = 'InvalidParameterException'): Record {
  const { success, data, error } = schema.safeParse(fields);
  if (success) return data;
  throw new AwsError(code, error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
}

/** An unknown item does not fail the call; it comes back under `failures`. */
export function lookUp<Item>(
  field: string,
  names: readonly string[] = [],
  most: number,
  find: (name: string) => Item | undefined,
): { found: Item[]; failures: Failure[] } {
  if (names.length === 0) throw invalidParameter(`${field} cannot be empty.`);
  if (names.length > most) throw invalidParameter(`${field} can have at most ${most} items.`);
  const results = [...new Set(names)].map((arn) => ({ arn, item: find(lastName(arn)) }));
  return {
    found: results.flatMap(({ item }) => item ?? []),
    failures: results.filter(({ item }) => !item).map(({ arn }) => ({ arn, reason: 'MISSING' })),
  };
}

export function arnPage(
  context: Context,
  items: readonly { arn: string }[],
  { nextToken, maxResults }: { nextToken?: string | undefined; maxResults?: number | undefined },
  byDefault = 100,
): { arns: string[]; nextToken: string | undefined } {
  const page = pageOf(context, items, ({ arn }) => arn, {
    token: nextToken,
    requested: maxResults,
    byDefault,
    most: 100,
  });
  return { arns: page.items.map(({ arn }) => arn), nextToken: page.next };
}

/** The IAM permissions for an action on things inside a cluster, which AWS authorizes with the `ecs:cluster` key. */
export function inCluster(
  place: Place,
  action: string,
  cluster = 'default',
  type: string,
  names: readonly string[] = [],
): Permission[] {
  const name = lastName(cluster);
  return names.map((each) => ({
    action: `ecs:${action}`,
    resource: arnOf(place, 'ecs', `${type}/${name}/${lastName(each)}`),
    context: { 'ecs:cluster': clusterArnOf(place, name) },
  }));
}

export function onCluster(place: Place, action: string, cluster = 'default'): Permission {
  return { action: `ecs:${action}`, resource: clusterArnOf(place, lastName(cluster)) };
}
