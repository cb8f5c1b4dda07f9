import { test } from 'vitest';
import { checkRandomWorld } from './random-world.ts';

test.each(Array.from({ length: 40 }, (_, index) => index + 1))(
  'the invariants hold in random world %i',
  async (seed) => {
    await checkRandomWorld(seed);
  },
);
