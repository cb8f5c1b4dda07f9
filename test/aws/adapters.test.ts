// Replies that are rare in a rollout, and that an adapter must not take for a verdict.
import { describe, expect, test } from 'vitest';
import { readCommandOutput, readInvocations, sendCommand } from '../../core/aws/commands.ts';
import type { Aws } from '../../core/aws/connection.ts';
import { readContainerInstances } from '../../core/aws/container-instances.ts';
import { readFailedLaunches, readPassingStatusChecks } from '../../core/aws/evidence.ts';
import { replaceInstance } from '../../core/aws/group-instances.ts';
import { readGroup, updateGroup } from '../../core/aws/groups.ts';
import { putHooks } from '../../core/aws/hooks.ts';
import { readRefreshes } from '../../core/aws/refreshes.ts';
import { deregisterTargets, readTargets, registerTargets } from '../../core/aws/targets.ts';
import { describeTasks, startTask } from '../../core/aws/tasks.ts';
import { sleep, withAccount } from '../support/account.ts';
import { OLD_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';

const GROUP = 'shop-hosts';
const UNKNOWN = 'i-0123456789abcdef0';
const TARGET_GROUP = 'arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/shop/1';

const idsIn = async (aws: Aws) => (await readGroup(aws, GROUP)).instances.map(({ id }) => id);

test('an instance that EC2 does not know yet does not hide the status checks of the others', () =>
  withAccount(new Scenario().manual(), async ({ aws }) => {
    const ids = await idsIn(aws);
    expect(await readPassingStatusChecks(aws, [UNKNOWN, ...ids])).toEqual(new Set(ids));
    expect(await readPassingStatusChecks(aws, [UNKNOWN])).toEqual(new Set());
  }));

test.each([1, 200_000])('a failed PowerShell command fails its script, under a time-out of %i s', (timeout) => {
  const scenario = new Scenario().manual().fault('command-fails', { imageId: OLD_AMI, command: 'smoke.exe' });
  scenario.world.Images[0].Platform = 'windows';
  return withAccount(scenario, async ({ aws }) => {
    const [id] = await idsIn(aws);
    const statusOf = async (text: string) => {
      const commandId = await sendCommand(aws, [id], { text, powerShell: true, timeout, comment: 'test', token: 't' });
      await sleep(2000);
      return (await readInvocations(aws, commandId)).get(id).outcome;
    };
    expect([await statusOf('smoke.exe'), await statusOf('other.exe')]).toEqual(['failed', 'passed']);
  });
});

test("a refresh with AWS's defaults, which AWS does not describe, is not taken for one of ours", () =>
  withAccount(new Scenario().manual(), async ({ aws, cloud }) => {
    await cloud.gateway.call('autoscaling:StartInstanceRefresh', { AutoScalingGroupName: GROUP });
    expect(await readRefreshes(aws, GROUP)).toMatchObject([{ status: 'Successful', terms: undefined }]);
  }));

test('an instance that is not running does not keep the others out of their target group', () => {
  const scenario = new Scenario().manual();
  scenario.world.TargetGroups = [{ TargetGroupArn: TARGET_GROUP }];
  return withAccount(scenario, async ({ aws }) => {
    const [gone, ...running] = await idsIn(aws);
    await replaceInstance(aws, gone);
    await registerTargets(aws, TARGET_GROUP, [gone, UNKNOWN, ...running]);
    expect([...(await readTargets(aws, TARGET_GROUP)).keys()]).toEqual(running);
    await deregisterTargets(aws, TARGET_GROUP, [gone, ...running]);
    expect((await readTargets(aws, TARGET_GROUP)).size).toBe(0);
  });
});

test('a failed launch is found behind an older activity that is still in progress', () => {
  const scenario = new Scenario().manual().fault('launch-fails', { imageId: OLD_AMI, message: 'No capacity.' });
  return withAccount(scenario, async ({ aws }) => {
    await putHooks(aws, GROUP);
    await updateGroup(aws, GROUP, { MaxSize: 3 });
    await sleep(60_000);
    const since = Date.now();
    await replaceInstance(aws, (await readGroup(aws, GROUP)).instances.find(({ state }) => state === 'InService').id);
    await sleep(1000);
    expect((await readFailedLaunches(aws, GROUP, since))[0]?.text).toMatch('No capacity');
  });
});

test('output that SSM does not have is empty', () =>
  withAccount(new Scenario().manual(), async ({ aws }) => {
    expect(await readCommandOutput(aws, '00000000-0000-4000-8000-000000000000', UNKNOWN)).toBe('');
  }));

describe('a task with a sidecar, which ECS kills at the end,', () => {
  const withSidecar = (scenario: Scenario) => {
    const containerDefinitions = [{ name: 'check' }, { name: 'logs', essential: false }];
    scenario.world.taskDefinitions = [{ family: 'smoke', containerDefinitions }];
    return scenario;
  };

  test('passes as a step', async () => {
    const scenario = withSidecar(new Scenario().hosts(1));
    scenario.fleet.steps = [{ name: 'smoke', task: 'smoke' }];
    const trace = await play(scenario);
    expect([trace.outcomes, trace.usage.deniedCalls]).toEqual([['succeeded'], 0]);
  });

  test('fails with its essential container', () => {
    const scenario = withSidecar(new Scenario().manual().fault('command-fails', { imageId: OLD_AMI }));
    return withAccount(scenario, async ({ aws }) => {
      const [host] = await readContainerInstances(aws, 'shop');
      const { id } = (await startTask(aws, 'shop', host.id, 'smoke', 't')) as { id: string };
      await sleep(60_000);
      expect(await describeTasks(aws, 'shop', [id])).toMatchObject([{ status: 'STOPPED', succeeded: false }]);
    });
  });
});
