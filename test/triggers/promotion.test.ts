// Two accounts on one clock: staging proves an AMI, and production pulls the proof.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadDeployments } from '../../core/planning/deployment.ts';
import { readProofs, writeProofs } from '../../core/workflow/documents/proofs.ts';
import { DISPATCHER, whyNotTake } from '../../core/workflow/ledger/may-take.ts';
import { parseWorld } from '../../simulator/aws/world/index.ts';
import { type Operator, simulateAll } from '../../simulator/runner/index.ts';
import { withAccount } from '../support/account.ts';
import { folderWith } from '../support/cli.ts';
import { MINUTE, NEW_AMI, NEXT_AMI, Scenario } from '../support/scenario.ts';
import { ask, small } from './support.ts';

const STAGING = { account: '111122223333', region: 'us-east-1' };
const PROD = { account: '444455556666', region: 'eu-west-1' };
const SOAK = 20 * MINUTE;
const COPY = { ImageId: NEXT_AMI, Name: 'shop-copy', SourceImageId: NEW_AMI };
const BAN = { at: 16 * MINUTE, act: (operator: Operator) => ask(operator, { action: 'quarantine', imageId: NEW_AMI }) };

interface Side {
  scenario: Scenario;
  actions: { at: number; act(operator: Operator): unknown }[];
}

/** Staging gets the new AMI at second 5, and production a copy. `seen` is production's blocker at these minutes. */
async function promote(change: (staging: Side, prod: Side) => unknown = () => {}, minutes = [39]) {
  const [staging, prod]: Side[] = [small(), small()].map((scenario) => ({
    scenario: scenario.until(40 * MINUTE),
    actions: [],
  }));
  prod.scenario.world.events[0].image = { ...COPY };
  const environments = { staging: STAGING, prod: { ...PROD, after: { environment: 'staging', soak: `${SOAK}s` } } };
  staging.scenario.config.environments = environments;
  const seen: unknown[] = [];
  for (const minute of minutes) {
    const act = async (operator: Operator) => seen.push((await ask(operator, { action: 'status' })).fleets[0].blocker);
    prod.actions.push({ at: minute * MINUTE, act });
  }
  change(staging, prod);
  const deployments = loadDeployments(join(folderWith(staging.scenario), 'fleets.yaml'));
  const results = await simulateAll(
    [staging, prod].map(({ scenario, actions }, n) => ({
      deployment: deployments[n],
      world: parseWorld({ ...scenario.world, ...[STAGING, PROD][n] }),
      actions,
    })),
  );
  expect(results.flatMap(({ extras }) => extras.denials)).toEqual([]);
  const [before, after] = results.map(({ refreshes }) => refreshes);
  return { before, after, seen, outcomes: [before, after].map((records) => records.map(({ outcome }) => outcome)) };
}

test('a copy is taken once the soak is over, and status says what it waits for, where and until when', async () => {
  const { before, after, seen } = await promote(undefined, [1, 6, 15]);
  const soakedAt = Date.parse(before[0].endedAt) + SOAK * 1000;
  expect(after).toMatchObject([{ ...PROD, outcome: 'succeeded', imageId: NEXT_AMI }]);
  expect((Date.parse(after[0].startedAt) - soakedAt) / 1000).toSatisfy((late) => late >= 0 && late <= 5 * MINUTE + 5);
  const soaking = {
    code: 'soak',
    environment: 'staging',
    message: 'it is soaking in staging (account 111122223333, us-east-1)',
    until: new Date(soakedAt).toISOString(),
  };
  expect(seen).toEqual([
    expect.objectContaining({ code: 'unknown', message: expect.stringContaining('not reported yet') }),
    soaking,
    soaking,
  ]);
});

describe('production does not take an AMI', () => {
  test.each<[string, (staging: Side, prod: Side) => unknown, string[]]>([
    [
      'that was built on the proven one',
      (_, { scenario }) => (scenario.world.events[0].image.SourceInstanceId = 'i-1'),
      ['succeeded'],
    ],
    ['that no instance ran', ({ scenario }) => scenario.hosts(0), ['succeeded']],
    ['that staging was found running', ({ scenario }) => (scenario.launch.ImageId = NEW_AMI), []],
    ['that staging quarantined later', ({ actions }) => actions.push(BAN), ['succeeded']],
    [
      'that staging quarantined and then could not look at',
      ({ scenario, actions }) => {
        actions.push(BAN);
        scenario.fault('call-fails', {
          operation: 'ec2:DescribeInstances',
          code: 'InternalFailure',
          from: BAN.at + 30,
        });
      },
      ['succeeded'],
    ],
    [
      'that staging only tried',
      ({ scenario, actions }) => {
        scenario.world.events[0].silent = true;
        scenario.execute(10, { trialOnly: true });
        actions.push({ at: 30, act: (operator) => ask(operator, { action: 'pause' }) });
      },
      ['trial-passed'],
    ],
  ])('%s', async (_, change, inStaging) => {
    const { outcomes, seen } = await promote(change, [28]);
    expect(outcomes).toEqual([inStaging, []]);
    expect(seen).toMatchObject([{ code: 'after', environment: 'staging' }]);
  });

  test('that staging is rolling back as the soak ends', async () => {
    // Ten seconds before the tick at which production would start.
    const { outcomes } = await promote(({ scenario }) => scenario.execute(25 * MINUTE - 10, { rollback: true }));
    expect(outcomes).toEqual([['succeeded', 'succeeded'], []]);
  });

  test.each<[string, (staging: Side, prod: Side) => unknown, RegExp]>([
    [
      'whose service has stopped',
      ({ actions }) => actions.push({ at: 7 * MINUTE, act: ({ cloud }) => cloud.lambda.setDown(true) }),
      /last reported at/,
    ],
    [
      'that does not answer',
      (_, { scenario }) => scenario.fault('call-slow', { operation: 'sts:AssumeRole', seconds: 60 }),
      /no answer within/,
    ],
  ])('from a staging %s', async (_, change, why) => {
    const { outcomes, seen } = await promote(change);
    expect(outcomes).toEqual([['succeeded'], []]);
    expect(seen).toMatchObject([{ code: 'unknown', message: expect.stringMatching(why) }]);
  });
});

test.each([
  ['stands', undefined, ['succeeded', undefined]],
  ['was withdrawn meanwhile', { rollback: true }, ['refused', 'not-proven']],
])('after an approval, the proof is asked for again: it %s', async (_, input, ending) => {
  const { after } = await promote(({ scenario }, { actions }) => {
    scenario.config.environments.prod.overrides = { fleets: { shop: { approval: true } } };
    if (input) scenario.execute(32 * MINUTE, input);
    actions.push({ at: 38 * MINUTE, act: (operator) => ask(operator, { action: 'approve', fleet: 'shop' }) });
  }, []);
  expect(after.map(({ outcome, cause }) => [outcome, cause?.code])).toEqual([ending]);
});

test('a fresh host that fails in staging starts the soak again for production', async () => {
  const fail = ({ scenario }: Side) =>
    scenario.fault('boot-fails', { from: 10 * MINUTE }).execute(10 * MINUTE, { force: true });
  const { before, seen } = await promote(fail, [28]);
  expect([before[1].control, seen]).toMatchObject([{ result: 'failed' }, [{ code: 'soak' }]]);
  expect(Date.parse(seen[0].until)).toBeGreaterThanOrEqual(Date.parse(before[1].endedAt) + SOAK * 1000);
});

test('of several earlier environments, one without a proof is named first, and then the soak that ends last', () => {
  const afterEnvironments = [10, 30, 20].map((soak) => ({ ...STAGING, name: `after-${soak}`, soak }));
  const why = (lacking?: string) => {
    const hearings = afterEnvironments.map(({ name }) => [
      name,
      { fleets: new Map([['web', { proofs: name === lacking ? {} : { a: 0 } }]]) },
    ]);
    const knowledge = { now: 1000, ledgers: new Map(), bans: {}, upstream: new Map(hearings) };
    const fleet = { name: 'web', image: { minAge: 0 }, after: [], afterEnvironments };
    return whyNotTake(knowledge, fleet, { imageId: 'a', isNewImage: true }, DISPATCHER);
  };
  expect(why()).toMatchObject({ code: 'soak', environment: 'after-30', until: 30_000 });
  expect(why('after-20')).toMatchObject({ code: 'after', environment: 'after-20' });
});

test('a slow writer cannot bring back a proof that was withdrawn after it read the ledger', () =>
  withAccount(new Scenario(), async ({ table }) => {
    await writeProofs(table, 'web', 2000, { proofs: { kept: 1 } });
    await writeProofs(table, 'web', 1000, { proofs: { kept: 0, withdrawn: 1 } });
    expect((await readProofs(table)).fleets.get('web')).toEqual({ proofs: { kept: 1 } });
  }));
