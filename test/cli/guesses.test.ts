import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { draftUserData } from '../../cli/account/draft-user-data.ts';
import { nameFleets } from '../../cli/account/fleet-names.ts';
import { guessImageRule } from '../../cli/account/image-rule.ts';
import { describeFields } from '../../cli/operate/plan-fields.ts';
import { diffUserData } from '../../cli/operate/user-data-diff.ts';
import { matchesPattern } from '../../core/planning/discovery/match.ts';
import { renderTemplate } from '../../core/user-data/template/index.ts';
import { FILE_SYSTEM } from '../support/scenario.ts';

describe("init's guesses", () => {
  test.each([
    ['web-base-2026-01-05', 'web-base-*'],
    ['web 2026-01-05T10-30-00.123Z', 'web *'],
    ['packer-1767607200', 'packer-*'],
    ['api-v1.14.2-9fceb02', 'api-v1.*'],
    ['queue-3.7.1', 'queue-3.*'],
    ['queue-3.7.1-20251104', 'queue-3.7.1-*'],
    ['queue-3.7.1-2025-11-04T10-30-00Z', 'queue-3.7.1-*'],
    ['queue-3.7.1-42', 'queue-3.7.1-*'],
    ['queue-3.7-20251104', 'queue-3.7-*'],
    ['golden-17', 'golden-*'],
    ['golden', 'golden*'],
    ['20260105', '20260105*'],
    ['al2023-ami-2023.6.20260105.0-kernel-6.1-arm64', 'al2023-ami-*-kernel-6.1-arm64'],
    ['ubuntu-jammy-22.04-amd64-server-20260105', 'ubuntu-jammy-22.04-amd64-server-*'],
    ['Windows_Server-2022-English-Full-Base-2026.01.14', 'Windows_Server-2022-English-Full-Base-*'],
  ])('the successors of %s are %s', (imageName, name) => {
    expect(guessImageRule({ name: imageName }, undefined)).toEqual({ name });
  });

  test.each([
    [
      'amazon',
      'al2023-ami-2023.5.20240730.0-kernel-6.1-x86_64',
      'al2023-ami-2023.10.20260107.0-kernel-6.1-x86_64',
      'al2023-ami-minimal-2023.6.20250107.0-kernel-6.1-x86_64',
    ],
    [
      'amazon',
      'amzn2-ami-hvm-2.0.20240730.0-x86_64-ebs',
      'amzn2-ami-hvm-2.0.20250107.1-x86_64-ebs',
      'amzn2-ami-hvm-2.0.20250107.0-mate-x86_64-ebs',
    ],
    [
      'amazon',
      'suse-sles-15-sp6-v20240807-hvm-ssd-x86_64',
      'suse-sles-15-sp6-v20250130-hvm-ssd-x86_64',
      'suse-sles-15-sp6-v20250130-ecs-hvm-ssd-x86_64',
    ],
    [
      '099720109477',
      'ubuntu-jammy-22.04-amd64-server-20240701',
      'ubuntu-jammy-22.04-amd64-server-20250112',
      'ubuntu-jammy-22.04-amd64-server-20250112-prod-abc',
    ],
    [
      '136693071363',
      'debian-12-amd64-20240717-1811',
      'debian-12-amd64-20250115-1993',
      'debian-12-amd64-daily-20250115-1993',
    ],
    [
      '309956199498',
      'RHEL-9.4.0_HVM-20240605-x86_64-82-Hourly2-GP3',
      'RHEL-9.5.0_HVM-20241211-x86_64-0-Hourly2-GP3',
      'RHEL-10.0.0_HVM-20250423-x86_64-0-Hourly2-GP3',
    ],
    [undefined, 'web-2026-01-05', 'web-2026-02-01', 'web-worker-2026-02-01'],
    [undefined, 'api-1.9.2', 'api-1.10.0', 'api-debug-1.9.3'],
    [undefined, 'api-1.9.2', 'api-1.10.0', 'api-2.0.0'],
    ['444455556666', 'queue-3.7.1-20251104', 'queue-3.7.1-20251202', 'queue-4.0.0-20251209'],
  ])('for %s, %s is followed by %s and not by %s', (owner, name, successor, relative) => {
    const pattern = guessImageRule({ name }, owner, [name, successor, relative]).name ?? '';
    expect([name, successor, relative].map((each) => matchesPattern(each, pattern))).toEqual([true, true, false]);
  });

  test("a vendor's pattern leaves out relatives that are still to come, and takes a second build of one day", () => {
    const patternOf = (name: string) => guessImageRule({ name }, 'amazon').name;
    expect(patternOf('al2023-ami-2023.5.20240730.0-kernel-6.1-arm64')).toBe('al2023-ami-2023.*-kernel-6.1-arm64');
    expect(patternOf('ubuntu-noble-24.04-amd64-server-20240701.1')).toBe('ubuntu-noble-24.04-amd64-server-20*');
  });

  test("an AMI's public parameter comes first, unless it is that of one release", () => {
    const name = 'ubuntu-noble-24.04-amd64-server-20240701';
    const path = (release: string) =>
      `/aws/service/canonical/ubuntu/server/24.04/stable/${release}/amd64/hvm/ebs-gp3/ami-id`;
    const ruleOf = (release: string) => guessImageRule({ name, publicParameter: path(release) }, '099720109477');
    expect(ruleOf('current')).toEqual({ parameter: path('current'), owners: ['099720109477'] });
    expect(ruleOf('20240701').parameter).toBeUndefined();
  });

  test("only Amazon's own ECS AMI becomes its parameter", () => {
    const name = 'al2023-ami-ecs-hvm-2023.0.20260105-kernel-6.1-arm64';
    expect(guessImageRule({ name }, 'amazon')).toEqual({
      parameter: '/aws/service/ecs/optimized-ami/amazon-linux-2023/arm64/recommended/image_id',
    });
    expect(guessImageRule({ name }, '444455556666')).toMatchObject({ owners: ['444455556666'] });
  });

  test('fleets get short names that differ', () => {
    const groups = ['web-asg', 'Web', 'asg', 'all', '42', '网站', 'x'.repeat(255)].map((name) => ({ name }));
    const names = ['web', 'web-2', 'asg', 'all-2', 'fleet-42', 'fleet', 'x'.repeat(28)];
    expect(nameFleets(groups).map(([name]) => name)).toEqual(names);
  });

  test.each([
    ['queue-20251104120000000000000003', {}, 'queue'],
    ['queue-asg2025110412000000000000000a', {}, 'queue'],
    ['terraform-20251104120000000000000003', { Name: 'Queue' }, 'queue'],
    [
      'shop-Web-1X2Y3Z4ABCDEF',
      { 'aws:cloudformation:stack-name': 'shop', 'aws:cloudformation:logical-id': 'Web' },
      'shop-web',
    ],
    ['shop-recommendation', {}, 'shop-recommendation'],
  ])('the group %s with the tags %j becomes the fleet %s', (name, tags, fleet) => {
    expect(nameFleets([{ name, tags }])[0]?.[0]).toBe(fleet);
  });

  test('user data with a secret is not copied', () => {
    const draft = draftUserData('shop', Buffer.from('#!/bin/sh\nexport DB_PASSWORD=c0rrect-h0rse-9\n'), undefined, []);
    expect(draft).toEqual({ keys: {}, notes: [expect.stringContaining('line 2')] });
  });

  test('a template renders to the bytes that it came from, or there is none', () => {
    const pieces = ['$', '%', '{', '}', '~', '\r\n', '\n', '\uFEFF', 'e\u0301', ' ', FILE_SYSTEM, 'ECS_CLUSTER=shop'];
    const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((each) => each.join(''));
    let templates = 0;
    const property = fc.property(texts, (text) => {
      const { file, keys, notes } = draftUserData('shop', Buffer.from(text), 'shop', [{ id: FILE_SYSTEM }]);
      if (!file) return void expect([keys, notes.length]).toEqual([{}, 1]);
      templates++;
      const variables = { efs_id: FILE_SYSTEM, cluster_name: 'shop' };
      expect(renderTemplate(Buffer.from(file.content), file.path, variables)).toBe(text);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
    expect(templates).toBeGreaterThan(100);
  });
});

describe("plan's diff", () => {
  const diff = (current: string | Uint8Array, next: string | Uint8Array) =>
    diffUserData({ current: Buffer.from(current), next: Buffer.from(next) });

  test('shows changed lines in their context, also inside gzip', () => {
    expect(diff(gzipSync('a\nb\nc\nd\n'), 'a\nb\nc\nD\n')).toBe('@@ line 2\n b\n c\n-d\n+D\n');
    expect(diff(gzipSync('a\n', { level: 1 }), gzipSync('a\n', { level: 9 }))).toBe('');
  });

  test('describes in words a change of compression, of line ends or of binary data', () => {
    expect(diff('a\n', gzipSync('a\n'))).toContain('is now gzipped');
    expect(diff('a\r\n', 'a\n')).toContain('line ends');
    expect(diff(Uint8Array.of(0xff), 'a\n')).toContain('from 1 to 2 bytes');
  });

  test('names each other value that changes', () => {
    const disks = (VolumeSize: number) => [{ DeviceName: '/dev/xvda', Ebs: { VolumeType: 'gp3', VolumeSize } }];
    expect(
      describeFields([
        { field: 'BlockDeviceMappings', from: disks(30), to: disks(50) },
        { field: 'IamInstanceProfile', to: { Name: 'web' } },
        { field: 'SecurityGroupIds', from: ['sg-1'], to: ['sg-2'] },
        { field: 'UserData', from: 'YQ==', to: 'Yg==' },
      ]),
    ).toEqual([
      'BlockDeviceMappings[/dev/xvda].Ebs.VolumeSize: 30 -> 50',
      'IamInstanceProfile: unset -> {"Name":"web"}',
      'SecurityGroupIds: ["sg-1"] -> ["sg-2"]',
    ]);
  });

  test('masks secrets', () => {
    expect(diff('#!/bin/sh\n', '#!/bin/sh\nDB_PASSWORD=c0rrect-h0rse-9\n')).toMatch(/\+DB_PASSWORD=(?!.*h0rse)/);
  });
});
