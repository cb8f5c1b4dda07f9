import type { Context } from 'aws-lambda';
import { describe, expect, test, vi } from 'vitest';
import { checkRemoval, checkUpdate, tableFor } from '../../cli/stack/checks.ts';
import { connect } from '../../core/aws/connection.ts';
import { readParameters, writeParameter } from '../../core/aws/parameters.ts';
import { messageOf } from '../../core/model/errors.ts';
import { servedBy } from '../../core/triggers/dispatch/guard.ts';
import { updateLocks } from '../../core/workflow/documents/fleet-state.ts';
import { type Run, writeRun } from '../../core/workflow/documents/runs.ts';
import { SERVICE_PARAMETER, TABLE_PARAMETER } from '../../functions/catalog.ts';
import { createHandler } from '../../functions/guard.ts';
import type { Runtime } from '../../functions/runtime.ts';
import { type TestAccount, withAccount } from '../support/account.ts';
import { Scenario } from '../support/scenario.ts';
import { bare } from './support.ts';

const STRANDED = expect.stringMatching(/^A refresh is under way.*Fleets: shop$/);
const MOVED = expect.stringMatching(/in the table test, and this would move it to new. Give --table test /);

/** `shop` is being refreshed by the service at `deployed`. */
function duringRefresh<Result>(
  body: (account: TestAccount) => Promise<Result>,
  deployed: object | null = { table: 'test' },
) {
  return withAccount(new Scenario(), async (account) => {
    await updateLocks(account.table, () => ({ shop: { runId: 'r', execution: 'e', rolling: true, since: 0 } }));
    if (deployed) await writeParameter(account.aws, SERVICE_PARAMETER, JSON.stringify(deployed), { overwrite: false });
    return body(account);
  });
}

function guardIn({ aws, cloud }: TestAccount, table: string, runtime: Partial<Runtime> = {}) {
  const handler = createHandler({
    env: { SERVICE: JSON.stringify({ table, region: aws.region }) },
    clientSettings: cloud.gateway.connect(cloud.gateway.administrator).clientSettings,
    fetch,
    readFile: () => '{}',
    writeLog() {},
    ...runtime,
  });
  return (event: object) => handler(event, {} as Context);
}

/** Why CloudFormation is told that it failed, or that it succeeded. Its URL fails the first time. */
async function answerTo(account: TestAccount, RequestType: string, properties: { Table?: string }, runtime = {}) {
  const requests: Request[] = [];
  const guard = guardIn(account, properties.Table ?? 'test', {
    fetch: async (url, init) => new Response(null, { status: requests.push(new Request(url, init)) > 1 ? 200 : 503 }),
    ...runtime,
  });
  await guard({ RequestType, RequestId: 'q', ResponseURL: 'https://stack.invalid/', ResourceProperties: properties });
  return requests;
}

async function verdictOf(requests: Request[]): Promise<string> {
  expect(requests.map(({ method, headers }) => [method, headers.get('content-type')])).toEqual(
    Array(2).fill(['PUT', null]),
  );
  const { Status, Reason, RequestId } = await requests[1].json();
  expect([RequestId, Status]).toEqual(['q', Reason ? 'FAILED' : 'SUCCESS']);
  return Reason ?? Status;
}

test.each([
  ['Create', expect.stringContaining('and not prod (account 444455556666, eu-west-1)')],
  ['Delete', 'SUCCESS'],
])("in another account than its environment's, a stack can only be deleted: %s", async (type, verdict) => {
  const readFile = () =>
    JSON.stringify({ environment: { name: 'prod', account: '444455556666', region: 'eu-west-1' } });
  const requests = await withAccount(new Scenario(), (account) =>
    answerTo(account, type, { Table: 'test' }, { readFile }),
  );
  expect(await verdictOf(requests)).toEqual(verdict);
});

describe('during a refresh of shop, CloudFormation', () => {
  test.each([
    ['may keep shop', 'Update', { Fleets: ['shop'], Table: 'test' }, 'SUCCESS'],
    ['may not drop shop', 'Update', { Fleets: ['cart'], Table: 'test' }, STRANDED],
    ['may not drop shop in the upgrade that adds the guard', 'Create', { Fleets: ['cart'], Table: 'test' }, STRANDED],
    ['may not move to a new, empty table', 'Update', { Fleets: ['shop'], Table: 'new' }, MOVED],
    [
      'may delete an update guard when it rolls an update back',
      'Delete',
      { Fleets: ['cart'], Table: 'new' },
      'SUCCESS',
    ],
    ['may update the deletion guard', 'Update', {}, 'SUCCESS'],
    ['may not delete the stack', 'Delete', {}, STRANDED],
    ['may not delete a stack of the first release', 'Delete', { Fleets: ['shop'] }, STRANDED],
  ])('%s', async (_, type, properties, verdict) => {
    expect(await verdictOf(await duringRefresh((account) => answerTo(account, type, properties)))).toEqual(verdict);
  });

  test.each([
    ['may install the service where there is none', 'Create', { Fleets: [], Table: 'new' }, null, 'SUCCESS'],
    ['may not delete a stack that has lost its parameter', 'Delete', {}, null, STRANDED],
    ['may delete a stack whose table is gone', 'Delete', {}, { table: 'gone' }, 'SUCCESS'],
  ])('%s', async (_, type, properties, deployed, verdict) => {
    const requests = await duringRefresh((account) => answerTo(account, type, properties), deployed);
    expect(await verdictOf(requests)).toEqual(verdict);
  });

  test('gets an answer even if the guard function cannot start', async () => {
    const requests = await duringRefresh((account) => answerTo(account, 'Create', {}, { env: {} }));
    expect(await verdictOf(requests)).toContain('SERVICE');
  });
});

describe('during a refresh of shop, Terraform', () => {
  test.each([
    ['may keep shop', { Fleets: ['shop'], Table: 'test' }, undefined],
    ['may not drop shop', { Fleets: [], Table: 'test' }, STRANDED],
    ['may not move to another table', { Fleets: ['shop'], Table: 'new' }, MOVED],
    ['may create the deletion guard', { tf: { action: 'create' } }, undefined],
    ['may not destroy, even after a refused move has changed the guard', { tf: { action: 'delete' } }, STRANDED],
  ])('%s', async (_, event, verdict) => {
    expect(await duringRefresh((account) => guardIn(account, 'new')(event).catch(messageOf))).toEqual(verdict);
  });

  test("waits for the guard's new policy to take effect", async () => {
    const verdict = await duringRefresh((account) => {
      const policies: { Statement: { Effect: string; Action: string; Resource: string } }[] = [];
      setTimeout(() => policies.push({ Statement: { Effect: 'Allow', Action: '*', Resource: '*' } }), 12_000);
      const { clientSettings } = account.cloud.gateway.connect({ arn: 'guard', policies, service: false });
      return guardIn(account, 'test', { clientSettings })({ Fleets: [], Table: 'test' }).catch(messageOf);
    });
    expect(verdict).toEqual(STRANDED);
  });
});

describe('during a refresh of shop, the command line', () => {
  const shop = new Scenario().toDeployment();

  test('refuses beforehand what the guard would refuse', async () => {
    const verdicts = await duringRefresh(({ aws }) => {
      const checks = [checkRemoval(aws), checkUpdate(aws, bare, undefined), checkUpdate(aws, shop, 'new')];
      return Promise.all([...checks, checkUpdate(aws, shop, undefined)].map((check) => check.catch(messageOf)));
    });
    expect(verdicts).toEqual([STRANDED, STRANDED, MOVED, undefined]);
  });

  test('keeps a table that an earlier deploy was given, and passes none if the stack made its own', async () => {
    const leftOut = ({ aws }: TestAccount) => tableFor(aws, undefined);
    expect(await duringRefresh(leftOut, { table: 'test', isExistingTable: true })).toBe('test');
    expect(await duringRefresh(leftOut)).toBeUndefined();
  });

  test("warns and leaves it to the guard, for a caller who may only assume CDK's roles", async () => {
    const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    await duringRefresh(({ aws, cloud }) =>
      checkRemoval(connect(aws, cloud.gateway.connect({ arn: 'ci', policies: [], service: false }).clientSettings)),
    );
    const printed = stderr.mock.calls.join();
    stderr.mockRestore();
    expect(printed).toContain('Cannot see whether a refresh is under way');
  });
});

describe('a deploy during a refresh of shop', () => {
  const BOUNDARY = 'arn:aws:iam::111122223333:policy/boundary';
  const IMAGE = { image: { parameter: '/images/shop' } };

  /** What the guard says to a change of the fleet's settings, or of the file's own. */
  function verdictOn(before: object, after: object, { run = {}, file = {}, deployed = {} } = {}): Promise<unknown> {
    const [running, next] = [before, after].map((settings) => {
      const scenario = new Scenario();
      Object.assign(scenario.fleet, settings);
      if (settings === after) Object.assign(scenario.config, file);
      return scenario.toDeployment();
    });
    const { fleets: Fleets, grants: Grants, permissionsBoundary: Boundary } = servedBy(next, 'test');
    return duringRefresh(
      async (account) => {
        await writeRun(account.table, { id: 'r', fleet: running.fleets[0], request: {}, ...run } as Run, 0);
        return guardIn(account, 'test')({ Fleets, Grants, Boundary, Table: 'test' }).catch(messageOf);
      },
      { table: 'test', ...deployed },
    );
  }

  test.each([
    [{}, { group: 'other' }, 'the right to change the group shop-hosts'],
    [{}, { cluster: 'other' }, 'the right to drain hosts in the cluster shop'],
    [{}, { launchTemplate: 'lt-00000000000000001' }, 'the right to change any launch template'],
    [IMAGE, {}, 'the right to read the AMIs in the parameter /images/shop'],
  ])('may not go from %j to %j', async (before, after, loss) => {
    expect(await verdictOn(before, after)).toContain(`Fleets: shop (it would lose ${loss})`);
  });

  test('may change what the refresh does not need, or no longer needs', async () => {
    expect(await verdictOn({}, { rollout: { batchSize: 1 }, publish: '/shop' })).toBeUndefined();
    expect(await verdictOn({ launchTemplate: 'lt-00000000000000001' }, {})).toBeUndefined();
    expect(await verdictOn(IMAGE, {}, { run: { launch: { groups: {} } } })).toBeUndefined();
  });

  test.each([
    [null, expect.stringContaining(`whatever ${BOUNDARY} does not allow`)],
    [BOUNDARY, undefined],
    [undefined, undefined],
  ])(
    'that sets a permissions boundary is judged by the one that was deployed: %s',
    async (permissionsBoundary, verdict) => {
      const options = { file: { permissionsBoundary: BOUNDARY }, deployed: { permissionsBoundary } };
      expect(await verdictOn({}, {}, options)).toEqual(verdict);
    },
  );
});

describe('a first install', () => {
  const OF_FIRST_RELEASE = 'FleetRefresh-ServiceTable0A1B2C3D-1XYZ';

  function withTables<Result>(
    names: string[],
    lastUsed: string | undefined,
    body: (account: TestAccount) => Promise<Result>,
  ) {
    return withAccount(new Scenario(), async (account) => {
      for (const name of names)
        account.cloud.account.platform.tables.create({ name, partitionKey: 'pk', sortKey: 'sk' });
      if (lastUsed) await writeParameter(account.aws, TABLE_PARAMETER, lastUsed, { overwrite: false });
      return body(account);
    });
  }

  test.each([
    [
      'is refused if the table of the last installation still exists',
      ['a', 'b', 'old'],
      'old',
      expect.stringContaining('Give --table old '),
    ],
    [
      'is refused if the table of the first release still exists',
      [OF_FIRST_RELEASE],
      undefined,
      expect.stringContaining(OF_FIRST_RELEASE),
    ],
    ['goes on once that table is deleted', [OF_FIRST_RELEASE], 'old', undefined],
    ['goes on if the only table is its own', ['new'], 'new', undefined],
  ])('%s', async (_, tables, lastUsed, verdict) => {
    const ask = (account: TestAccount) => guardIn(account, 'new')({ Fleets: [], Table: 'new' }).catch(messageOf);
    expect(await withTables(tables, lastUsed, ask)).toEqual(verdict);
  });

  test('with a named table remembers it, and gives the silent-lock alarm its first data', async () => {
    const lines: string[] = [];
    const env = { SERVICE: JSON.stringify({ table: 'named', region: 'us-east-1', isExistingTable: true }) };
    const remembered = await withTables(['old'], 'old', async (account) => {
      await guardIn(account, 'named', { env, writeLog: (line) => void lines.push(line) })({
        Fleets: [],
        Table: 'named',
      });
      return (await readParameters(account.aws, [TABLE_PARAMETER])).get(TABLE_PARAMETER)?.value;
    });
    expect(remembered).toBe('named');
    expect(lines.map((line) => JSON.parse(line).SilentLocks)).toEqual([0]);
  });

  test('by the deploy command adopts the table that was left, and does not choose among several', async () => {
    const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    const choose = ({ aws }: TestAccount) => tableFor(aws, undefined).catch(messageOf);
    const choices = [
      await withTables(['old'], 'old', choose),
      await withTables([], undefined, choose),
      await withTables([OF_FIRST_RELEASE, 'fleet-refresh-table'], undefined, choose),
    ];
    stderr.mockRestore();
    expect(choices).toEqual(['old', undefined, expect.stringContaining('Give --table NAME')]);
  });
});
