// The judge must be able to fail. Each test forges one thing in a world that went well, and expects the rule to object.
import { beforeAll, expect, test } from 'vitest';
import type { TimelineRow } from '../../simulator/aws/context.ts';
import { NEW_AMI, OLD_AMI } from '../support/scenario.ts';
import type { Trace } from '../support/trace.ts';
import { type Played, playDraw } from './random-world.ts';
import { type Draw, drawFor } from './world-draw.ts';
import { judge } from './world-judge.ts';

/** Two hosts and one service, on default settings. */
function plainDraw(flaw?: Draw['flaw']): Draw {
  const { timing, assume } = drawFor(1);
  const work = {
    services: 1,
    tasksPerHost: 2,
    defined: false,
    healthChecks: false,
    stopsFirst: false,
    servesTarget: false,
    scalingTarget: undefined,
  };
  const fleet = {
    layout: 'one group',
    hosts: 2,
    ecs: true,
    kind: 'a numbered version',
    traits: [],
    ecsTraits: [],
    work,
    rollout: {},
    steps: undefined,
  };
  const troubles = { flaw, hazards: [], meddling: undefined, stops: undefined, isTry: false, isEmpty: false };
  return { ...fleet, ...troubles, timing, assume: { ...assume, hookHoldsRefresh: true } } as Draw;
}

let good: Played;
let broken: Played;

beforeAll(async () => {
  good = await playDraw(plainDraw(), 1);
  broken = await playDraw(plainDraw({ name: 'its boot fails', launches: undefined, ofOneService: false }), 1);
});

function rulesBrokenBy(played: Played, forge: (trace: Trace, draw: Draw) => unknown): string[] {
  const { timeline, refreshes, after } = played.trace;
  const trace = Object.assign(Object.create(played.trace), structuredClone({ timeline, refreshes, after }));
  const draw = structuredClone(played.draw);
  forge(trace, draw);
  return judge({ ...played, trace, draw }).map(({ rule }) => rule);
}

const hostsOf = (trace: Trace, image: string) => [
  ...new Set(trace.rows('instance').flatMap(({ id, imageId }) => (imageId === image ? [id] : []))),
];

function dropRows(trace: Trace, isDropped: (row: TimelineRow) => boolean): void {
  Object.assign(trace, { timeline: trace.timeline.filter((row) => !isDropped(row)) });
}

function dropTasksOfNewHosts(trace: Trace): void {
  const hosts = hostsOf(trace, NEW_AMI);
  dropRows(trace, (row) => row.type === 'task' && hosts.includes(row.host ?? ''));
}

test('the unaltered worlds pass', () => {
  expect([judge(good), judge(broken)]).toEqual([[], []]);
});

test('a proof counts only if the timeline has a healthy task on a new host', () => {
  expect(rulesBrokenBy(good, dropTasksOfNewHosts)).toEqual(expect.arrayContaining(['3 proven', '3 evidence']));
});

test("the service's own warnings do not excuse a good AMI that was not published", () => {
  const rules = rulesBrokenBy(good, ({ after, refreshes }) => {
    after.Parameters = [];
    refreshes[0]?.warnings.push({ code: 'not-published', message: '' }, { code: 'unproven', message: '' });
  });
  expect(rules).toEqual(['3 published']);
});

test('a Spot reclaim excuses the tasks of the reclaimed host, and of no other', () => {
  const killTasksAndReclaim = (reclaimed: number) => (trace: Trace) => {
    const hosts = hostsOf(trace, OLD_AMI);
    const end = trace.rows('instance').findLast(({ id }) => id === hosts[0]);
    Object.assign(end as object, { tasksKilled: 1 });
    trace.timeline.push({ at: 0, type: 'spot', id: hosts[reclaimed] as string });
  };
  expect(rulesBrokenBy(good, killTasksAndReclaim(0))).toEqual([]);
  expect(rulesBrokenBy(good, killTasksAndReclaim(1))).toEqual(['1 tasks killed']);
});

test('a quarantine needs a flaw in the drawn world', () => {
  expect(rulesBrokenBy(broken, (_, draw) => Object.assign(draw, { flaw: undefined }))).toContain('8 blamed');
});

test('a broken AMI must be quarantined, whatever the message says', () => {
  const rules = rulesBrokenBy(broken, ({ refreshes: [record] }) => {
    const cause = { code: 'boot-failed', message: 'One crashed, and no other could be brought onto a new instance.' };
    Object.assign(record as object, { quarantined: undefined, cause });
  });
  expect(rules).toContain('8 not blamed');
});

test('a quarantined AMI is not tried again', () => {
  expect(rulesBrokenBy(broken, ({ refreshes }) => refreshes.push(...refreshes))).toContain('8 retry');
});

test('the last old host stays until its service has run on a new one', () => {
  expect(rulesBrokenBy(good, dropTasksOfNewHosts)).toContain('2 last old host');
});

test('a success must wait for the default bake', () => {
  const rules = rulesBrokenBy(good, ({ refreshes: [record] }) =>
    Object.assign(record as object, { endedAt: new Date(Date.parse(record?.endedAt ?? '') - 120_000).toISOString() }),
  );
  expect(rules).toContain('3 bake');
});

test('a control that passed must be a fresh host of the old AMI', () => {
  const naming = (image: string) => (trace: Trace) =>
    Object.assign(trace.refreshes[0]?.control as object, { instanceId: hostsOf(trace, image)[0] });
  expect(rulesBrokenBy(broken, naming(OLD_AMI))).toEqual(['8 control']);
  expect(rulesBrokenBy(broken, naming(NEW_AMI))).toEqual(['8 control']);
});
