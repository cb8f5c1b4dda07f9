import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { type Files, folderWith, shop } from './support.ts';

const FLEET: Files = {
  'fleets.yaml': shop('discover: { db: { parameter: /db }, unused: { parameter: /x } }', 'userData: { template: t }'),
  t: '#!/bin/sh\necho ${fleet} ${db}',
};

/** Runs the built command with no AWS settings at all. */
function run(command: string, files: Files, input?: string) {
  const cwd = folderWith(files);
  const env = { HOME: cwd, AWS_EC2_METADATA_DISABLED: 'true' };
  const args = [resolve('dist/cli/main.js'), ...command.split(' ')];
  return spawnSync(process.execPath, args, { cwd, env, input, encoding: 'utf8' });
}

test('validate exits with 2 on a problem, and lists it in JSON too', () => {
  expect(run('validate', FLEET)).toMatchObject({ status: 0, stdout: 'fleets.yaml is valid. Fleet: shop.\n' });
  const { status, stdout } = run('validate --json', { ...FLEET, t: '${nope}' });
  expect(status).toBe(2);
  expect(JSON.parse(stdout)).toEqual({ valid: false, problems: [expect.stringMatching(/^t:1:/)] });
});

test('render needs AWS only for variables that are used and not given', () => {
  expect(run('render shop --var db=a=b', FLEET)).toMatchObject({ status: 0, stdout: '#!/bin/sh\necho shop a=b' });
  const { status, stderr } = run('render shop --region us-east-1', FLEET);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^No usable AWS credentials.* add --var db=…\n$/);
});

test('render names a misspelt fleet', () => {
  expect(run('render shoop', FLEET)).toMatchObject({ status: 2, stderr: expect.stringContaining('mean "shop"') });
});

test('lint reads standard input, and fails only on an error', () => {
  const warned = run('lint -', {}, '#!/bin/sh\nstart ecs\n');
  expect(warned).toMatchObject({ status: 0, stdout: expect.stringMatching(/^stdin:2: warning upstart-command: /) });
  expect(run('lint f', { f: 'date' }).status).toBe(1);
  expect(run('lint gone', {}).status).toBe(2);
});
