import { DynamoDB, paginateScan } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { connect } from '../../core/aws/connection.ts';
import { Conflict, openTable } from '../../core/store/table.ts';
import { NotModelled } from '../../simulator/aws/service.ts';
import { allowing, pagesOf, platformOf, settled, useVirtualTime } from './support.ts';

useVirtualTime();

function withTable(world = {}) {
  const account = platformOf(world);
  account.platform.tables.create({ name: 't', partitionKey: 'pk', sortKey: 'sk' });
  const put = (sk: string, more = {}, request = {}) =>
    account.call('dynamodb:PutItem', { TableName: 't', Item: { pk: { S: 'p' }, sk: { S: sk }, ...more }, ...request });
  const query = (request = {}) =>
    account.call('dynamodb:Query', {
      TableName: 't',
      KeyConditionExpression: 'pk = :p',
      ExpressionAttributeValues: { ':p': { S: 'p' } },
      ...request,
    });
  return { ...account, put, query };
}

const sortKeys = (page) => page.Items.map((item) => item.sk.S);

test("the service's store locks optimistically and lists across pages", async () => {
  const { gateway, platform } = withTable({ pageSize: 2 });
  const role = allowing('dynamodb:*', 'arn:aws:dynamodb:us-east-1:111122223333:table/t');
  const place = { account: '111122223333', region: 'us-east-1', partition: 'aws' };
  const table = openTable(connect(place, gateway.connect(role).clientSettings), 't');
  for (const sk of ['b', 'e', 'a', 'd', 'c']) await settled(table.put({ pk: 'p', sk }, sk.repeat(9_000), 0));
  await expect(settled(table.put({ pk: 'p', sk: 'a' }, 'again', 0))).rejects.toBeInstanceOf(Conflict);
  await expect(settled(table.put({ pk: 'p', sk: 'a' }, 'stale', 2))).rejects.toBeInstanceOf(Conflict);
  await settled(table.put({ pk: 'p', sk: 'a' }, 'new', 1));
  const listed = await settled(table.list('p', { newestFirst: true }));
  expect(listed.map(({ body }) => body.slice(0, 3))).toEqual(['eee', 'ddd', 'ccc', 'bbb', 'new']);
  expect(platform.tables.items('t')).toHaveLength(5);
});

test('an item holds 400 KB and a page 1 MB', async () => {
  const { put, client } = withTable();
  const filler = (size: number) => ({ f: { S: 'x'.repeat(size - 'pkpsk0f'.length) } });
  await expect(put('0', filler(409_601))).rejects.toThrow('Item size');
  for (const sk of '1234') await put(sk, filler(409_600));
  const pages = await pagesOf(paginateScan({ client: client(DynamoDB) }, { TableName: 't' }));
  expect(pages.map(sortKeys)).toEqual([['1', '2', '3'], ['4']]);
});

test('keys sort by UTF-8 bytes, and a full page names its last key even at the end', async () => {
  const { put, query } = withTable();
  for (const sk of ['😀', '～', 'a', 'Z']) await put(sk);
  const page = await query({ Limit: 4 });
  expect(sortKeys(page)).toEqual(['Z', 'a', '～', '😀']);
  expect(await query({ ExclusiveStartKey: page.LastEvaluatedKey })).toEqual({ Items: [], Count: 0, ScannedCount: 0 });
});

test('a query narrows by prefix, and only on keys', async () => {
  const { put, query } = withTable();
  for (const sk of ['run#1', 'lock']) await put(sk);
  const ExpressionAttributeValues = { ':p': { S: 'p' }, ':s': { S: 'run' } };
  const where = (KeyConditionExpression) => query({ KeyConditionExpression, ExpressionAttributeValues });
  expect(sortKeys(await where('pk = :p and begins_with(sk, :s)'))).toEqual(['run#1']);
  await expect(where('pk = :p AND json = :s')).rejects.toThrow('not supported');
});

test('expressions are checked as DynamoDB checks them', async () => {
  const { put } = withTable();
  const when = (ConditionExpression, more = {}) => put('a', {}, { ConditionExpression, ...more });
  await expect(when('attribute_not_exists(Status)')).rejects.toThrow('reserved keyword');
  await expect(when('revision = :r')).rejects.toThrow('not defined');
  await expect(when('attribute_exists(pk)', { ExpressionAttributeNames: { '#s': 's' } })).rejects.toThrow('unused');
  await expect(when('attribute_exists(pk) OR size(a) > :b')).rejects.toBeInstanceOf(NotModelled);
  await expect(when('attribute_not_exists(#s)', { ExpressionAttributeNames: { '#s': 'status' } })).resolves.toEqual({});
});

test('a bad key, number or table is refused', async () => {
  const { put, query } = withTable();
  await expect(put('')).rejects.toMatchObject({ code: 'ValidationException' });
  await expect(put('a', { n: { N: 'NaN' } })).rejects.toMatchObject({ code: 'ValidationException' });
  await expect(query({ TableName: 'other' })).rejects.toMatchObject({ code: 'ResourceNotFoundException' });
});
