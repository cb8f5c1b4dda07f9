import { expect, it } from 'vitest';
import { expectationsOf } from '../../core/host-report/expectations.ts';

const script = (...lines: string[]) => Buffer.from(['#!/bin/bash', ...lines, ''].join('\n'));
const entry = (source: string, options: string) => `echo '${source} /data efs ${options} 0 0' >> /etc/fstab`;
const EFS = 'fs-0123456789abcdef0:/';

it.each([
  ['a noauto entry', [entry(EFS, 'tls,noauto')], ['/data']],
  ['a disk', ['mount /dev/xvdf /data'], ['/data']],
  ['a disk in /etc/fstab', [entry('UUID=1234', 'defaults')], ['/data']],
  ['a noauto entry that a command mounts', [entry(EFS, 'tls,noauto'), 'mount /data'], []],
  ['an automount', [entry(EFS, 'noauto,x-systemd.automount')], []],
])('user data that puts %s where a network mount was drops the right mounts', (_, lines, dropped) => {
  expect(expectationsOf([script(...lines)], [script(entry(EFS, 'tls'), 'mount /data')]).droppedMounts).toEqual(dropped);
});
