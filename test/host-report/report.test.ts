// Output that `npm run check:boot` cannot make: other versions of cloud-init, Windows, automounts and cut reports.
import { expect, test } from 'vitest';
import { parseConsole } from '../../core/host-report/console.ts';
import { expectationsOf } from '../../core/host-report/expectations.ts';
import { bootProblemsOf, lastingMountsOf } from '../../core/host-report/judge.ts';
import { parseReport } from '../../core/host-report/report.ts';

const result = (...errors: string[]) => JSON.stringify({ v1: { datasource: 'DataSourceEc2Local', errors } });

function output(sections: Record<string, string> = {}): string {
  const { log = '', ...facts } = { status: 'status: done', result: result(), ...sections };
  return [...Object.entries(facts), ['log', log]].map(([name, text]) => `== ${name}\n${text}\n`).join('');
}

const script = (...lines: string[]) => Buffer.from(['#!/bin/bash', ...lines].join('\n'));
const SIGNALS = expectationsOf([script('cfn-signal -e $? --stack shop')], []);
const problemsIn = (report) => bootProblemsOf(report, 'cloud-init', SIGNALS).map(({ id }) => id);
const signal = (status: string) => `Signaling resource A in stack b with unique ID i-1 and status ${status}`;
const failed = (module: string) => `(${module}, RuntimeError('Runparts: 1 failures in 1 attempted commands',))`;

test.each([
  ['a clean boot', {}, []],
  ['warnings only', { status: 'status: degraded done' }, []],
  ['a failed script on Python 2', { result: result(failed("u'scripts-user'")) }, ['scripts-user']],
  ['a refused signal on cloud-init 24', { result: result(failed("'scripts_user'")), signal: signal('SUCCESS') }, []],
  [
    'a refused signal and a failed module',
    { result: result(failed("'scripts-user'"), failed("'mounts'")), signal: signal('SUCCESS') },
    ['mounts'],
  ],
  ['a cfn-init that worked at its second try', { signal: `BUILD FAILED!\nBuild complete\n${signal('SUCCESS')}` }, []],
  ['an error before the last stage', { status: 'status: error', result: '' }, ['cloud-init']],
  ['a result that is cut off', { result: '{"v1": {' }, ['cloud-init']],
  ['a failed boothook', { warnings: 'WARNING]: Boothooks script' }, ['boothook']],
  ['a disk that was not partitioned', { warnings: 'WARNING]: Failed partitioning operation' }, ['disk-setup']],
  ['no cloud-init', { status: 'sh: 1: cloud-init: not found', result: '' }, ['not-installed']],
  ['headings in the log', { log: `== result\n${result('broken')}\n== signal\n${signal('FAILURE')}` }, []],
])('a report with %s', (_, sections, problems) => {
  expect(problemsIn(parseReport(output(sections)))).toEqual(problems);
});

test('output that ends before its last fact is no report', () => {
  const whole = output({ fstab: '- /data', mounts: 'nfs4 /data' });
  const cuts = Array.from({ length: whole.indexOf('== log') + 6 }, (_, length) => parseReport(whole.slice(0, length)));
  expect(cuts.filter(Boolean)).toEqual([]);
});

test.each([
  ['0', []],
  ['1', ['EC2Launch']],
  ['', ['not-installed']],
])("EC2Launch's status %j", (status, problems) => {
  expect(problemsIn(parseReport(`== ec2launch\r\n${status}\r\n== log\r\n`))).toEqual(problems);
});

test('fstab owes what mounts by itself', () => {
  const fstab = '- /a/\n-,noauto /b\n-,noauto,x-systemd.automount /c\n- /my\\040d';
  expect(parseReport(output({ fstab }))?.mounts?.listed).toEqual(['/a', '/c', '/my d']);
});

test("an old host passes on neither its containers' mounts nor those made on demand", () => {
  const ofContainers = ['/var/lib/ecs/volumes/a', '/var/lib/kubelet/pods/b', '/srv/docker/volumes/c/_data'];
  const mounted = ['/data', '/data/export', '/direct', '/home/ann', ...ofContainers].map((path) => `nfs4 ${path}`);
  const mounts = ['autofs /home', 'autofs /direct', 'autofs /unused', ...mounted].join('\n');
  expect(lastingMountsOf(parseReport(output({ mounts })))).toEqual(['/data', '/direct']);
});

test.each([
  ['SubState=failed', true],
  ['LoadState=masked', true],
  ['SubState=auto-restart', false],
  ['SubState=failed-before-auto-restart', false],
])('the agent with %s', (agent, hasFailed) => {
  expect(parseReport(output({ agent }))?.hasAgentFailed).toBe(hasFailed);
});

const END =
  '[  31.2] cloud-init[2210]: Cloud-init v. 19.3-46.amzn2 finished at Mon, 02 Mar 2026. Datasource DataSourceEc2.';
const SCRIPT = 'util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-001 [1]';
const MODULE = 'cc_scripts_user.py[WARNING]: Failed to run module scripts-user (scripts in /var/lib/cloud)';
const REFUSED = 'ValidationError: Stack shop is in CREATE_COMPLETE state and cannot be signaled';

test.each([
  [[END], []],
  [[SCRIPT, MODULE, END], ['scripts-user']],
  [['+ cfn-signal -e 0 --stack shop', REFUSED, SCRIPT, MODULE, END], []],
  [
    ['+ cfn-signal -e 1 --stack shop', REFUSED, SCRIPT, MODULE, END],
    ['cfn-signal', 'scripts-user'],
  ],
  [[SCRIPT, REFUSED, SCRIPT, MODULE, END], ['scripts-user']],
])('the console %j', (lines, problems) => {
  expect(problemsIn(parseConsole(lines.join('\r\n')))).toEqual(problems);
});

test('a console says nothing before cloud-init has ended', () => expect(parseConsole(SCRIPT)).toBeUndefined());

const EFS = 'fs-12345678:/';

test.each([
  [[`D=/data; sudo mount -t efs -o tls ${EFS} "$D"`], ['/data'], true],
  [['mount nas.example.com:/export /data'], ['/data'], true],
  [[`[ -d /data ] && mount -t efs ${EFS} /data`], [], true],
  [[`mount -t efs ${EFS} /once`, 'umount /once'], [], true],
  [['mount -t nfs4 $(cat /etc/nas) $(cat /etc/where)'], [], true],
  [['curl https://example.com/setup | EFS=fs-12345678 sh'], [], true],
  [['mount /dev/xvdf /data', `# mount ${EFS} /old`], [], false],
])('the script %j', (lines, networkMounts, mountsFileSystem) => {
  expect(expectationsOf([script(...lines)], [])).toMatchObject({ networkMounts, mountsFileSystem });
});

test.each([
  [`mount ${EFS} /a`, `echo "${EFS} /a/ efs _netdev" >> /etc/fstab`, []],
  [`mount ${EFS} /a`, `mount ${EFS} /b`, ['/a']],
  [`mount ${EFS} /a`, `mount ${EFS} $(cat /etc/where)`, []],
  [`for d in a b; do mount ${EFS}$d /mnt/$d; done`, 'date', ['/mnt/*']],
  [`for d in a b; do mount ${EFS}$d /mnt/$d; done`, `date; for d in a b; do mount ${EFS}$d /mnt/$d; done`, []],
  [`cd /mnt; mount ${EFS} efs`, 'date', ['*/efs']],
])('going from %j to %j gives up %j', (before, after, droppedMounts) => {
  expect(expectationsOf([script(after)], [script(before)]).droppedMounts).toEqual(droppedMounts);
});
