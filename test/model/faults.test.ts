import { expect, test } from 'vitest';
import { NEW_AMI } from '../support/scenario.ts';
import { start } from './support.ts';

test('a fault hits only what happens from its start up to its end', () => {
  const driver = start((scenario) => scenario.fault('boot-fails', { from: 100, until: 260 }));
  const ids = [0, 40, 159, 1].map((seconds) => driver.wait(seconds).launchOne());
  driver.wait(60);
  const booted = driver.rows('booted').map(({ id }) => id);
  expect(ids.map((id) => booted.includes(id))).toEqual([true, false, false, true]);
  const instances = [ids[1], ids[2]].map((id) => ({ id, imageId: NEW_AMI, isNew: true }));
  expect(driver.faults.outcomes()).toEqual([{ fault: expect.anything(), struckAt: 100, instances }]);
});

test('launches work again once a shortage is over', () => {
  const driver = start((scenario) => scenario.fault('launch-fails', { until: 100 }));
  driver.launchOne();
  expect(driver.wait(99).images()).not.toContain(NEW_AMI);
  expect(driver.wait(300).images()).toContain(NEW_AMI);
  expect(driver.faults.outcomes()).toMatchObject([{ struckAt: 0, instances: [] }]);
});

test('a fault that nothing triggered is reported as never having struck', () => {
  const driver = start((scenario) =>
    scenario
      .fault('boot-fails', { launches: [2] })
      .fault('command-fails')
      .fault('stale-reads', { seconds: 5, from: 900 }),
  );
  driver.launchOne();
  driver.waitUntilQuiet().group();
  expect(driver.faults.outcomes().map(({ struckAt }) => struckAt)).toEqual([undefined, undefined, undefined]);
});

test('a fault that ends before it begins is refused', () => {
  expect(() => start((scenario) => scenario.fault('slack-down', { from: 60, until: 60 }))).toThrow('later than from');
});
