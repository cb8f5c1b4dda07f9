import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { type Exit, folderWith, startCli } from '../support/cli.ts';
import { Scenario } from '../support/scenario.ts';
import { refusedBy, terminalAt, terminalFor, terminalIn } from './support.ts';

async function failsInOneLine(exit: Promise<Exit>, status: number, message: RegExp): Promise<void> {
  const { stderr, ...rest } = await exit;
  expect({ ...rest, lines: stderr.split('\n') }).toEqual({
    status,
    stdout: '',
    lines: [expect.stringMatching(message), ''],
  });
}

test('a misspelt fleet, a bad flag, a denied call and an expired session each give a one-line error', async () => {
  const terminal = await terminalFor(new Scenario().manual());
  for (const command of ['plan', 'start', 'watch', 'history', 'cleanup'])
    await failsInOneLine(terminal.run(`${command} shpo --json`), 2, /"shpo"\. Did you mean "shop"\?$/);
  await failsInOneLine(terminal.run('start shop --image newest'), 2, /--image.*an AMI's ID/);
  await failsInOneLine(terminal.run('pause --until tomorrow'), 2, /^--until: /);
  await failsInOneLine(terminal.run('cancel shop'), 1, /nothing to cancel/);

  const denial = 'User: alice is not authorized to perform: it';
  for (const [service, words] of [
    ['lambda', 'start shop'],
    ['dynamodb', 'history shop'],
    ['autoscaling', 'init --force'],
    ['ec2', 'plan'],
  ]) {
    const denied = await refusedBy(terminal, service, `${denial}. Encoded authorization failure message: abc`);
    await failsInOneLine(denied.run(words), 1, /^AWS denied a call: User: alice .* it\. Use credentials/);
  }
  const readOnly = await refusedBy(terminal, 'ec2:RunInstances', denial);
  expect((await readOnly.json('plan')).plans[0].change.warnings).toMatchObject([{ code: 'dry-run' }]);
  const expired = await refusedBy(terminal, 'ssm', 'The security token is expired', 'ExpiredTokenException');
  await failsInOneLine(expired.run('status'), 1, /token is expired\)\. Sign in again/);
});

test('a missing stack, missing credentials and a missing region each give a one-line error', async () => {
  const bare = folderWith(new Scenario());
  rmSync(join(bare, 'fleets.yaml'));
  const { env, run } = await terminalIn(bare);
  await failsInOneLine(run('status'), 1, /not deployed in account 111122223333, region us-east-1/);

  const folder = folderWith(new Scenario());
  const { AWS_ENDPOINT_URL, AWS_REGION, ...keys } = env;
  for (const command of ['status', 'deploy', 'remove'])
    await failsInOneLine(terminalAt(folder, { AWS_ENDPOINT_URL, AWS_REGION }).run(command), 1, /^No usable AWS cred/);
  await failsInOneLine(terminalAt(folder, { AWS_ENDPOINT_URL, ...keys }).run('plan'), 2, /^No AWS region/);
});

test('an endpoint that closes the connection gives a one-line error', async () => {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { run } = terminalAt(folderWith(), {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${server.address().port}`,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
  });
  await failsInOneLine(run('status'), 1, /^Cannot reach AWS \(.+\)\. Check the network/);
});

test('a closed standard output, as after `| head`, is not an error', async () => {
  const child = startCli(folderWith(new Scenario()), ['permissions'], {});
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, 'close')])).toEqual(['', [0, null]]);
});
