import { expect, test } from 'vitest';
import { NEXT_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';

test("a report's world can be played again with the same seed", async () => {
  const first = await play(new Scenario().hosts(2));
  const again = new Scenario();
  Object.assign(again.world, JSON.parse(JSON.stringify(first.after)), {
    events: [],
    startTime: '2026-04-01T00:00:00Z',
  });
  const second = await play(again.image(5, NEXT_AMI));
  expect([second.outcomes, second.images()]).toEqual([['succeeded'], [NEXT_AMI]]);
  expect(new Set(second.rows('instance').map(({ id }) => id)).size).toBe(4);
});
