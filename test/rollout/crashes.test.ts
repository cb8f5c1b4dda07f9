import { expect, test } from 'vitest';
import { endsAlike, holdsInvariants, keepsTasksRunning } from '../support/invariants.ts';
import { Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';
import { LAUNCH_KINDS, TRAITS } from './kinds.ts';

/** Small and quick, with an alias to pin and a maximum to raise, so that every kind of write is there. */
function rollout(): Scenario {
  const scenario = new Scenario().hosts(2);
  LAUNCH_KINDS.$Latest(scenario);
  TRAITS['no room to grow'](scenario);
  scenario.world.timing = { boot: 4, register: 2, taskStart: 2, taskStop: 2 };
  scenario.fleet.rollout = { trial: { duration: '5s' } };
  return scenario;
}

test.each([
  ['a good rollout', rollout(), 'succeeded'],
  [
    'a rollout that rolls back after its first host',
    rollout().fault('boot-fails', { launches: [2, 3, 4] }),
    'rolled-back: boot-failed',
  ],
])('%s ends the same whichever write the function dies after', { timeout: 600_000 }, async (_, scenario, outcome) => {
  const undisturbed = await play(scenario);
  expect(undisturbed.outcomes).toEqual([outcome]);
  const writes = undisturbed.rows('write');
  expect(writes.length).toBeGreaterThan(50);

  for (const [index, { operation }] of writes.entries()) {
    const trace = await play(scenario, { dieAfterWrite: index + 1 });
    expect(
      () => {
        endsAlike(trace, undisturbed);
        holdsInvariants(trace);
        keepsTasksRunning(trace);
      },
      `after write ${index + 1}, ${operation}`,
    ).not.toThrow();
  }
});
