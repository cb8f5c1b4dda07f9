import { expect, it } from 'vitest';
import { deploymentFrom } from '../../core/planning/deployment.ts';
import { permissionsOf } from '../../infra/permissions.ts';
import { allows } from '../../simulator/aws/iam/index.ts';
import { play } from '../support/trace.ts';
import { small } from '../triggers/support.ts';
import { PLACE } from './support.ts';

const [OURS, THEIRS] = ['lt-0123456789abcdef0', 'lt-0fedcba9876543210'];
const BY_TAG = { launchTemplate: { tags: { app: 'web' } } };
const FOLLOWS = { follow: 'latest', image: undefined };

function prepareMay(action: string, entries: object[], id: string, context = {}): boolean {
  const fleets = entries.map((entry, n) => [`f${n}`, { group: `g${n}`, image: { name: 'web-*' }, ...entry }]);
  const { prepare } = permissionsOf(deploymentFrom({ fleets: Object.fromEntries(fleets) }, '.'), {
    ...PLACE,
    table: 'state',
  });
  return allows([prepare], { action, resource: `arn:aws:ec2:us-east-1:111122223333:launch-template/${id}`, context });
}

it.each<[boolean, string, object[], string, object?]>([
  [true, 'a named template', [{ launchTemplate: OURS }], OURS],
  [false, 'another template', [{ launchTemplate: [OURS] }, BY_TAG], THEIRS],
  [true, 'a template with the tags', [BY_TAG], THEIRS, { 'aws:ResourceTag/app': 'web' }],
  [false, 'a template with other tags', [BY_TAG], THEIRS, { 'aws:ResourceTag/app': 'db' }],
  [true, 'a template that it made', [BY_TAG], THEIRS, { 'aws:ResourceTag/fleet-refresh:fleet': 'f0' }],
  [true, 'any template while one fleet names none', [{ launchTemplate: OURS }, {}], THEIRS],
  [false, 'any template where every fleet follows', [FOLLOWS], OURS],
  [false, 'the template of a fleet that follows', [{ launchTemplate: OURS }, FOLLOWS], THEIRS],
])('gives %s for whether the prepare function may change %s', (expected, _, entries, id, context) => {
  for (const action of ['ec2:CreateLaunchTemplateVersion', 'ec2:ModifyLaunchTemplate']) {
    expect(prepareMay(action, entries, id, context)).toBe(expected);
  }
});

it('lets prepare create only templates that are marked as its own', () => {
  expect(prepareMay('ec2:CreateLaunchTemplate', [{}], '*')).toBe(false);
  expect(prepareMay('ec2:CreateLaunchTemplate', [{}], '*', { 'aws:RequestTag/fleet-refresh:fleet': 'f0' })).toBe(true);
});

it('gives the prepare function no right to the template of a fleet with `follow`', () => {
  const follows = { follow: 'latest', image: undefined };
  expect(prepareMay('ec2:CreateLaunchTemplateVersion', [follows], OURS)).toBe(false);
  expect(prepareMay('ec2:CreateLaunchTemplateVersion', [follows, { launchTemplate: OURS }], THEIRS)).toBe(false);
});

it("refuses a template's name, which IAM cannot go by", () => {
  expect(() => prepareMay('', [{ launchTemplate: 'web' }], OURS)).toThrow(/launchTemplate.*ID/);
});

it('rolls a template that the fleet file names, and refuses another before any write', async () => {
  const scenario = small().manual().execute(10);
  scenario.fleet.launchTemplate = OURS;
  const refused = await play(scenario);
  expect([refused.outcomes, refused.fleetWrites]).toEqual([['refused: access-denied'], []]);
  expect(refused.diagnosis).toContain('is not in fleets.shop.launchTemplate');

  scenario.world.LaunchTemplateVersions[0].LaunchTemplateId = scenario.group.LaunchTemplate.LaunchTemplateId = OURS;
  expect((await play(scenario)).outcomes).toEqual(['succeeded']);
});
