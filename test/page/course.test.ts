import { expect, test } from 'vitest';
import { courseOf } from '../../cli/simulation/course.ts';
import type { TimelineRow } from '../../simulator/aws/context.ts';

const subject = { groups: ['web'], services: [], imageId: 'ami-new', control: 'i-control' };
const instance = (at: number, id: string, state: string) =>
  ({ at, type: 'instance', id, group: 'web', imageId: 'ami-old', state }) as TimelineRow;
const desired = (at: number, group: string, count: number): TimelineRow => ({
  at,
  type: 'desired',
  group,
  desired: count,
});
const phasesOf = (timeline: TimelineRow[]) =>
  courseOf(timeline, subject, 0, 100).lanes[0].changes.map(({ at, phase }) => `${at} ${phase}`);

test('a control is drawn as one from its launch, unless it never works', () => {
  const [launch, leave] = [instance(10, 'i-control', 'Pending:Wait'), instance(72, 'i-control', 'Terminating')];
  expect(phasesOf([launch, { at: 70, type: 'booted', id: 'i-control' }, leave])).toEqual(['10 control', '72 leaving']);
  expect(phasesOf([launch, leave])).toEqual(['10 broken', '72 leaving']);
});

test("a refresh's picture has its own groups' desired capacity at its start and at its end", () => {
  const timeline = [desired(0, 'web', 9), desired(0, 'other', 3), desired(5, 'web', 8), desired(50, 'web', 6)];
  expect(courseOf([...timeline, desired(200, 'web', 2)], subject, 10, 100).desired).toEqual({ atStart: 8, atEnd: 6 });
});
