// The built command line, up to where it would hand over to the CDK toolkit.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refuseOldToolkit } from '../../cli/stack/cdk-toolkit.ts';
import { checkPolicySizes } from '../../infra/iam/sizes.ts';
import { createApp, createStack } from '../../infra/stack.ts';
import manifest from '../../package.json' with { type: 'json' };
import lock from '../../package-lock.json' with { type: 'json' };
import { terminalFor } from '../cli/support.ts';
import { folderWith, runCli } from '../support/cli.ts';
import { small } from '../triggers/support.ts';
import { manyFleets, manyFleetsFile, PLACE } from './support.ts';

test('deploy and remove refuse before the toolkit starts', async () => {
  const scenario = small().manual();
  scenario.fleet.approval = true;
  const { folder, run, json } = await terminalFor(scenario);
  const fleets = { cart: { group: 'cart', image: { name: 'cart-*' } } };
  const notify = { topic: 'arn:aws:sns:eu-west-1:111122223333:pager' };
  writeFileSync(join(folder, 'cart.yaml'), JSON.stringify({ fleets }));
  writeFileSync(join(folder, 'ireland.yaml'), JSON.stringify({ fleets, notify }));
  await run('start shop --detach');
  await expect.poll(async () => (await json('status')).fleets[0].run, { timeout: 30_000 }).toBeDefined();

  const lines = ['remove --yes', 'deploy --yes --config cart.yaml', 'deploy --yes --config ireland.yaml'];
  expect(await Promise.all(lines.map((line) => run(line)))).toMatchObject([
    { status: 1, stderr: expect.stringMatching(/^A refresh is under way.*Fleets: shop\n$/) },
    { status: 1, stderr: expect.stringMatching(/^A refresh is under way.*Fleets: shop\n$/) },
    { status: 2, stderr: expect.stringMatching(/^The stack is in us-east-1.*\n {2}arn:aws:sns:eu-west-1/) },
  ]);
});

test('validate refuses policies that fit in no region', async () => {
  const folder = folderWith();
  writeFileSync(join(folder, 'fleets.yaml'), JSON.stringify(manyFleetsFile(200, 50)));
  const { status, stdout } = await runCli(folder, ['validate', '--json']);
  expect([status, JSON.parse(stdout).problems]).toEqual([2, [expect.stringContaining('than IAM lets the')]]);
});

test('policies that fit only in some regions get a warning', () => {
  expect(checkPolicySizes(manyFleets(150))).toEqual([]);
  expect(checkPolicySizes(manyFleets(205))).toEqual([expect.stringMatching(/^In a region with a long name/)]);
});

test('the CDK toolkit and library may both be any 2.x, and the locked toolkit is new enough for the locked library', () => {
  expect([manifest.dependencies['aws-cdk'], manifest.peerDependencies['aws-cdk-lib']]).toEqual(
    Array(2).fill(expect.stringMatching(/^\^2\./)),
  );
  const app = createApp({ outdir: folderWith(), autoSynth: false });
  createStack(app, PLACE);
  const needed = app.synth().manifest.minimumCliVersion;
  expect(() => refuseOldToolkit(lock.packages['node_modules/aws-cdk'].version, needed)).not.toThrow();
  expect(() => refuseOldToolkit('2.999.0', needed)).toThrow('npm update aws-cdk');
});
