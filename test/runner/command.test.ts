import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { connect } from '../../core/aws/connection.ts';
import { readExecution, startExecution } from '../../core/aws/executions.ts';
import { readParameters } from '../../core/aws/parameters.ts';
import { SERVICE_PARAMETER } from '../../functions/catalog.ts';
import { DEFAULT_PLACE } from '../../simulator/aws/place.ts';
import { folderWith, runCli, serveCli } from '../support/cli.ts';
import { Scenario } from '../support/scenario.ts';

describe('simulate', () => {
  it("prints the example's result in one screen", async () => {
    const folder = folderWith();
    const { status, stdout, stderr } = await runCli(folder, ['simulate', '--html', 'page.html']);
    expect([status, stderr]).toEqual([0, 'Wrote page.html\n']);
    expect(stdout).toMatch(
      /succeeded: 8 hosts replaced.*rolled-back \(never-registered\).*working hosts +8 of 8 +5 of 8/s,
    );
    expect(stdout.split('\n').length).toBeLessThanOrEqual(40);
    expect(stdout).not.toContain('--html');
    expect(readFileSync(join(folder, 'page.html'), 'utf8').match(/<article>/g)).toHaveLength(4);
  });

  it('prints the report as one JSON document', async () => {
    const { status, stdout } = await runCli(folderWith(new Scenario()), [
      'simulate',
      '--world',
      'world.json',
      '--json',
    ]);
    const report = JSON.parse(stdout);
    expect(Object.keys(report)).toEqual(['refreshes', 'timeline', 'world', 'usage', 'caveats']);
    expect([status, report.refreshes]).toMatchObject([0, [{ outcome: 'succeeded', trigger: 'event' }]]);
  });

  it('rehearses a world without events on an invented AMI, and exits 1 on its fault', async () => {
    const scenario = new Scenario();
    scenario.world.events = [];
    scenario.fleet.approval = true;
    const { status, stdout } = await runCli(folderWith(scenario), [
      'simulate',
      '--world',
      'world.json',
      '--fault',
      'tasks-crash',
    ]);
    expect(status).toBe(1);
    expect(stdout).toMatch(/rolled-back \(tasks-failing\).*plain instance refresh/s);
  });

  it('says first that a fault never struck, in the text, the page and the report, and exits 0', async () => {
    const folder = folderWith(new Scenario().hosts(1).fault('boot-fails', { launches: [9] }));
    const { status, stdout } = await runCli(folder, ['simulate', '--world', 'world.json', '--html', 'page.html']);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^The fault boot-fails of ami-\w+ never struck/)]);
    expect(readFileSync(join(folder, 'page.html'), 'utf8')).toMatch(/never struck.*<section>/s);
    const { caveats } = JSON.parse((await runCli(folder, ['simulate', '--world', 'world.json', '--json'])).stdout);
    expect(caveats).toMatchObject([{ code: 'fault-never-struck', fault: { kind: 'boot-fails' } }]);
  });

  it.each([
    [['--world', 'broken.yaml'], /^broken\.yaml:2: .*did you mean until/],
    [['--world', 'world.json', '--config', 'absent.yaml'], /^absent\.yaml/],
    [['--world', 'world.json', '--fleet', 'shoe'], /no fleet shoe.*shop/],
    [['--config', 'fleets.yaml'], /needs --world/],
    [['--seed', '1.5'], /--seed must be a whole number/],
    [['--fault', 'gremlins'], /gremlins is unknown.*boot-fails/],
    [['--baseline', 'other'], /must be native/],
  ])('exits 2 on %j, in one line', async (args, message) => {
    const folder = folderWith(new Scenario());
    writeFileSync(join(folder, 'broken.yaml'), 'pageSize: 3\nuntill: 5\n');
    const { status, stdout, stderr } = await runCli(folder, ['simulate', ...args]);
    expect([status, stdout, stderr.split('\n').length]).toEqual([2, '', 2]);
    expect(stderr).toMatch(message);
  });
});

describe('simulate --serve', () => {
  it('runs a refresh that a client starts, refuses a taken port, and stops cleanly', async () => {
    const folder = folderWith(new Scenario().manual());
    const { url, stop } = await serveCli(folder, ['--world', 'world.json', '--speed', '2000']);
    const settings = { endpoint: url };
    const aws = connect({ ...DEFAULT_PLACE, partition: 'aws' }, settings);
    const address = JSON.parse((await readParameters(aws, [SERVICE_PARAMETER])).get(SERVICE_PARAMETER).value);
    const arn = await startExecution(aws, address.refreshMachine, 'served', { fleet: 'shop' });
    await expect
      .poll(async () => (await readExecution(aws, arn)).status, { timeout: 120_000, interval: 200 })
      .toBe('SUCCEEDED');

    const second = await runCli(folder, ['simulate', '--serve', new URL(url).port]);
    expect([second.status, second.stderr]).toEqual([2, expect.stringContaining('EADDRINUSE')]);
    expect(await stop()).toBe(0);
  });
});
