import { expect, test } from 'vitest';
import { caveatsOf } from '../../cli/simulation/caveats.ts';
import { faultPresetFor } from '../../cli/simulation/faults.ts';
import { strayRecordsOf, unplacedTasksOf } from '../../cli/simulation/mismatches.ts';
import { newImagesOf, rehearse } from '../../cli/simulation/rehearsal.ts';
import { parseWorld } from '../../simulator/aws/world/index.ts';
import { fault } from '../../simulator/aws/world/scenario.ts';
import { Driver } from '../model/support.ts';
import { NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';

const world = parseWorld({});
const record = (id: string, second: number, outcome: string, groups = ['hosts']) => {
  const startedAt = new Date(Date.parse(world.startTime) + 1000 * second).toISOString();
  return { id, kind: 'refresh', fleet: 'shop', groups, imageId: NEW_AMI, startedAt, outcome };
};
const row = (id: string, at: number, state: string) => ({ type: 'instance', id, at, group: 'hosts', state });
const timeline = [
  row('i-1', 20, 'Pending'),
  row('i-2', 20, 'Pending'),
  row('i-2', 90, 'InService'),
  row('i-1', 600, 'Terminated'),
];
const struck = (isNew = true) => ({
  fault: { kind: 'tasks-crash', imageId: NEW_AMI },
  struckAt: 100,
  instances: ['i-1', 'i-2'].map((id) => ({ id, imageId: NEW_AMI, isNew })),
});

test('the caveat for a fault that a successful refresh missed comes before that for one that never struck', () => {
  const faults = [{ fault: { kind: 'slack-down' }, instances: [] }, struck()];
  expect(caveatsOf(world, { refreshes: [record('a', 10, 'succeeded')], timeline, faults })).toMatchObject([
    {
      code: 'fault-not-caught',
      refresh: 'a',
      instances: ['i-1', 'i-2'],
      message: expect.stringMatching(/tasks-crash struck 2 new hosts of shop.*succeeded.*1 of 2/),
    },
    { code: 'fault-never-struck', fault: { kind: 'slack-down' } },
  ]);
});

test.each([
  ['that was caught', [record('a', 10, 'rolled-back')], struck()],
  [
    'that was caught, though a later try succeeded',
    [record('a', 10, 'rolled-back'), record('b', 500, 'succeeded')],
    struck(),
  ],
  [
    "that was caught, beside another fleet's success",
    [record('a', 10, 'rolled-back'), record('b', 15, 'succeeded', ['other'])],
    struck(),
  ],
  ['on hosts that were there before', [record('a', 10, 'succeeded')], struck(false)],
])('a fault %s needs no caveat', (_, refreshes, outcome) => {
  expect(caveatsOf(world, { refreshes, timeline, faults: [outcome] })).toEqual([]);
});

test('records of another account are pointed out, unless the world names it', () => {
  const TargetGroups = [{ TargetGroupArn: 'arn:aws:elasticloadbalancing:eu-west-1:444455556666:targetgroup/a/1' }];
  expect(strayRecordsOf(parseWorld({ TargetGroups }))).toEqual([expect.stringContaining('444455556666 in eu-west-1')]);
  expect(strayRecordsOf(parseWorld({ TargetGroups, account: '444455556666', region: 'eu-west-1' }))).toEqual([]);
});

test.each([
  [16, []],
  [20, [expect.stringContaining('shop-app ran 20 tasks, and the model found room for 16')]],
])('a service that ran %i tasks gets a note only if they exceed the 16 that the model has room for', (count, notes) => {
  const scenario = new Scenario();
  Object.assign(scenario.service, { desiredCount: count, runningCount: count });
  expect(unplacedTasksOf(scenario.toWorld(), new Driver(scenario).timeline)).toEqual(notes);
});

function rehearsed(scenario: Scenario, ...kinds: string[]) {
  const setup = { deployment: scenario.toDeployment(), world: scenario.toWorld() };
  return rehearse(setup, { fleet: 'shop', faults: kinds.map(faultPresetFor) }).world;
}

test('--fault takes every kind that a world file does', () => {
  const kinds = fault.options.flatMap((option) => [...option.shape.kind._zod.values]);
  expect(rehearsed(new Scenario(), ...kinds).faults.map(({ kind }) => kind)).toEqual(kinds);
});

test.each([
  [{ requiresAttributes: [{ name: 'ecs.capability.efs' }] }, {}, { attribute: 'ecs.capability.efs' }],
  [{}, { resourceRequirements: [{ type: 'GPU', value: '1' }] }, { gpus: 16 }],
  [{}, { memory: 512 }, { memory: 8192 }],
])('--fault host-lacks takes away what the work needs (%#)', (definition, container, lacking) => {
  const scenario = new Scenario();
  scenario.service.taskDefinition = 'web:1';
  scenario.world.taskDefinitions = [
    { family: 'web', containerDefinitions: [{ name: 'app', ...container }], ...definition },
  ];
  expect(rehearsed(scenario, 'host-lacks').faults).toMatchObject([lacking]);
});

test("where the fleet's AMI is gone, the invented one suits its instance type", () => {
  const scenario = new Scenario();
  scenario.launch.InstanceType = 'm7g.large';
  scenario.world.Images = scenario.world.Images.filter(({ ImageId }) => ImageId !== OLD_AMI);
  expect(newImagesOf(rehearsed(scenario))).toMatchObject([{ Architecture: 'arm64' }]);
});
