import { expect, test } from 'vitest';
import { bootScript, FILE_SYSTEM } from '../support/scenario.ts';
import { type Edit, inspectWith, running } from './support.ts';

const POOLED = 'i-00000000000000004';
const WAITING = `${bootScript(FILE_SYSTEM, 'shop')}echo ECS_WARM_POOLS_CHECK=true >> /etc/ecs/ecs.config\n`;

const pool: Edit = (s) => {
  running(s, 1, 1, 1, 1, 1);
  s.group.Instances[4].LifecycleState = 'Warmed:Stopped';
  s.group.WarmPoolConfiguration = { MinSize: 1, MaxGroupPreparedCapacity: 0 };
};
const registered: Edit = (s) => {
  const containerInstanceArn = 'arn:aws:ecs:us-east-1:111122223333:container-instance/shop/0123456789abcdef';
  s.world.containerInstances = [{ ec2InstanceId: POOLED, containerInstanceArn, agentConnected: false }];
};
const waitedBefore: Edit = (s) => (s.launch.UserData = btoa(WAITING));
const willWait: Edit = (s) => (s.files['boot.sh.tpl'] = WAITING);

test.each<[string, Edit[], boolean]>([
  ['whose instances have registered', [registered], true],
  ['whose new user data drops the setting', [waitedBefore], true],
  ['whose new user data adds the setting', [registered, willWait], false],
  ['whose instances wait with no setting in the user data', [], false],
])('a warm pool %s', async (_, edits, isRefused) => {
  const { problems } = await inspectWith((s) => [pool, ...edits].map((edit) => edit(s)));
  const message = expect.stringContaining('ECS_WARM_POOLS_CHECK=true');
  expect(problems).toEqual(isRefused ? [{ code: 'group-not-ready', message }] : []);
});
