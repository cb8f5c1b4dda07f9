// The ledger through the whole stack, with its state machine and its IAM policies.
import { expect, test } from 'vitest';
import { following, TEMPLATE } from '../planning/support.ts';
import { holdsInvariants } from '../support/invariants.ts';
import { HOUR, NEW_AMI, NEXT_AMI, OLD_AMI, type Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';
import { addSmallFleet, small } from './support.ts';

const makeVersion = (scenario: Scenario, at: number, LaunchTemplateId: string, LaunchTemplateData: object) =>
  scenario.event(at, 'call', {
    operation: 'ec2:CreateLaunchTemplateVersion',
    input: { LaunchTemplateId, SourceVersion: '1', LaunchTemplateData },
  });

test('an execution that rolls back during a refresh rolls that refresh back, and leaves one record', async () => {
  const trace = await play(
    small(3)
      .execute(240, { rollback: true })
      .until(2 * HOUR),
  );
  expect([trace.outcomes, trace.images()]).toEqual([['rolled-back: ordered'], [OLD_AMI]]);
  holdsInvariants(trace);
});

test('quarantine --rollback goes ahead of a refresh that awaits approval, which then asks again by itself', async () => {
  const scenario = small()
    .slashCommand(100, 'approve shop')
    .image(HOUR, NEXT_AMI)
    .slashCommand(HOUR + 600, `quarantine ${NEW_AMI} --rollback`)
    .slashCommand(2 * HOUR, `approve shop ${NEXT_AMI}`)
    .until(3 * HOUR);
  scenario.fleet.approval = true;
  const trace = await play(scenario);
  expect(trace.refreshes.map(({ kind, imageId, outcome }) => [kind, imageId, outcome])).toEqual([
    ['refresh', NEW_AMI, 'succeeded'],
    ['rollback', OLD_AMI, 'succeeded'],
    ['refresh', NEXT_AMI, 'succeeded'],
  ]);
  expect(trace.extras.denials).toEqual([]);
});

test('a group that was pointed back from a quarantined AMI takes the next one by itself', async () => {
  const scenario = small()
    .slashCommand(1, `quarantine ${NEW_AMI}`)
    .image(HOUR, NEXT_AMI)
    .until(2 * HOUR);
  makeVersion(scenario, 10, TEMPLATE, { ImageId: NEW_AMI });
  const input = { AutoScalingGroupName: 'shop-hosts', LaunchTemplate: { LaunchTemplateId: TEMPLATE, Version: '2' } };
  scenario.event(11, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input });
  const trace = await play(scenario.event(600, 'scale', { group: 'shop-hosts', desired: 2 }));
  expect([trace.outcomes, trace.images(), trace.firstLaunch(NEW_AMI)]).toEqual([['succeeded'], [NEXT_AMI], undefined]);
  expect(trace.messages('eventbridge')[0]).toMatchObject({ code: 'quarantined-version' });
});

test('versions that name their AMI by an alias pass from one fleet to the next', async () => {
  const scenario = small().until(HOUR);
  scenario.world.Parameters = [{ Name: '/images/shop', Value: NEW_AMI }];
  following(scenario);
  addSmallFleet(scenario, 'live');
  scenario.config.fleets.live = { ...scenario.fleet, group: 'live-hosts', cluster: 'live', after: ['shop'] };
  for (const { LaunchTemplateId } of scenario.world.LaunchTemplateVersions)
    makeVersion(scenario, 10, LaunchTemplateId, { ImageId: 'resolve:ssm:/images/shop' });
  const trace = await play(scenario);
  expect(trace.refreshes.map(({ fleet, imageId, outcome }) => [fleet, imageId, outcome])).toEqual([
    ['shop', NEW_AMI, 'succeeded'],
    ['live', NEW_AMI, 'succeeded'],
  ]);
  expect(trace.extras.denials).toEqual([]);
});
