import type { Aws } from '../../core/aws/connection.ts';
import { openTable, type Table } from '../../core/store/table.ts';
import { type Cloud, type CloudOptions, withCloud } from '../../simulator/runner/cloud.ts';
import { administratorOf } from '../../simulator/runner/operator.ts';
import { schedule, scheduleEvents } from '../../simulator/runner/world-events.ts';
import type { Scenario } from './scenario.ts';

export { sleep } from '../../simulator/runner/clock.ts';

export interface TestAccount {
  /** Real SDK clients with full rights. */
  aws: Aws;
  /** An empty table like the service's. */
  table: Table;
  cloud: Cloud;
}

/** Runs `body` in virtual time against the scenario's account, with no stack. It may sleep, but not read real files. */
export function withAccount<Result>(
  scenario: Scenario,
  body: (account: TestAccount) => Promise<Result>,
  options: Omit<CloudOptions, 'world'> = {},
): Promise<Result> {
  const world = scenario.toWorld();
  return withCloud({ ...options, world }, async (cloud) => {
    const results: Result[] = [];
    const aws = administratorOf(cloud);
    cloud.account.platform.tables.create({ name: 'test', partitionKey: 'pk', sortKey: 'sk' });
    scheduleEvents(cloud, world.events, { onRejected: (message) => cloud.activity.fail(new Error(message)) });
    schedule(cloud, 0, 'the test', async () => results.push(await body({ aws, cloud, table: openTable(aws, 'test') })));
    await cloud.runUntil(() => results.length > 0);
    return results[0] as Result;
  });
}
