// Lists DynamoDB tables.
import { DynamoDBClient, paginateListTables } from '@aws-sdk/client-dynamodb';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';

/** The name of every DynamoDB table in the region. */
export function listTables(aws: Aws): Promise<string[]> {
  return collect(paginateListTables({ client: aws.client(DynamoDBClient) }, {}), (page) => page.TableNames);
}
