import { gunzipSync, gzipSync } from 'node:zlib';
import {
  type AttributeValue,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
} from '@aws-sdk/client-dynamodb';
import type { Aws } from '../aws/connection.ts';
import { isNamed } from '../aws/errors.ts';

const FORMAT = 1;
const UPDATE_ATTEMPTS = 12;

export type Item = Record<string, AttributeValue>;

export interface Key {
  pk: string;
  sk: string;
}

export interface Stored<Body> {
  key: Key;
  body: Body;
  revision: number;
}

/** Someone else wrote the document after it was read. */
export class Conflict extends Error {
  override readonly name = 'Conflict';
}

/** JSON documents with optimistic locking. Every read is consistent. */
export interface Table {
  get<Body>(key: Key): Promise<Stored<Body> | undefined>;
  /** By sort key. */
  list<Body>(pk: string, options?: { newestFirst?: boolean; limit?: number }): Promise<Stored<Body>[]>;
  /** Writes on top of `revision`, 0 for a new document, or throws Conflict. `expiresAt` is in epoch milliseconds. */
  put<Body>(key: Key, body: Body, revision: number, expiresAt?: number): Promise<Stored<Body>>;
  /** Reads, changes and writes until no one else got in between. `change` returns undefined to write nothing. */
  update<Body>(
    key: Key,
    change: (body: Body | undefined) => Body | undefined,
    expiresAt?: number,
  ): Promise<Body | undefined>;
}

export function openTable(aws: Aws, TableName: string): Table {
  const client = aws.client(DynamoDBClient);
  const keyOf = ({ pk, sk }: Key): Item => ({ pk: { S: pk }, sk: { S: sk } });

  const table: Table = {
    async get(key) {
      const { Item } = await client.send(new GetItemCommand({ TableName, Key: keyOf(key), ConsistentRead: true }));
      return Item && decodeItem(Item);
    },

    async list<Body>(pk: string, { newestFirst = false, limit }: { newestFirst?: boolean; limit?: number } = {}) {
      const query = {
        TableName,
        KeyConditionExpression: 'pk = :pk',
        ExpressionAttributeValues: { ':pk': { S: pk } },
        ScanIndexForward: !newestFirst,
        ConsistentRead: true,
      };
      const found: Stored<Body>[] = [];
      for await (const page of paginateQuery({ client, pageSize: limit }, query)) {
        found.push(...(page.Items ?? []).map(decodeItem<Body>));
        if (limit !== undefined && found.length >= limit) break;
      }
      return found.slice(0, limit);
    },

    async put(key, body, revision, expiresAt) {
      const Item: Item = {
        ...keyOf(key),
        format: { N: String(FORMAT) },
        revision: { N: String(revision + 1) },
        ...encodeBody(body),
        ...(expiresAt !== undefined && { expiresAt: { N: String(Math.ceil(expiresAt / 1000)) } }),
      };
      const condition =
        revision === 0
          ? { ConditionExpression: 'attribute_not_exists(pk)' }
          : {
              ConditionExpression: 'revision = :read',
              ExpressionAttributeValues: { ':read': { N: String(revision) } },
            };
      try {
        await client.send(new PutItemCommand({ TableName, Item, ...condition }));
      } catch (error) {
        if (!isNamed(error, 'ConditionalCheckFailedException')) throw error;
        throw new Conflict(`${key.pk} ${key.sk} changed after it was read.`, { cause: error });
      }
      return { key, body, revision: revision + 1 };
    },

    async update<Body>(key: Key, change: (body: Body | undefined) => Body | undefined, expiresAt?: number) {
      for (let attempt = 1; ; attempt++) {
        const stored = await table.get<Body>(key);
        const body = change(stored?.body);
        if (body === undefined) return stored?.body;
        try {
          return (await table.put(key, body, stored?.revision ?? 0, expiresAt)).body;
        } catch (error) {
          if (!(error instanceof Conflict) || attempt === UPDATE_ATTEMPTS) throw error;
          await new Promise((resolve) => setTimeout(resolve, Math.random() * 50 * attempt));
        }
      }
    },
  };
  return table;
}

// Small documents stay readable in the console. Large ones are packed: an item holds 400 KB and is billed by size.
const LARGEST_PLAIN_BODY = 8192;

function encodeBody(body: unknown): Item {
  const json = JSON.stringify(body);
  return json.length > LARGEST_PLAIN_BODY ? { gzip: { B: gzipSync(json, { level: 1 }) } } : { json: { S: json } };
}

export function decodeItem<Body>(item: Item): Stored<Body> {
  const key = { pk: item.pk?.S ?? '', sk: item.sk?.S ?? '' };
  if (Number(item.format?.N) !== FORMAT) {
    throw new Error(
      `${key.pk} ${key.sk} has format ${item.format?.N}, and this version reads ${FORMAT}. Upgrade fleet-refresh.`,
    );
  }
  const json = item.gzip?.B ? gunzipSync(item.gzip.B).toString() : (item.json?.S ?? '');
  return { key, body: JSON.parse(json), revision: Number(item.revision?.N) };
}
