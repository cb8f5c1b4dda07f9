import { expect, it } from 'vitest';
import type { Discovery } from '../../core/model/plan.ts';
import { type DiscoveryRequest, discover } from '../../core/planning/discover.ts';
import { FILE_SYSTEM, HOST_SECURITY_GROUP, NEW_AMI, NEXT_AMI } from '../support/scenario.ts';
import { connectAs, denying, type Edit, GROUP, onBench, refusalOf, scenarioWith } from './support.ts';

const OTHERS = ['fs-00000001', 'fs-00000002', 'fs-00000003'];
const tags = (Value: string) => [{ Key: 'Name', Value }];

const crowded: Edit = ({ world }) => {
  world.FileSystems[0].Tags = tags('media');
  world.FileSystems.push(
    ...OTHERS.map((FileSystemId) => ({ FileSystemId, CreationToken: FileSystemId, Tags: tags('scratch') })),
    { FileSystemId: 'fs-00000004', Tags: tags('media'), LifeCycleState: 'deleting' },
  );
  world.AccessPoints = ['a', 'b', 'c'].map((name) => ({
    AccessPointId: `fsap-0000000${name}`,
    FileSystemId: FILE_SYSTEM,
    Tags: tags(name),
  }));
  world.SecurityGroups[0].Tags = tags('front');
  world.Parameters = [
    { Name: '/db/host', Value: 'db.internal' },
    { Name: '/db/password', Value: 'hunter2', Type: 'SecureString' },
  ];
};

function discoverWith(edit: Edit, wish?: DiscoveryRequest): Promise<Discovery> {
  return onBench(scenarioWith(crowded, edit), ({ aws, fleet }) => discover(aws, fleet, wish));
}

const lookUp = (lookup: object): Promise<Discovery> => discoverWith((s) => (s.fleet.discover = { media: lookup }));

it.each([
  [{ efs: { creationToken: 'shop-media' } }, FILE_SYSTEM],
  [{ efs: { tags: { Name: 'media' } } }, FILE_SYSTEM],
  [{ efs: { id: FILE_SYSTEM, attribute: 'dnsName' } }, `${FILE_SYSTEM}.efs.us-east-1.amazonaws.com`],
  [{ accessPoint: { tags: { Name: 'c' } } }, 'fsap-0000000c'],
  [{ securityGroup: { name: 'hosts' } }, HOST_SECURITY_GROUP],
  [{ securityGroup: { tags: { Name: 'front' } } }, HOST_SECURITY_GROUP],
  [{ parameter: '/db/host' }, 'db.internal'],
])('finds %j', async (lookup, media) => {
  expect(await lookUp(lookup)).toEqual({ imageId: NEW_AMI, groups: [GROUP], variables: { media } });
});

it.each([
  [{ efs: { tags: { Name: 'scratch' } } }, 'lookup-ambiguous', OTHERS],
  [{ efs: { creationToken: 'shop-medai' } }, 'lookup-not-found', ['shop-medai', 'shop-media']],
  [{ accessPoint: { tags: { Name: 'd' } } }, 'lookup-not-found', ['fsap-0000000a']],
  [{ securityGroup: { name: 'host' } }, 'lookup-not-found', [HOST_SECURITY_GROUP]],
  [{ parameter: '/db/port' }, 'lookup-not-found', ['/db/port']],
  [{ parameter: '/db/password' }, 'lookup-not-found', ['SecureString']],
])('refuses %j', async (lookup, code, texts) => {
  const [problem] = await refusalOf(lookUp(lookup));
  expect(problem?.code).toBe(code);
  for (const text of ['discover.media', ...texts]) expect(problem?.message).toContain(text);
  expect(problem?.message).not.toContain('hunter2');
});

it('reports the group, the AMI and the lookups in one go', async () => {
  const problems = await refusalOf(
    discoverWith(
      (s) =>
        Object.assign(s.fleet, { group: 'gone', discover: { media: { parameter: '/a' }, more: { parameter: '/b' } } }),
      { imageId: NEXT_AMI },
    ),
  );
  expect(problems.map(({ code }) => code)).toEqual([
    'group-not-found',
    'image-not-found',
    'lookup-not-found',
    'lookup-not-found',
  ]);
});

it('takes every group with the tags, by name', async () => {
  const { groups } = await discoverWith((s) => {
    s.fleet.group = { tags: { Name: 'shop' } };
    for (const name of ['z', 'b', 'a'])
      s.world.AutoScalingGroups.push({
        ...s.group,
        AutoScalingGroupName: name,
        DesiredCapacity: 0,
        Tags: tags(name === 'b' ? 'blog' : 'shop'),
      });
  });
  expect(groups).toEqual(['a', 'z']);
});

it('refuses a denied lookup as access-denied', async () => {
  const work = onBench(scenarioWith(), (bench) =>
    discover(connectAs(bench, denying('elasticfilesystem:*')), bench.fleet),
  );
  expect(await refusalOf(work)).toMatchObject([
    { code: 'access-denied', message: expect.stringContaining('DescribeFileSystems') },
  ]);
});
