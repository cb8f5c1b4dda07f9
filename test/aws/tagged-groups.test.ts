// With `group.tags`, IAM allows a command by the tags that the instance itself carries.
import { expect, test } from 'vitest';
import { Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';

function selectedByTag(tag: object = {}): Scenario {
  const scenario = new Scenario().hosts(1);
  scenario.fleet.group = { tags: { app: 'shop' } };
  scenario.group.Tags = [{ Key: 'app', Value: 'shop', ...tag }];
  return scenario;
}

test('a tag that reaches the instances lets the cloud-init check catch a failed boot', async () => {
  const trace = await play(selectedByTag().fault('boot-fails'));
  expect([trace.outcomes, trace.usage.deniedCalls]).toEqual([['rolled-back: boot-failed'], 0]);
});

test('a tag that does not leaves the boot unchecked, and the record says so', async () => {
  const trace = await play(selectedByTag({ PropagateAtLaunch: false }));
  expect(trace.outcomes).toEqual(['succeeded']);
  expect(trace.refreshes[0].warnings.map(({ code }) => code)).toContain('boot-unchecked');
});
