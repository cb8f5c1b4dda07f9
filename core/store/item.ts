// How the service's JSON documents (refreshes, ledgers, locks, history) are written as DynamoDB items and read back.
// Each item carries a format number, so that a new release can read what an older one wrote.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { AttributeValue } from '@aws-sdk/client-dynamodb';

export type Item = Record<string, AttributeValue>;

/**
 * Upgrades a stored body one format at a time: the first entry takes format 1 to format 2, and so on. A document that
 * has no migrations is in format 1.
 */
export type Migrations = readonly ((earlier: never) => unknown)[];

export interface Key {
  pk: string;
  sk: string;
  migrations?: Migrations;
}

export interface Stored<Body> {
  key: Key;
  body: Body;
  /** Counts the writes of this document. The next write must name it, which is how a concurrent change is detected. */
  revision: number;
}

// Documents up to this size are stored as JSON, which can be read in the console. Larger ones are gzipped, because a
// DynamoDB item holds 400 KB and is billed by its size.
const MAX_PLAIN_JSON_LENGTH = 8192;

export function encodeKey({ pk, sk }: Key): Item {
  return { pk: { S: pk }, sk: { S: sk } };
}

/** `expiresAt` is in epoch milliseconds. */
export function encodeItem({ key, body, revision }: Stored<unknown>, expiresAt?: number): Item {
  const json = JSON.stringify(body);
  return {
    ...encodeKey(key),
    format: { N: String((key.migrations?.length ?? 0) + 1) },
    revision: { N: String(revision) },
    ...(json.length > MAX_PLAIN_JSON_LENGTH ? { gzip: { B: gzipSync(json, { level: 1 }) } } : { json: { S: json } }),
    ...(expiresAt !== undefined && { expiresAt: { N: String(Math.ceil(expiresAt / 1000)) } }),
  };
}

/** Returns the body migrated to the latest format. The stored item keeps its old format until it is next written. */
export function decodeItem<Body>(item: Item, migrations: Migrations = []): Stored<Body> {
  const key = { pk: item.pk?.S ?? '', sk: item.sk?.S ?? '' };
  const format = Number(item.format?.N);
  const latest = migrations.length + 1;
  if (!(format >= 1 && format <= latest)) {
    throw new Error(
      `${key.pk} ${key.sk} has format ${item.format?.N}, and this version reads up to ${latest}. Upgrade fleet-refresh.`,
    );
  }
  const json = item.gzip?.B ? gunzipSync(item.gzip.B).toString() : (item.json?.S ?? '');
  const body = migrations.slice(format - 1).reduce((earlier, migrate) => migrate(earlier as never), JSON.parse(json));
  return { key, body, revision: Number(item.revision?.N) };
}
