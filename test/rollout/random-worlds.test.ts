import { describe, expect, test } from 'vitest';
import { fault } from '../../simulator/aws/world/scenario.ts';
import { FIXED_SEEDS } from './fixed-seeds.ts';
import { playRandomWorld } from './random-world.ts';
import { scenarioOf } from './world-build.ts';
import { drawFor } from './world-draw.ts';
import { MEDDLING } from './world-meddling.ts';
import { FLAWS, HAZARDS } from './world-troubles.ts';

/** `npm test` plays these few. CI plays them all, with `npm run soak -- --fixed`. */
test.each(FIXED_SEEDS.slice(0, 6))('the invariants hold in random world %i', async (seed) => {
  const { violations } = await playRandomWorld(seed);
  expect(violations, `To see it, run: npm run soak -- --seed ${seed}`).toEqual([]);
});

describe("CI's fixed seeds", () => {
  const draws = FIXED_SEEDS.map(drawFor);
  const missing = (wanted: string[], drawn: unknown[]) => wanted.filter((name) => !drawn.includes(name));

  test('include each flaw on every host of the new AMI', () => {
    const drawn = draws.map(({ flaw }) => !flaw?.launches && flaw?.name);
    expect(missing(Object.keys(FLAWS), drawn)).toEqual([]);
  });

  test('include each hazard and each kind of outside interference', () => {
    const drawn = draws.flatMap(({ hazards, meddling }) => [...hazards.map(({ name }) => name), meddling?.name]);
    expect(missing(Object.keys({ ...HAZARDS, ...MEDDLING }), drawn)).toEqual([]);
  });

  test('include a try, a stop, a long outage, an empty group, an unlucky host and a hook that does not hold', () => {
    expect(draws.some(({ isTry }) => isTry)).toBe(true);
    expect(draws.some(({ stops }) => stops)).toBe(true);
    expect(draws.some(({ isEmpty }) => isEmpty)).toBe(true);
    expect(draws.some(({ outage }) => outage && outage.minutes > 30)).toBe(true);
    expect(draws.some(({ flaw }) => flaw?.launches)).toBe(true);
    expect(draws.some(({ assume }) => !assume.hookHoldsRefresh)).toBe(true);
  });

  test("include every kind of fault that the model has, except Slack's, which no random world uses", () => {
    const kinds = fault.options.flatMap(({ shape }) =>
      'options' in shape.kind ? shape.kind.options : shape.kind.value,
    );
    const drawn = draws.flatMap((draw) => scenarioOf(draw).world.faults.map(({ kind }: { kind: string }) => kind));
    expect(missing(kinds, drawn)).toEqual(['slack-down']);
  });

  test('set off an alarm in time to roll a refresh back', async () => {
    const seed = FIXED_SEEDS.find((each) => drawFor(each).meddling?.name === 'sets off the alarm');
    const { trace, violations } = await playRandomWorld(seed as number);
    expect(trace.outcomes).toContain('rolled-back: alarm');
    expect(violations).toEqual([]);
  });
});
