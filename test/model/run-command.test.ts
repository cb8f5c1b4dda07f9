import { expect, test } from 'vitest';
import { NEW_AMI } from '../support/scenario.ts';
import { type Driver, refusalOf, start } from './support.ts';

const CHECK = 'cloud-init status --wait || { tail /var/log/cloud-init-output.log; exit 1; }';

function send(
  driver: Driver,
  InstanceId: string,
  command: string,
  executionTimeout = ['600'],
): () => Record<string, unknown> {
  const request = {
    InstanceIds: [InstanceId],
    DocumentName: 'AWS-RunShellScript',
    Parameters: { commands: [command], executionTimeout },
  };
  const { CommandId } = driver.call('ssm:SendCommand', request).Command;
  return () => driver.call('ssm:GetCommandInvocation', { CommandId, InstanceId });
}

test('an instance takes commands once its agent is online, and a wait for cloud-init ends with the boot', () => {
  const driver = start();
  const id = driver.launchOne();
  expect(refusalOf(() => send(driver, id, 'true'))).toMatch('InvalidInstanceId');
  const [waiting, hasty] = [send(driver.wait(30), id, CHECK), send(driver, id, CHECK, ['5'])];
  driver.wait(29);
  expect([waiting(), hasty()]).toMatchObject([{ Status: 'InProgress', ResponseCode: -1 }, { Status: 'TimedOut' }]);
  driver.wait(1);
  expect(waiting()).toMatchObject({ Status: 'Success', StandardOutputContent: 'status: done\n' });
});

test("a failed boot shows in cloud-init's status and log", () => {
  const driver = start((scenario) => scenario.fault('boot-fails', { console: 'no space left' }));
  const id = driver.launchOne();
  const result = send(driver.wait(60), id, CHECK);
  driver.wait(1);
  expect(result()).toMatchObject({
    ResponseCode: 1,
    StandardOutputContent: expect.stringMatching(/^status: error\n.*no space left/s),
  });
});

test('Bottlerocket has no cloud-init', () => {
  const driver = start(({ launch }) => Object.assign(launch, { UserData: btoa('[settings.ecs]\ncluster = "shop"\n') }));
  const result = send(driver, driver.ids()[0], CHECK);
  driver.wait(1);
  expect(result()).toMatchObject({ Status: 'Failed', ResponseCode: 127 });
});

test('a fault fails only the commands that it names, on its AMI', () => {
  const driver = start((scenario) => scenario.fault('command-fails', { imageId: NEW_AMI, command: 'mountpoint' }));
  const [old, fresh] = [driver.ids()[0], driver.launchOne()];
  const results = [
    send(driver.wait(60), fresh, 'mountpoint /srv'),
    send(driver, fresh, 'true'),
    send(driver, old, 'mountpoint /srv'),
  ];
  driver.wait(1);
  expect(results.map((result) => result().Status)).toEqual(['Failed', 'Success', 'Success']);
  expect([fresh, old].map((id) => driver.account.commandFails(id, 'function:mountpoint'))).toEqual([true, false]);
});

test('a stale read hides a new command', () => {
  const driver = start((scenario) => scenario.fault('stale-reads', { seconds: 15 }));
  const result = send(driver, driver.ids()[0], 'true');
  expect(refusalOf(result)).toMatch('InvocationDoesNotExist');
  driver.wait(15);
  expect(result().Status).toBe('Success');
});

test("a command is authorized on the document and on each instance's tags", () => {
  const driver = start();
  expect(
    driver.needs('ssm:SendCommand', { InstanceIds: [driver.ids()[0]], DocumentName: 'AWS-RunShellScript' }),
  ).toMatchObject([
    { resource: 'arn:aws:ssm:us-east-1::document/AWS-RunShellScript' },
    { context: { 'ssm:resourceTag/aws:autoscaling:groupName': 'shop-hosts' } },
  ]);
});
