// Where a rollback goes, by the fleet's history.
import { expect, test } from 'vitest';
import { addToHistory } from '../../../core/workflow/documents/history.ts';
import { writeRun } from '../../../core/workflow/documents/runs.ts';
import { findRollbackTarget } from '../../../core/workflow/rollback-target.ts';
import { recordOf } from '../../support/record.ts';

import { onBench } from '../kit/index.ts';

/** A step such as `refresh A1>B2 succeeded` goes from AMI A on version 1 to AMI B on version 2. `mixed` left new hosts. */
function wayAfter(steps: string, wish = {}) {
  return onBench([], async ({ table }) => {
    for (const [index, step] of steps.split(', ').filter(Boolean).entries()) {
      const [kind, from, to, outcome, mixed] = step.split(/[ >]/);
      const [back, forward] = [from, to].map(([imageId, Version]) => ({
        imageId,
        setting: { LaunchTemplate: { Version } },
      }));
      const startedAt = new Date(index * 1000).toISOString();
      const record = recordOf({
        id: `run-${index}`,
        kind,
        outcome,
        previousImageId: from[0],
        imageId: to[0],
        startedAt,
      });
      const changed = kind === 'refresh' && (outcome === 'succeeded' || mixed);
      await addToHistory(table, { record, restorePoint: changed ? { hosts: back } : undefined } as never);
      await writeRun(
        table,
        { id: record.id, request: {}, launch: { groups: { hosts: { back, forward } } } } as never,
        0,
      );
    }
    const way = await findRollbackTarget(table, { fleet: 'shop', ...wish });
    if (way.is !== 'found') return way.is;
    return `${way.lastChange?.imageId}>${way.imageId}${way.restorePoint.hosts.setting.LaunchTemplate?.Version}`;
  });
}

const GOOD = 'refresh A1>B2 succeeded';

test.each([
  ['', 'missing'],
  [GOOD, 'B>A1'],
  [`${GOOD}, refresh B2>C3 rolled-back`, 'already-undone'],
  [`${GOOD}, refresh B2>C3 rolled-back, refresh B2>C3 refused`, 'already-undone'],
  [`${GOOD}, refresh B2>C3 cancelled`, 'already-undone'],
  [`${GOOD}, refresh B2>C3 cancelled mixed`, 'C>B2'],
  [`${GOOD}, refresh B2>C3 failed`, 'missing'],
  [`${GOOD}, refresh B2>C3 succeeded, rollback C3>B2 succeeded`, 'already-undone'],
  [`${GOOD}, rollback B2>A1 succeeded, rollback A1>A1 unchanged`, 'already-undone'],
  [`${GOOD}, rollback B2>A1 cancelled, rollback B2>A1 rolled-back`, 'B>A1'],
  [`${GOOD}, refresh B2>C3 trial-passed, refresh B2>C3 refused${', refresh B2>C3 planned'.repeat(12)}`, 'B>A1'],
])('a rollback after [%s]: %s', async (steps, way) => {
  expect(await wayAfter(steps)).toBe(way);
});

test.each([
  [`${GOOD}, refresh B2>C3 succeeded`, 'A', 'C>A1'],
  [`${GOOD}, refresh B2>B3 succeeded, refresh B3>C4 succeeded`, 'B', 'C>B3'],
  [`${GOOD}, refresh B2>B3 succeeded`, 'B', 'B>B3'],
  [`${GOOD}, rollback B2>A1 succeeded`, 'B', 'A>B2'],
  [`${GOOD}, refresh B2>C3 rolled-back`, 'C', 'missing'],
])('a rollback after [%s] to %s: %s', async (steps, imageId, way) => {
  expect(await wayAfter(steps, { imageId })).toBe(way);
});

test.each([
  [`${GOOD}, refresh B2>C3 rolled-back`, 'B>A1'],
  [`${GOOD}, refresh B2>C3 succeeded`, 'missing'],
  [`${GOOD}, rollback B2>A1 succeeded`, 'missing'],
])('a rollback that names the first refresh, after [%s]: %s', async (steps, way) => {
  expect(await wayAfter(steps, { undoes: 'run-0' })).toBe(way);
});
