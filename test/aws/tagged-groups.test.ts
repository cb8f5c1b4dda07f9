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

test('with a tag that propagates to the instances, the cloud-init check catches a failed boot', async () => {
  const trace = await play(selectedByTag().fault('boot-fails'));
  expect([trace.outcomes, trace.usage.deniedCalls]).toEqual([['rolled-back: boot-failed'], 0]);
});

test('with a tag that does not propagate, mounts cannot be checked, so the refresh is refused and names the tag', async () => {
  const trace = await play(selectedByTag({ PropagateAtLaunch: false }).until(600));
  expect(trace.outcomes).toEqual(['refused: no-proof']);
  expect(trace.diagnosis).toMatch(/tag app.*PropagateAtLaunch/);
});
