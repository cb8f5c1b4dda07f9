// How stored documents are read, written and migrated.
import { describe, expect, test } from 'vitest';
import { readLedgers, readState, updateLedger } from '../../../core/workflow/documents/fleet-state.ts';
import { readProofs, writeProofs } from '../../../core/workflow/documents/proofs.ts';
import { readRun, updateRun, updateSignals } from '../../../core/workflow/documents/runs.ts';
import { changeLedger, publishProofsOf } from '../../../core/workflow/promotion.ts';
import { type Loose, onBench, START } from '../kit/index.ts';
import { beFollowed, proof, quarantine, store } from '../kit/ledger.ts';

describe('a run that the first release stored', () => {
  const readBack = (stored: object) =>
    onBench([], async ({ table }) => {
      await table.put({ pk: 'run#old', sk: 'run' }, stored, 0);
      return (await readRun(table, 'old')).body;
    });

  test('gets the settings that it lacks, with values that keep its behaviour', async () => {
    const stored = { id: 'old', request: { force: true }, fleet: { name: 'shop', rollout: { trial: { hosts: 1 } } } };
    expect(await readBack(stored)).toEqual({
      id: 'old',
      request: { force: true, trialOnly: false },
      fleet: { name: 'shop', rollout: { pause: 0, trial: { hosts: 1, required: false } } },
    });
  });

  test('keeps those that it has', async () => {
    const stored = { request: { trialOnly: true }, fleet: { rollout: { pause: 60, trial: { required: true } } } };
    expect(await readBack(stored)).toEqual(stored);
  });
});

test('a ledger that the first release stored is migrated when all state is read at once', () =>
  onBench([], async ({ table }) => {
    const attempts = [{ imageId: 'A', outcome: 'succeeded', endedAt: 1, provenAt: 1 }];
    await table.put({ pk: 'state', sk: 'fleet#shop' }, { attempts }, 0);
    await table.put({ pk: 'state', sk: 'from-a-later-release' }, {}, 0);
    const { ledgers, ...others } = await readState(table);
    expect([...ledgers]).toMatchObject([['shop', { proofs: [{ imageId: 'A', soakingSince: 1 }] }]]);
    expect(others).toEqual({ locks: {}, pauses: {}, bans: {} });
  }));

test.each([
  [10, 10, 0],
  [11, 0, 1],
])('the ledgers of %i fleets are read with %i single reads and %i queries', (count, reads, queries) =>
  onBench([], async (bench) => {
    await store(bench, { proofs: [proof('A')] }, 'fleet-3');
    bench.calls.length = 0;
    const names = Array.from({ length: count }, (_, n) => `fleet-${n}`);
    expect((await readLedgers(bench.table, names)).get('fleet-3').proofs).toHaveLength(1);
    expect(['dynamodb:GetItem', 'dynamodb:Query'].map((call) => bench.inputsOf(call).length)).toEqual([reads, queries]);
  }),
);

test('a ledger is not written for a change that makes no difference once it is stored', () =>
  onBench([], async (bench) => {
    await store(bench, { proofs: [proof('A')] });
    await updateLedger(bench.table, 'shop', (ledger) => ({ ...ledger, refusal: undefined }));
    expect(bench.inputsOf('dynamodb:PutItem')).toHaveLength(1);
  }));

test('a run that has expired is not brought back by an update', () =>
  onBench([], async ({ table }) => {
    await updateRun(table, 'gone', (run) => ({ ...run, errors: 0 }));
    expect(await readRun(table, 'gone')).toBeUndefined();
  }));

test("a run's signals are kept for as long as an ended run", () =>
  onBench([], async ({ table, cloud }) => {
    await updateSignals(table, 'run-1', () => ({ taskToken: 'token' }));
    const [{ expiresAt }]: Loose = cloud.account.platform.tables.items('test');
    expect((expiresAt.N - START / 1000) / 86_400).toBe(420);
  }));

describe('the proofs for later environments', () => {
  const withProof = (ledger: Loose) => ({ ...ledger, proofs: [proof('A', 5)] });

  test('are written when a ledger change alters a proof, and only then', () =>
    onBench([], async (bench) => {
      beFollowed(bench);
      await changeLedger(bench, 'shop', (ledger) => ({ ...ledger, quarantines: [quarantine('B')] }));
      expect((await readProofs(bench.table)).fleets.size).toBe(0);
      await changeLedger(bench, 'shop', withProof);
      expect([...(await readProofs(bench.table)).fleets]).toEqual([['shop', { proofs: { A: 5 } }]]);
      bench.calls.length = 0;
      await changeLedger(bench, 'shop', withProof);
      expect(bench.inputsOf('dynamodb:PutItem')).toEqual([]);
    }));

  test('are not written without a later environment, or for a fleet that has left the fleet file', () =>
    onBench([], async (bench) => {
      await changeLedger(bench, 'shop', withProof);
      beFollowed(bench);
      await publishProofsOf(bench, 'removed');
      expect((await readProofs(bench.table)).fleets.size).toBe(0);
    }));

  test('are replaced by a writer that read the ledger in the same millisecond as the last', () =>
    onBench([], async ({ table }) => {
      await writeProofs(table, 'shop', 7, { proofs: {} });
      await writeProofs(table, 'shop', 7, { proofs: { A: 1 } });
      await table.put({ pk: 'proofs', sk: 'from-a-later-release' }, {}, 0);
      expect(await readProofs(table)).toEqual({ fleets: new Map([['shop', { proofs: { A: 1 } }]]) });
    }));
});
