import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { layerArchive } from '../../infra/archives.ts';
import { folderWith, runCli } from '../support/cli.ts';
import { Scenario } from '../support/scenario.ts';

function withUserData(line: string, settings: object = {}): Scenario {
  const scenario = new Scenario();
  scenario.files['boot.sh.tpl'] += `${line}\n`;
  Object.assign(scenario.fleet.userData, settings);
  return scenario;
}

test.each([
  ['a template', withUserData('DB_PASSWORD=FAKE1hunter2'), 'shop: line 7 of boot.sh.tpl looks like a password'],
  ['a variable', withUserData('', { vars: { db_password: 'FAKE1hunter2' } }), 'shop: userData.vars.db_password looks'],
])('the layer is not built with a secret in %s', (_, scenario, message) => {
  const build = () => layerArchive(scenario.toDeployment());
  expect(build).toThrow(message);
  expect(build).not.toThrow('FAKE1hunter2');
});

test.each([
  ['is fetched at boot', withUserData('DB_PASSWORD=$(aws ssm get-parameter --name /db)')],
  ['is named by a variable', withUserData('fetch ${db_secret}', { vars: { db_secret: 'arn:aws:secretsmanager:db' } })],
  ['is only a guess', withUserData('TOKEN_ISSUER=shop1', { vars: { db_secret: 'prod/db-credentials' } })],
  ['is named by its ID', withUserData('DB_SECRET=prod-db-v2', { vars: { db_secret: 'rds!db-1234abcd' } })],
  ['comes from a lookup', withUserData('DB_PASSWORD="${media}"')],
  ['the fleet file accepts', withUserData('DB_PASSWORD=FAKE1hunter2', { ignoreLint: ['secret'] })],
])('the layer is built with a secret that %s', (_, scenario) => {
  expect(() => layerArchive(scenario.toDeployment())).not.toThrow();
});

test.each(['validate', 'synth --format cloudformation --out stack'])('%s refuses a secret', async (line) => {
  const folder = folderWith();
  withUserData('DB_PASSWORD=FAKE1hunter2').writeTo(folder);
  const { status, stderr } = await runCli(folder, line.split(' '));
  expect([status, stderr]).toEqual([2, expect.stringContaining('add secret to userData.ignoreLint')]);
  expect(existsSync(join(folder, 'stack'))).toBe(false);
});
