import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { joinReports } from '../../cli/simulation/report.ts';
import { parseWorlds } from '../../simulator/aws/world/index.ts';
import { folderWith, runCli, serveCli } from '../support/cli.ts';
import { Scenario } from '../support/scenario.ts';
import { terminalAt } from './support.ts';

const STAGING = { account: '111122223333', region: 'us-east-1' };
const PROD = { account: '444455556666', region: 'eu-west-1' };

test('in the example, a good AMI reaches production and a broken one stops at staging', async () => {
  const folder = folderWith();
  const { status, stdout, stderr } = await runCli(folder, [
    'simulate',
    '--example',
    'environments',
    '--html',
    'page.html',
  ]);
  expect([status, stderr]).toEqual([0, 'Wrote page.html\n']);
  expect(stdout).toMatch(
    /succeeded in staging at \w+; succeeded in prod.*\n.*rolled-back in staging at \w+; never started in prod/,
  );
  // The plain refresh is shown until its tasks are back, which is 23 s after its last host has joined.
  expect(stdout.match(/^ +Time +\w+ +(\w+)$/m)[1]).toBe('1m50s');
  expect(readFileSync(join(folder, 'page.html'), 'utf8')).toMatch(
    /<h3>staging \(account 1111.*<h3>prod \(account 4444/s,
  );
});

test('commands pick their environment from their credentials, and refuse credentials of another one', async () => {
  const scenario = new Scenario().hosts(1).manual();
  scenario.config.environments = {
    staging: STAGING,
    prod: { ...PROD, overrides: { fleets: { shop: { group: 'other' } } } },
  };
  const folder = folderWith(scenario);
  writeFileSync(join(folder, 'world.json'), JSON.stringify({ ...scenario.world, accounts: [STAGING, PROD] }));
  const { env, accounts } = await serveCli(folder, ['--world', 'world.json']);
  const [staging, prod] = [env, accounts[1].env].map((each) => terminalAt(folder, each));
  const refused = (message: RegExp) => ({ status: 2, stdout: '', stderr: expect.stringMatching(message) });

  expect((await staging.json('plan')).plans).toMatchObject([{ problems: [] }]);
  expect((await prod.json('plan', 1)).plans).toMatchObject([{ problems: [{ code: 'group-not-found' }] }]);
  expect(await staging.run('start shop --env prod')).toMatchObject(
    refused(/account 111122223333, us-east-1, and not prod/),
  );
  expect(await prod.run('deploy --region us-east-1')).toMatchObject(refused(/444455556666, us-east-1, and not any of/));
  expect(
    (await terminalAt(folder, { ...prod.env, AWS_REGION: undefined }).json('history --env prod')).refreshes,
  ).toEqual([]);

  // Without the fleet file, the stack says which environment it is.
  renameSync(join(folder, 'fleets.yaml'), join(folder, 'moved.yaml'));
  expect(await staging.run('pause --env prod')).toMatchObject(refused(/holds staging, and not prod/));
  expect((await staging.run('status --region eu-west-1')).stderr).toContain('has nothing in eu-west-1');
});

test('keys beside `accounts` are defaults for each account, and all accounts share the latest start time', () => {
  const accounts = [
    { ...STAGING, pageSize: 1, startTime: '2020-01-02T00:00:00Z' },
    { ...PROD, startTime: '2020-01-01T00:00:00Z' },
    { region: 'eu-west-1' },
  ];
  const worlds = parseWorlds({ until: 60, pageSize: 2, accounts });
  expect(worlds).toMatchObject(
    [1, 2, 2].map((pageSize) => ({ pageSize, until: 60, startTime: '2020-01-02T00:00:00Z' })),
  );
});

test.each([
  [{ accounts: [] }, 'accounts must be a list of 1 to 20'],
  [{ accounts: [STAGING, {}] }, 'accounts[1] repeats 111122223333 in us-east-1'],
  [{ accounts: [STAGING, 5] }, 'accounts[1] must be a mapping'],
  [{ accounts: [STAGING, { ...PROD, pageSize: 0 }] }, 'accounts[1].pageSize must be at least 1'],
  [{ accounts: [STAGING], pageSize: 0 }, 'world: pageSize must be at least 1'],
])('a mistake in `accounts` is reported with its position (%#)', (world, message) => {
  expect(() => parseWorlds(world)).toThrow(message);
});

test('the report covers all accounts, in order of time', () => {
  const report = (world: object, at: number, apiCalls: object) => ({
    world,
    refreshes: [{ startedAt: `${at}` }],
    timeline: [{ at }],
    usage: { apiCalls, deniedCalls: at, maxHistoryEvents: at },
  });
  expect(joinReports([report(STAGING, 2, { a: 1, b: 1 }), report(PROD, 1, { b: 2 })])).toMatchObject({
    refreshes: [{ startedAt: '1' }, { startedAt: '2' }],
    timeline: [
      { at: 1, ...PROD },
      { at: 2, ...STAGING },
    ],
    world: { accounts: [STAGING, PROD] },
    usage: { apiCalls: { a: 1, b: 3 }, deniedCalls: 3, maxHistoryEvents: 2 },
  });
});
