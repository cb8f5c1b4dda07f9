// What services ask of their hosts, from the account to the record.
import { expect, test } from 'vitest';
import { addService, define } from '../model/ecs-support.ts';
import { holdsInvariants, keepsOriginals } from '../support/invariants.ts';
import { NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';

const memberOf = (expression: string) => ({ placementConstraints: [{ type: 'memberOf', expression }] });

test.each([
  ['ecs.capability.execute-command', { enableExecuteCommand: true }],
  ['ecs.capability.service-connect-v1', { serviceConnectConfiguration: { enabled: true } }],
  ['ecs.capability.storage.ebs-task-volume-attach', { volumeConfigurations: [{ name: 'data' }] }],
])('an AMI without %s is blamed for the service that needs it', async (attribute, settings) => {
  const scenario = new Scenario().fault('host-lacks', { attribute });
  const trace = await play(addService(scenario, 'admin', { desiredCount: 1, ...settings }));
  expect(trace.refreshes, trace.diagnosis).toMatchObject([{ cause: { code: 'host-unfit' }, quarantined: true }]);
  expect(trace.refreshes[0].cause?.message).toMatch(new RegExp(`${attribute}.*service admin`));
  keepsOriginals(trace);
});

test('a task definition that is tied to the old AMI loses no old host, and blames no AMI', async () => {
  const expression = `attribute:ecs.ami-id == ${OLD_AMI}`;
  const trace = await play(define(new Scenario(), {}, memberOf(expression)));
  const [{ outcome, cause, quarantined }] = trace.refreshes;
  expect([outcome, quarantined]).toEqual(['rolled-back', undefined]);
  expect(cause?.message).toContain(`"${expression}" of the service shop-app`);
  keepsOriginals(trace);
  holdsInvariants(trace);
});

test('a task definition that allows both AMIs is rolled out', async () => {
  const trace = await play(define(new Scenario(), {}, memberOf(`attribute:ecs.ami-id in [${OLD_AMI}, ${NEW_AMI}]`)));
  expect(trace.outcomes, trace.diagnosis).toEqual(['succeeded']);
});
