// The boots that `check:boot` plays, each with the verdict that the service must give.
import { gzipSync } from 'node:zlib';
import { joinParts } from '../../core/user-data/multipart.ts';
import { FILE_SYSTEM } from '../../test/support/scenario.ts';
import { exampleUserData } from './examples.ts';
import type { Host } from './machine.ts';

export interface Case extends Host {
  name: string;
  /** The check that must fail the host, and words of its message. Unset if the host must pass. */
  fails?: { check: 'boot' | 'mounts'; says: string };
  /** Set where the simulator does not model what the case is about. */
  isRealOnly?: true;
  /** What the old hosts ran, if their report matters. */
  old?: Omit<Host, 'fault'>;
}

const lines = (...all: string[]): string => `${all.join('\n')}\n`;
const script = (...all: string[]): string => lines('#!/bin/bash', ...all);
const bytes = (text: string): Uint8Array => Buffer.from(text);

const JOIN = 'echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config';
const BY_COMMAND = ['mkdir -p /data', `mount -t efs -o tls ${FILE_SYSTEM}:/ /data`];
const BY_FSTAB = ['mkdir -p /data', `echo '${FILE_SYSTEM}:/ /data/ efs _netdev,tls 0 0' >> /etc/fstab`, 'mount -a'];
const MOUNTS = lines('#cloud-config', 'mounts:', `  - ["${FILE_SYSTEM}:/", /data, efs, "_netdev,tls", "0", "0"]`);
const runcmd = (...all: string[]): string => lines('#cloud-config', 'runcmd:', ...all.map((each) => `  - ${each}`));
const CFN_INIT = '/opt/aws/bin/cfn-init --stack shop --resource Hosts';
const signal = (code: string): string => `/opt/aws/bin/cfn-signal -e ${code} --stack shop --resource Hosts`;

const NOT_MOUNTED = { check: 'mounts', says: 'has not mounted /data' } as const;
const SCRIPT_FAILED = { check: 'boot', says: 'did not boot cleanly' } as const;

/** User data that mounts /data, and what catches the failure of that mount. */
const MOUNTING: [name: string, userData: Uint8Array, fails: Case['fails']][] = [
  ['a script with set -e', bytes(script('set -euo pipefail', ...BY_FSTAB, JOIN)), SCRIPT_FAILED],
  ['a script without set -e', bytes(script(...BY_FSTAB, JOIN)), NOT_MOUNTED],
  ['a script that leaves fstab alone', bytes(script(...BY_COMMAND, JOIN)), NOT_MOUNTED],
  ['a script that ends with its mount', bytes(script(JOIN, ...BY_COMMAND)), SCRIPT_FAILED],
  ['a script with CRLF', bytes(script(...BY_FSTAB, JOIN).replaceAll('\n', '\r\n')), NOT_MOUNTED],
  ['mounts:', bytes(MOUNTS), NOT_MOUNTED],
  ['runcmd', bytes(runcmd(...BY_COMMAND, JOIN)), NOT_MOUNTED],
  ['a boothook', bytes(`#cloud-boothook\n${script('set -e', ...BY_COMMAND)}`), { check: 'boot', says: 'a boothook' }],
  [
    'gzipped multipart',
    gzipSync(
      joinParts([
        { content: MOUNTS, contentType: 'text/cloud-config' },
        { content: script(JOIN), contentType: 'text/x-shellscript' },
      ]),
    ),
    NOT_MOUNTED,
  ],
];

const SIGNALS: Case[] = [
  { name: 'a refused signal after a success', userData: bytes(script('set -xe', CFN_INIT, signal('$?'))) },
  { name: 'a refused signal that ends runcmd', userData: bytes(runcmd(JOIN, signal('$?'))) },
  {
    name: 'a refused signal that sets off an error handler',
    userData: bytes(script('set -e', `trap '${signal('1')}' ERR`, CFN_INIT, signal('0'))),
  },
  {
    name: 'a refused signal that cuts its script short',
    userData: bytes(script('set -e', signal('0'), JOIN)),
    fails: SCRIPT_FAILED,
  },
  ...Object.entries({
    'a refused signal after a failure': script(CFN_INIT, signal('$?')),
    'a signal that set -e never reaches': script('set -e', CFN_INIT, signal('$?')),
    'a signal of success after a failed cfn-init': script(CFN_INIT, signal('0')),
    'a guarded signal after a failure': script(CFN_INIT, `${signal('$?')} || true`),
  }).map(([name, text]): Case => ({ name, userData: bytes(text), fault: 'cfn-init', fails: SCRIPT_FAILED })),
  {
    name: 'a refused signal beside another script that failed',
    userData: bytes(joinParts([{ content: script('false') }, { content: script(signal('0')) }])),
    fails: SCRIPT_FAILED,
    isRealOnly: true,
  },
  {
    name: "a signal in the log of the AMI's builder",
    userData: bytes(script('set -e', 'false', signal('0'))),
    files: {
      'var/log/cfn-init.log': 'Signaling resource Hosts in stack shop with unique ID i-0aaa and status SUCCESS\n',
    },
    fails: SCRIPT_FAILED,
    isRealOnly: true,
  },
];

const MOUNTS_BY_ITSELF = {
  userData: bytes(script('sh /opt/mount.sh', JOIN)),
  files: { 'opt/mount.sh': lines(...BY_COMMAND) },
};
const TASK_VOLUME = '/var/lib/ecs/volumes/task-1';

const OTHERS: Case[] = [
  {
    name: 'a disk set-up that fails at boot',
    userData: bytes(lines('#cloud-config', 'fs_setup:', '  - { device: /dev/absent, filesystem: ext4 }')),
    fails: { check: 'boot', says: 'disk-setup' },
    isRealOnly: true,
  },
  {
    name: "a failed boothook in the log of the AMI's builder",
    userData: bytes(script(JOIN)),
    files: {
      'var/log/cloud-init.log':
        'util.py[WARNING]: Boothooks script /var/lib/cloud/instances/i-0aaa/boothooks/part-001 execution error\n',
    },
    isRealOnly: true,
  },
  {
    name: 'a disabled cloud-init',
    userData: bytes(script(JOIN)),
    fault: 'disabled',
    fails: { check: 'boot', says: 'cloud-init is disabled' },
  },
  {
    name: 'no data source',
    userData: bytes(script(JOIN)),
    fault: 'no-data-source',
    fails: { check: 'boot', says: 'cloud-init found no data source' },
  },
  { name: 'user data that disables cloud-init', userData: bytes(script('touch /etc/cloud/cloud-init.disabled')) },
  {
    name: 'a noauto entry',
    userData: bytes(script(`echo '${FILE_SYSTEM}:/ /data efs _netdev,noauto 0 0' >> /etc/fstab`)),
  },
  { name: 'a mount point behind a link', userData: bytes(script('mkdir /disk', 'ln -s /disk /data', ...BY_FSTAB)) },
  {
    name: 'a mount point with a space',
    userData: bytes(
      script('mkdir "/my data"', `echo '${FILE_SYSTEM}:/ /my\\040data efs _netdev 0 0' >> /etc/fstab`, 'mount -a'),
    ),
  },
  {
    name: 'a mount that only the old hosts show',
    ...MOUNTS_BY_ITSELF,
    old: MOUNTS_BY_ITSELF,
    fault: 'mount',
    fails: { check: 'mounts', says: '/data, which the old hosts have' },
    isRealOnly: true,
  },
  {
    name: 'a mount that the change gives up',
    userData: bytes(script(JOIN)),
    old: { userData: bytes(script(...BY_COMMAND, JOIN)) },
  },
  {
    name: "a task's volume on the old hosts",
    userData: bytes(script(JOIN)),
    old: {
      userData: bytes(script('sh /opt/task.sh')),
      files: { 'opt/task.sh': lines(`mkdir -p ${TASK_VOLUME}`, `mount -t efs ${FILE_SYSTEM}:/ ${TASK_VOLUME}`) },
    },
  },
];

export function allCases(): Case[] {
  // Each example that mounts a file system ends its script if that fails.
  const examples = exampleUserData().map(
    ({ name, userData, mounts }) => [name, userData, mounts ? SCRIPT_FAILED : undefined] as const,
  );
  const mounting = [...MOUNTING, ...examples].flatMap(([name, userData, fails]): Case[] => [
    { name, userData },
    ...(fails ? [{ name: `${name}, whose mount fails`, userData, fault: 'mount' as const, fails }] : []),
  ]);
  return [...mounting, ...SIGNALS, ...OTHERS];
}
