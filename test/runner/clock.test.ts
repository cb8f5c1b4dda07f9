import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { sleep, withAccount } from '../support/account.ts';
import { DAY, Scenario, START_TIME } from '../support/scenario.ts';

it('finishes all promise work before time moves', async () => {
  const now = await withAccount(new Scenario(), async () => {
    for (let step = 0; step < 1000; step++) await new Promise((resolve) => process.nextTick(resolve));
    return Date.now();
  });
  expect(now).toBe(Date.parse(START_TIME));
});

it("keeps and cancels timers past Node's limit of 25 days", async () => {
  const fired: number[] = [];
  await withAccount(new Scenario(), async ({ cloud }) => {
    const after = (days: number) => setTimeout(() => fired.push(cloud.clock.elapsed() / DAY), days * DAY * 1000);
    after(60);
    const cancelled = after(55);
    await sleep(52 * DAY * 1000);
    clearTimeout(cancelled);
    await sleep(10 * DAY * 1000);
  });
  expect(fired).toEqual([60]);
});

it('seeds the random numbers, even for simulations that are started at the same time', async () => {
  const draw = (seed: number) => withAccount(new Scenario(), async () => [Math.random(), randomUUID()], { seed });
  const [first, again, other] = await Promise.all([draw(1), draw(1), draw(2)]);
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});

it("restores the process's clock and random numbers, even after a failure", async () => {
  const globals = () => [Date, setTimeout, clearTimeout, Math.random, randomUUID];
  const before = globals();
  await expect(withAccount(new Scenario(), () => Promise.reject(new Error('broken')))).rejects.toThrow('broken');
  expect(globals()).toEqual(before);
});
