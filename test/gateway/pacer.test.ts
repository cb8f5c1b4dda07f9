import { DescribeContainerInstancesCommand, ECSClient, ListTasksCommand } from '@aws-sdk/client-ecs';
import { expect, test } from 'vitest';
import { withAccount } from '../support/account.ts';
import { Scenario } from '../support/scenario.ts';

test('reads that share a limit of ECS are spaced out together, and none is throttled', async () => {
  const attempts = await withAccount(new Scenario(), async ({ aws }) => {
    const ecs = aws.client(ECSClient);
    const replies = Array.from({ length: 80 }, () => [
      ecs.send(new ListTasksCommand({ cluster: 'shop' })),
      ecs.send(new DescribeContainerInstancesCommand({ cluster: 'shop', containerInstances: ['gone'] })),
    ]);
    return (await Promise.all(replies.flat())).map(({ $metadata }) => $metadata.attempts);
  });
  expect(new Set(attempts)).toEqual(new Set([1]));
});
