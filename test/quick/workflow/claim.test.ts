import { describe, expect, it } from 'vitest';
import { readLocks, updatePauses } from '../../../core/workflow/documents/fleet-state.ts';
import { readHistory } from '../../../core/workflow/documents/history.ts';
import { type Bench, type Edit, onBench, START } from '../kit/index.ts';
import { Refresh, start } from '../kit/refresh.ts';

const second =
  (fields: object = {}): Edit =>
  (s) =>
    Object.assign(s.addFleet('blog').fleet, fields);
const oneAtATime: Edit = (s) => (s.config.maxConcurrent = 1);
const approved: Edit = (s) => (s.fleet.approval = true);

/** Why the claim was refused, or `plan`. */
async function claim(bench: Bench, input: object = {}): Promise<string> {
  const refresh = start(bench, input);
  const { next, record } = await refresh.step('Claim');
  const cause = record?.cause ?? (await refresh.run()).ending?.cause;
  return cause ? `${next} ${cause.code}: ${cause.message}` : `${next}`;
}

it('a claim stores the run and takes the lock, and does the same when it is repeated', () =>
  onBench([], async (bench) => {
    const refresh = start(bench, { reason: 'a patch' });
    for (const _ of [1, 2]) expect(await refresh.step('Claim')).toEqual({ runId: 'run-1', next: 'plan' });
    const { arn: execution } = refresh.execution;
    const stored = { id: 'run-1', execution, stage: 'planning', warnings: [], startedAt: START, fleet: bench.fleet };
    expect(await refresh.run()).toMatchObject({
      ...JSON.parse(JSON.stringify(stored)),
      request: { reason: 'a patch' },
    });
    const shop = { runId: 'run-1', execution, cluster: 'shop', rolling: true, since: START };
    expect(await readLocks(bench.table)).toEqual({ shop });
  }));

it.each([
  [{ force: 'yes', why: 1 }, /^fail bad-input: .*"force".*\n.*unknown key/],
  [{ fleet: 'shoop' }, /^fail bad-input: .*shoop/],
])('%j is refused, recorded and announced, with no lock', (input, expected) =>
  onBench([], async (bench) => {
    expect(await claim(bench, input)).toMatch(expected);
    const [{ record }] = await readHistory(bench.table, input.fleet ?? 'shop');
    expect(record).toMatchObject({ id: 'run-1', outcome: 'refused', imageId: null, groups: [] });
    expect(bench.notices).toEqual([{ type: 'record', record }]);
    expect(await readLocks(bench.table)).toEqual({});
  }),
);

it('a name that an earlier refresh had is refused', () =>
  onBench([], async (bench) => {
    const { execution } = start(bench);
    await new Refresh(bench, execution).finish();
    const { record } = await new Refresh(bench, { ...execution, startDate: new Date() }).step('Claim');
    expect(record?.cause).toEqual({ code: 'bad-input', message: expect.stringContaining('is named run-1') });
  }));

describe('while a refresh of the fleet shop is under way,', () => {
  const BLOG = { fleet: 'blog' };
  const SHARED = second({ cluster: 'shop' });
  const IN_CLUSTER = /^record busy: Fleet blog cannot start: fleet shop is being refreshed in cluster shop\. Wait/;

  it.each<[string, Edit[], object, RegExp]>([
    ['another refresh of that fleet is refused', [], {}, /^record busy: .*refresh run-1 of this fleet is under way/],
    ['a dry run of that fleet is refused', [], { dryRun: true }, /^record busy/],
    ['another fleet in its cluster is refused', [SHARED], BLOG, IN_CLUSTER],
    ['a rollback of another fleet in its cluster is refused', [SHARED], { ...BLOG, rollback: true }, IN_CLUSTER],
    ['a fleet past maxConcurrent is refused', [second(), oneAtATime], BLOG, /1 refreshes .* maxConcurrent is 1/],
  ])('%s', (_, edits, input, expected) =>
    onBench(edits, async (bench) => {
      await claim(bench);
      const locks = await readLocks(bench.table);
      expect(await claim(bench, input)).toMatch(expected);
      expect(await readLocks(bench.table)).toEqual(locks);
    }),
  );

  it.each<[string, Edit[], object, boolean | undefined]>([
    ['a fleet in another cluster rolls', [second()], BLOG, true],
    [
      'a refresh in its cluster that needs approval starts, and takes no slot',
      [second({ cluster: 'shop', approval: true })],
      BLOG,
      false,
    ],
    ['a queued refresh in its cluster starts, and takes no slot', [SHARED], { ...BLOG, awaitTurn: true }, false],
    [
      'a run in its cluster that only pins groups starts, and takes no slot',
      [SHARED],
      { ...BLOG, pinOnly: true },
      false,
    ],
    ['a dry run takes no lock', [SHARED], { ...BLOG, dryRun: true }, undefined],
  ])('%s', (_, edits, input, rolling) =>
    onBench(edits, async (bench) => {
      await claim(bench);
      expect(await claim(bench, input)).toBe('plan');
      const { shop, blog } = await readLocks(bench.table);
      expect([shop.runId, blog?.rolling]).toEqual(['run-1', rolling]);
    }),
  );

  it('a fleet in its cluster rolls if that refresh only awaits approval', () =>
    onBench([approved, SHARED, oneAtATime], async (bench) => {
      expect([await claim(bench), await claim(bench, BLOG)]).toEqual(['plan', 'plan']);
    }));

  it('a second fleet rolls if neither has a cluster', () =>
    onBench([(s) => s.withoutEcs(), (s) => delete s.addFleet('blog').fleet.cluster], async (bench) => {
      expect([await claim(bench), await claim(bench, BLOG)]).toEqual(['plan', 'plan']);
    }));

  it('of two claims for one cluster at the same moment, one gets it', () =>
    onBench([SHARED], async (bench) => {
      const results = await Promise.all([claim(bench), claim(bench, BLOG)]);
      expect(results.map((result) => result.split(':')[0]).sort()).toEqual(['plan', 'record busy']);
      expect(Object.keys(await readLocks(bench.table))).toHaveLength(1);
    }));
});

it('a rollback needs no approval, and goes over maxConcurrent and a pause', () =>
  onBench([second(), oneAtATime], async (bench) => {
    await start(bench).finish();
    await claim(bench, { fleet: 'blog' });
    await updatePauses(bench.table, () => ({ shop: { by: 'alice', since: START } }));
    bench.fleet.approval = { timeout: 60 };
    expect(await claim(bench, { rollback: true })).toBe('plan');
    expect((await readLocks(bench.table)).shop.rolling).toBe(true);
  }));

describe('a pause', () => {
  const pause = { by: 'alice', since: START };

  it.each<[object, object, string]>([
    [{ shop: pause }, {}, 'record paused: Fleet shop was paused by alice. Resume it first.'],
    [
      { '*': { ...pause, reason: 'a freeze', until: START + 1000 } },
      {},
      'record paused: Fleet shop was paused by alice until 2026-03-02T09:00:01.000Z (a freeze). Resume it first.',
    ],
    [{ shop: { ...pause, until: START } }, {}, 'plan'],
    [{ blog: pause }, {}, 'plan'],
    [{ shop: pause }, { dryRun: true }, 'plan'],
  ])('of %j decides whether the input %j is refused', (pauses, input, expected) =>
    onBench([], async (bench) => {
      await updatePauses(bench.table, () => pauses);
      expect(await claim(bench, input)).toBe(expected);
    }),
  );
});
