import type * as sdk from '@aws-sdk/client-dynamodb';
import type { Context } from '../../context.ts';
import { arnOf, type Place } from '../../place.ts';
import { AwsError, type AwsService, NotModelled, type Operation } from '../../service.ts';
import { parseExpression, satisfies } from './expression.ts';
import { type Item, invalid, sizeOf } from './items.ts';
import { Table, type TableDefinition } from './table.ts';

const MAX_PAGE_BYTES = 1024 * 1024;
const MAX_TRANSACTION_BYTES = 4 * 1024 * 1024;
// The request rates that a new on-demand table sustains.
const READS = { burst: 12_000, perSecond: 12_000, bucket: 'reads' };
const WRITES = { burst: 4_000, perSecond: 4_000, bucket: 'writes' };
const PLACEHOLDERS = ['ExpressionAttributeNames', 'ExpressionAttributeValues'] as const;
const PAGING = ['TableName', 'ConsistentRead', 'Limit', 'ExclusiveStartKey'] as const;

export interface Tables {
  create(definition: TableDefinition): void;
  /** Every item, in key order. */
  items(name: string): Item[];
}

export function createDynamoDb(context: Context): { service: AwsService; tables: Tables } {
  const tables = new Map<string, Table>();

  function tableNamed(name = ''): Table {
    const table = tables.get(name);
    if (!table) throw new AwsError('ResourceNotFoundException', 'Requested resource not found');
    return table;
  }

  const GetItem: Operation<sdk.GetItemInput, sdk.GetItemOutput> = {
    ...onTable(context, 'GetItem', false),
    fields: ['TableName', 'Key', 'ConsistentRead'],
    run: ({ TableName, Key = {} }) => ({ Item: tableNamed(TableName).get(Key) }),
  };

  const PutItem: Operation<sdk.PutItemInput, sdk.PutItemOutput> = {
    ...onTable(context, 'PutItem', true),
    fields: ['TableName', 'Item', 'ConditionExpression', ...PLACEHOLDERS],
    run({ TableName, Item = {}, ...condition }) {
      const table = tableNamed(TableName);
      checkCondition(table.get(table.keyOf(Item)), condition);
      table.put(Item);
      return {};
    },
  };

  /**
   * IAM has no action for a transaction, and authorizes each write in it. The idempotency token's ten minutes are not
   * modelled.
   */
  const TransactWriteItems: Operation<sdk.TransactWriteItemsInput, sdk.TransactWriteItemsOutput> = {
    writes: true,
    rate: WRITES,
    needs: (input) => putsOf(input).flatMap((put) => PutItem.needs?.(put) ?? []),
    fields: ['TransactItems', 'ClientRequestToken'],
    run(input) {
      const puts = putsOf(input).map(({ TableName, Item = {}, ...condition }) => {
        const table = tableNamed(TableName);
        table.check(Item);
        const terms = parseExpression(condition.ConditionExpression, condition);
        return {
          table,
          Item,
          Code: satisfies(table.get(table.keyOf(Item)), terms) ? 'None' : 'ConditionalCheckFailed',
        };
      });
      if (puts.reduce((sum, { Item }) => sum + sizeOf(Item), 0) > MAX_TRANSACTION_BYTES)
        throw invalid('Transaction request cannot be larger than 4 MB');
      if (puts.some(({ Code }) => Code !== 'None')) {
        const CancellationReasons = puts.map(({ Code }) => ({ Code }));
        throw new AwsError('TransactionCanceledException', 'Transaction cancelled', 400, { CancellationReasons });
      }
      for (const { table, Item } of puts) table.put(Item);
      return {};
    },
  };

  const DeleteItem: Operation<sdk.DeleteItemInput, sdk.DeleteItemOutput> = {
    ...onTable(context, 'DeleteItem', true),
    fields: ['TableName', 'Key', 'ConditionExpression', ...PLACEHOLDERS],
    run({ TableName, Key = {}, ...condition }) {
      const table = tableNamed(TableName);
      checkCondition(table.get(Key), condition);
      table.delete(Key);
      return {};
    },
  };

  const Query: Operation<sdk.QueryInput, sdk.QueryOutput> = {
    ...onTable(context, 'Query', false),
    needs(input) {
      const partition = partitionOf(tables.get(input.TableName ?? ''), input);
      const resource = arnOf(context, 'dynamodb', `table/${input.TableName}`);
      return [
        { action: 'dynamodb:Query', resource, context: { 'dynamodb:LeadingKeys': partition ? [partition] : [] } },
      ];
    },
    fields: [...PAGING, 'KeyConditionExpression', 'ScanIndexForward', ...PLACEHOLDERS],
    run(input) {
      const table = tableNamed(input.TableName);
      const terms = parseExpression(input.KeyConditionExpression, input);
      const partition = partitionOf(table, input);
      if (!partition) throw invalid(`Query condition missed key schema element: ${table.partitionKey}`);
      const onSortKey = terms.filter((term) => term.attribute === table.sortKey && term.value).slice(0, 1);
      if (terms.length > 1 + onSortKey.length) throw invalid('Query key condition not supported');
      const items = table.items(partition).filter((item) => satisfies(item, terms));
      return readPage(context, table, items, input);
    },
  };

  const Scan: Operation<sdk.ScanInput, sdk.ScanOutput> = {
    ...onTable(context, 'Scan', false),
    fields: PAGING,
    run(input) {
      const table = tableNamed(input.TableName);
      return readPage(context, table, table.items(), input);
    },
  };

  const ListTables: Operation<sdk.ListTablesInput, sdk.ListTablesOutput> = {
    fields: ['ExclusiveStartTableName', 'Limit'],
    writes: false,
    run({ ExclusiveStartTableName: after = '', Limit = 100 }) {
      const names = [...tables.keys()].sort().filter((name) => name > after);
      const TableNames = names.slice(0, Math.min(Limit, context.pageSize ?? Limit));
      return { TableNames, LastEvaluatedTableName: TableNames.length < names.length ? TableNames.at(-1) : undefined };
    },
  };

  return {
    service: { ListTables, GetItem, PutItem, TransactWriteItems, DeleteItem, Query, Scan },
    tables: {
      create: (definition) => void tables.set(definition.name, new Table(definition)),
      items: (name) => tableNamed(name).items(),
    },
  };
}

function onTable(
  place: Place,
  name: string,
  writes: boolean,
): Pick<Operation<{ TableName?: string }>, 'writes' | 'rate' | 'needs'> {
  return {
    writes,
    rate: writes ? WRITES : READS,
    needs: ({ TableName }) => [
      { action: `dynamodb:${name}`, resource: arnOf(place, 'dynamodb', `table/${TableName}`) },
    ],
  };
}

function putsOf({ TransactItems = [] }: sdk.TransactWriteItemsInput): sdk.Put[] {
  return TransactItems.map(({ Put }) => {
    if (!Put) throw new NotModelled('The simulator models only Put in a DynamoDB transaction.');
    return Put;
  });
}

function partitionOf(table: Table | undefined, input: sdk.QueryInput): string | undefined {
  const terms = parseExpression(input.KeyConditionExpression, input);
  return terms.find((term) => term.attribute === table?.partitionKey && term.operator === '=')?.value?.S;
}

function checkCondition(current: Item | undefined, input: Omit<sdk.PutItemInput, 'TableName' | 'Item'>): void {
  if (satisfies(current, parseExpression(input.ConditionExpression, input))) return;
  throw new AwsError('ConditionalCheckFailedException', 'The conditional request failed');
}

/** A full page names its last key even when nothing follows, so the final page can be empty. */
function readPage(context: Context, table: Table, ascending: Item[], input: sdk.QueryInput): sdk.QueryOutput {
  const { Limit = Infinity, ExclusiveStartKey, ScanIndexForward = true } = input;
  if (Limit < 1) throw invalid('Limit must be greater than or equal to 1');
  const most = Math.min(Limit, context.pageSize ?? Infinity);
  const start = ExclusiveStartKey && table.positionOf(ExclusiveStartKey);
  const Items: Item[] = [];
  let bytes = 0;
  for (const item of ScanIndexForward ? ascending : ascending.toReversed()) {
    if (start && Buffer.compare(table.positionOf(item), start) !== (ScanIndexForward ? 1 : -1)) continue;
    bytes += sizeOf(item);
    if (Items.push(item) === most || bytes >= MAX_PAGE_BYTES) {
      return { Items, Count: Items.length, ScannedCount: Items.length, LastEvaluatedKey: table.keyOf(item) };
    }
  }
  return { Items, Count: Items.length, ScannedCount: Items.length };
}
