import { expect, test } from 'vitest';
import { holdsInvariants, keepsOriginals, launchOf } from '../support/invariants.ts';
import { bootScript, FILE_SYSTEM, HOUR, NEW_AMI, NEXT_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';
import { servingAt } from './support.ts';

const LaunchTemplateId = 'lt-00000000000000001';
const TOPIC = { topic: 'arn:aws:sns:us-east-1:111122223333:ops' };

function addVersion(scenario: Scenario, at: number, SourceVersion: string, LaunchTemplateData: object): Scenario {
  const input = { LaunchTemplateId, SourceVersion, LaunchTemplateData };
  return scenario.event(at, 'call', { operation: 'ec2:CreateLaunchTemplateVersion', input });
}

function pointAt(scenario: Scenario, at: number, Version: string): Scenario {
  const input = { AutoScalingGroupName: 'shop-hosts', LaunchTemplate: { LaunchTemplateId, Version } };
  return scenario.event(at, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input });
}

test.each(['3', '$Latest'])(
  "a group that another tool points at %s, built on our version, keeps that tool's change and loses ours",
  async (version) => {
    const scenario = new Scenario().fault('tasks-crash');
    pointAt(addVersion(scenario, 30, '2', { InstanceType: 'm6i.xlarge' }), 31, version);
    const trace = await play(scenario.event(35, 'scale', { group: 'shop-hosts', desired: 6 }).until(HOUR));
    expect(trace.outcomes).toEqual(['cancelled']);
    expect(trace.rows('instance').filter((row) => row.imageId === NEW_AMI && row.state === 'InService')).toEqual([]);
    expect(servingAt(trace, HOUR)).toEqual(Array(6).fill(OLD_AMI));
    expect(launchOf(trace.after, trace.group()).slice(0, 2)).toEqual(['4', OLD_AMI]);
    expect(trace.after.LaunchTemplateVersions.at(-1)?.LaunchTemplateData.InstanceType).toBe('m6i.xlarge');
    keepsOriginals(trace);
    holdsInvariants(trace);
  },
);

test.each([
  ['another tool', (scenario: Scenario) => pointAt(scenario, 100, '1'), 1],
  ['a stopped execution', (scenario: Scenario) => scenario.event(100, 'stop', { fleet: 'shop' }), 1],
  ['an operator', (scenario: Scenario) => scenario.slashCommand(100, 'cancel shop'), 0],
])('a cancel by %s is announced the right number of times', async (_, cancel, times) => {
  const scenario = cancel(new Scenario().withSlack());
  scenario.config.notify = TOPIC;
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['cancelled']);
  expect(trace.messages('sns')).toHaveLength(times);
  expect(trace.messages('slack').filter((body) => JSON.stringify(body).includes('reply_broadcast'))).toHaveLength(
    times,
  );
});

test("an automatic refresh is refused where it would drop another tool's user data, and a person's warns", async () => {
  const scenario = new Scenario().execute(HOUR);
  pointAt(
    addVersion(scenario, 1, '1', { UserData: btoa(`${bootScript(FILE_SYSTEM, 'shop')}echo hardened\n`) }),
    2,
    '2',
  );
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['refused: group-not-ready', 'succeeded']);
  expect(trace.refreshes[1].warnings.map(({ code }) => code)).toContain('overwrites-user-data');
});

test("user data that we pointed the group back to is not another tool's", async () => {
  const scenario = new Scenario().slashCommand(HOUR, 'cancel shop').image(2 * HOUR, NEXT_AMI);
  scenario.fleet.rollout = { bakeTime: '90m' };
  scenario.files['boot.sh.tpl'] += 'echo more\n';
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['cancelled', 'succeeded']);
  expect(trace.refreshes[1].warnings.map(({ code }) => code)).not.toContain('overwrites-user-data');
});
