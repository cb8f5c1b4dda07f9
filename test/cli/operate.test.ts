import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { folderWith, serveCli, startCli } from '../support/cli.ts';
import { NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { addSmallFleet, small } from '../triggers/support.ts';
import { terminalAt, terminalFor } from './support.ts';

test('the tutorial works as written, in an empty folder', async () => {
  const section = readFileSync('docs/tutorial.md', 'utf8').split(/^npx fleet-refresh simulate --serve.*$/m)[1];
  const folder = folderWith();
  const { run } = terminalAt(folder, (await serveCli(folder, ['--speed', '600'])).env);
  const said: Record<string, string> = {};
  for (const [, line] of section.matchAll(/^npx fleet-refresh (.*?) *(?:#.*)?$/gm)) {
    const { status, stdout, stderr } = await run(line.replace(/"(.*)"/, (_, text) => text.replaceAll(' ', '-')));
    // The second start asks for the AMI that was rolled back.
    const name = line.startsWith('start') && said.rollback ? 'again' : line.split(' ')[0];
    expect(status === 0, `${line}: ${stderr}`).toBe(name !== 'again');
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
    said[name] = stdout;
  }
  expect(said).toEqual({
    init: expect.stringContaining('Fleets: web.'),
    validate: expect.stringContaining('is valid'),
    plan: expect.stringMatching(
      /8 of 8 instances, in 4 batches.*User data +unchanged.*about 21m, going by the settings/s,
    ),
    start: expect.stringContaining('refresh succeeded'),
    again: expect.stringContaining('image-quarantined'),
    status: expect.stringContaining('8 × ami-0b7e41d96c2f5a803'),
    history: expect.stringContaining('refresh succeeded'),
    rollback: expect.stringMatching(/rollback succeeded.*-> ami-03f8a25c71d9e64b0/s),
  });
  expect(readFileSync(join(folder, 'refresh.html'), 'utf8')).toContain('Hosts replaced');
});

test('plan estimates the duration from the settings, and from history once there is some', async () => {
  const { run, json } = await terminalFor(new Scenario().hosts(2).manual());
  expect((await run('plan')).stdout).toMatch(/going by the settings.*shop-hosts has an assumed boot of 1m30s/s);
  const { startedAt, endedAt } = await json('start shop');
  const [{ change }] = (await json('plan --force')).plans;
  expect(change.estimate).toEqual({ basis: 'history', refreshes: 1 });
  expect(change.expectedSeconds).toBe(Math.round((Date.parse(endedAt) - Date.parse(startedAt)) / 1000));
  expect((await run('plan --force')).stdout).toContain('going by the last refresh of this size');
});

test('plan, start, status and history report a broken AMI and its quarantine', async () => {
  const scenario = new Scenario().hosts(2).manual().fault('boot-fails', { console: 'error: \u001b]0;owned\u0007' });
  scenario.fleet.image.maxAge = '1d';
  scenario.files['boot.sh.tpl'] += 'echo ready\n';
  const { run, json } = await terminalFor(scenario);

  expect((await json('plan')).plans).toMatchObject([
    {
      fleet: 'shop',
      problems: [],
      change: { imageId: NEW_AMI, groups: [{ batches: [1, 1], userDataDiff: expect.stringContaining('+echo ready') }] },
    },
  ]);
  const missing = await run('plan shop --image ami-0123456789abcdef0');
  expect([missing.status, missing.stdout]).toEqual([1, expect.stringContaining('error (image-not-found)')]);
  expect(await json('start shop --dry-run')).toMatchObject({ outcome: 'planned' });

  const started = await run('start shop --reason', 'clear\u001b[2J');
  expect([started.status, started.stdout]).toEqual([
    1,
    expect.stringMatching(/^shop is back on.*boot-failed.*Next: .*rolled-back/s),
  ]);
  expect(started.stderr).toContain('console.aws.amazon.com/states');
  expect(started.stdout + started.stderr).not.toMatch(/[^\P{Cc}\n]/u);
  expect((await json('start shop --detach', 1)).record.cause.code).toBe('image-quarantined');

  expect((await json('status --check', 1)).fleets).toMatchObject([
    { overdue: true, blocker: { code: 'quarantined' }, groups: [{ images: [{ imageId: OLD_AMI, instances: 2 }] }] },
  ]);
  const { refreshes } = await json('history --limit 2');
  expect(refreshes).toMatchObject([{ outcome: 'refused' }, { outcome: 'rolled-back', reason: 'clear\u001b[2J' }]);
  expect(await json(`history shop --id ${refreshes[1].id}`)).toEqual({ refreshes: [refreshes[1]] });
  expect(await run('history --html absent/page.html')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('cannot be written'),
  });
});

test('pause, resume, reject, cancel and approve control a refresh, and Ctrl-C leaves it running', async () => {
  const scenario = new Scenario().hosts(2).manual();
  scenario.fleet.approval = { timeout: '30d' };
  const { folder, env, run, json } = await terminalFor(scenario);
  const start = async () => expect((await json('start shop --detach')).record).toBeUndefined();

  expect(await json('watch shop')).toBeNull();
  await json('pause --until 2099-01-01T00:00Z --reason sale');
  expect((await json('start shop', 1)).cause).toMatchObject({
    code: 'paused',
    message: expect.stringContaining('sale'),
  });
  expect(await json('resume')).toMatchObject({ result: 'done' });

  await start();
  await json('reject shop');
  expect((await json('watch shop', 1)).cause.code).toBe('not-approved');
  const { execution } = await json('start shop --timeout 1s', 3);
  await json('cancel shop');
  expect((await json(`watch --id ${execution}`, 1)).outcome).toBe('cancelled');

  const watcher = startCli(folder, ['start', 'shop', '--region', 'us-east-1'], env);
  const lines: string[] = [];
  createInterface(watcher.stderr).on('line', (line) => {
    lines.push(line);
    if (line.includes('awaiting approval')) watcher.kill('SIGINT');
  });
  expect((await once(watcher, 'close'))[0]).toBe(130);
  expect(lines.at(-1)).toContain('fleet-refresh cancel shop --region us-east-1');

  const mistaken = await run(`approve shop --image ${OLD_AMI}`);
  expect([mistaken.status, mistaken.stderr]).toEqual([1, expect.stringContaining(`not ${OLD_AMI}`)]);
  await json(`approve shop --image ${NEW_AMI}`);
  expect(await json('watch shop')).toMatchObject({ outcome: 'succeeded', approvedBy: expect.stringMatching(/^arn:/) });

  // A served account keeps the stack that it has when the file goes wrong.
  writeFileSync(join(folder, 'fleets.yaml'), 'fleets: 7');
  expect((await json('status')).fleets).toMatchObject([{ fleet: 'shop' }]);
});

test('start --all refreshes each fleet in order, and reports the one that is broken and what is left to patch', async () => {
  const scenario = small().manual();
  const jobs = Object.assign(addSmallFleet(scenario, 'jobs'), { automatic: false, cluster: 'shop' });
  scenario.world.LaunchTemplateVersions[1].LaunchTemplateData.UserData = scenario.launch.UserData;
  scenario.world.services.pop();
  Object.assign(addSmallFleet(scenario, 'mail'), { automatic: false, image: { name: 'absent-*' } });
  const { run, json } = await terminalFor(scenario);
  expect((await run('start')).status).toBe(2);

  const { refreshes } = await json('start --all', 1);
  expect(refreshes).toMatchObject([
    { fleet: 'shop', outcome: 'succeeded' },
    { fleet: 'jobs', outcome: 'succeeded', groups: [jobs.group] },
    { fleet: 'mail', outcome: 'refused' },
  ]);
  const { instances, fleets, account } = await json(`status --image ${OLD_AMI} --check`, 1);
  expect([account, instances]).toMatchObject([
    '111122223333',
    [{ fleet: 'mail', instanceId: fleets[2].groups[0].images[0].instanceIds[0] }],
  ]);
  expect(fleets[2].last).toMatchObject({ outcome: 'refused', cause: { code: 'image-not-found' } });
  expect((await json('history --since 2026-03-02')).refreshes).toHaveLength(3);
  expect((await json('history --since 2026-04-01T08:00+02:00')).refreshes).toEqual([]);
  expect((await run('history --since 2026-02-30')).status).toBe(2);
  expect(await json(`watch --id ${refreshes[2].id}`, 1)).toEqual(refreshes[2]);
});
