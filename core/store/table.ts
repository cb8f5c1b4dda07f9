// The service's DynamoDB table, as a store of JSON documents. It knows nothing of what the documents mean. A document
// that is too large for one item is split into "parts", which are written in one transaction.
import {
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
  TransactionCanceledException,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import type { Aws } from '../aws/connection.ts';
import { isNamed } from '../aws/errors.ts';
import { decodeItem, encodeItem, encodeKey, type Item, type Key, type Migrations, type Stored } from './item.ts';
import { extraPartKeys, join, split } from './parts.ts';

const UPDATE_ATTEMPTS = 12;
/** The wait between attempts doubles up to this limit, which lets even 200 writers of one document all get through. */
const MAX_BACKOFF_MS = 8_000;

interface ListOptions {
  newestFirst?: boolean;
  /** Leaves out documents whose sort key is lower than this. */
  from?: string;
  /** Gives the migrations for a sort key, since one partition can hold documents of several kinds. */
  migrationsOf?(sk: string): Migrations | undefined;
}

/** Someone else wrote the document after it was read. */
export class Conflict extends Error {
  override readonly name = 'Conflict';
}

/** JSON documents with optimistic locking. Every read is consistent. */
export interface Table {
  get<Body>(key: Key): Promise<Stored<Body> | undefined>;
  /** The documents of one partition, in the order of their sort keys. */
  list<Body>(pk: string, options?: ListOptions & { limit?: number }): Promise<Stored<Body>[]>;
  /** As `list`, but reads each page only when the caller reaches it. */
  each<Body>(pk: string, options: ListOptions & { pageSize?: number }): AsyncIterable<Stored<Body>>;
  /**
   * Writes the document if it is still at `revision` (0 for a new one), and otherwise throws Conflict. `expiresAt` is
   * in epoch milliseconds.
   */
  put<Body>(key: Key, body: Body, revision: number, expiresAt?: number): Promise<Stored<Body>>;
  /**
   * Reads, changes and writes a document, and starts again if someone else wrote it meanwhile. So `change` may run more
   * than once. It returns undefined to write nothing.
   */
  update<Body>(
    key: Key,
    change: (body: Body | undefined) => Body | undefined,
    expiresAt?: number,
  ): Promise<Body | undefined>;
}

/** In a transaction, only the first item has the condition on the revision, so only its reason is looked at. */
function isConflict(error: unknown): boolean {
  return error instanceof TransactionCanceledException
    ? ['ConditionalCheckFailed', 'TransactionConflict'].includes(error.CancellationReasons?.[0]?.Code ?? '')
    : isNamed(error, 'ConditionalCheckFailedException', 'TransactionConflictException');
}

export function openTable(aws: Aws, TableName: string): Table {
  const client = aws.client(DynamoDBClient);

  const getItem = async (Key: Item): Promise<Item | undefined> =>
    (await client.send(new GetItemCommand({ TableName, Key, ConsistentRead: true }))).Item;

  /**
   * Reads the other parts of a split document. Parts can be missing for two good reasons: a write came between the
   * reads, so this starts again, or the document has expired, and DynamoDB is deleting its items one by one.
   */
  async function withAllParts(first: Item | undefined): Promise<Item | undefined> {
    if (!first?.parts) return first;
    const joined = join(first, await Promise.all(extraPartKeys(first).map(getItem)));
    const hasExpired = Number(first.expiresAt?.N) * 1000 < Date.now();
    if (joined || hasExpired) return joined;
    const key = { pk: first.pk?.S ?? '', sk: first.sk?.S ?? '' };
    const again = await getItem(encodeKey(key));
    if (again?.revision?.N !== first.revision?.N) return withAllParts(again);
    throw new Error(`${key.pk} ${key.sk} has lost one of its parts. Restore the table to an earlier time.`);
  }

  const table: Table = {
    async get(key) {
      const item = await withAllParts(await getItem(encodeKey(key)));
      return item && decodeItem(item, key.migrations);
    },

    async list<Body>(pk: string, { limit, ...listing }: ListOptions & { limit?: number } = {}) {
      const found: Stored<Body>[] = [];
      for await (const stored of table.each<Body>(pk, { ...listing, pageSize: limit })) {
        if (found.push(stored) === limit) break;
      }
      return found;
    },

    async *each<Body>(
      pk: string,
      { newestFirst = false, from, pageSize, migrationsOf }: ListOptions & { pageSize?: number },
    ) {
      const query = {
        TableName,
        KeyConditionExpression: from ? 'pk = :pk AND sk >= :from' : 'pk = :pk',
        ExpressionAttributeValues: { ':pk': { S: pk }, ...(from && { ':from': { S: from } }) },
        ScanIndexForward: !newestFirst,
        ConsistentRead: true,
      };
      for await (const page of paginateQuery({ client, pageSize }, query)) {
        for (const first of page.Items ?? []) {
          const item = await withAllParts(first);
          if (item) yield decodeItem<Body>(item, migrationsOf?.(item.sk?.S ?? ''));
        }
      }
    },

    async put(key, body, revision, expiresAt) {
      const stored = { key, body, revision: revision + 1 };
      const [Item, ...parts] = split(encodeItem(stored, expiresAt));
      const condition =
        revision === 0
          ? { ConditionExpression: 'attribute_not_exists(pk)' }
          : {
              ConditionExpression: 'revision = :read',
              ExpressionAttributeValues: { ':read': { N: String(revision) } },
            };
      const first = { TableName, Item, ...condition };
      const TransactItems = [first, ...parts.map((part) => ({ TableName, Item: part }))].map((Put) => ({ Put }));
      try {
        if (parts.length === 0) await client.send(new PutItemCommand(first));
        else await client.send(new TransactWriteItemsCommand({ TransactItems }));
      } catch (error) {
        if (!isConflict(error)) throw error;
        throw new Conflict(`${key.pk} ${key.sk} changed after it was read.`, { cause: error });
      }
      return stored;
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
          await new Promise((resolve) =>
            setTimeout(resolve, Math.random() * Math.min(50 * 2 ** attempt, MAX_BACKOFF_MS)),
          );
        }
      }
    },
  };
  return table;
}
