import { describe, expect, test } from 'vitest';
import { instanceTypeOf } from '../../simulator/aws/ec2/instance-types.ts';
import { parseWorld } from '../../simulator/aws/world/index.ts';
import { addService, cluster, define, described, happen, service } from './ecs-support.ts';
import { refusalOf, start } from './support.ts';

const GPU = { memory: 256, resourceRequirements: [{ type: 'GPU', value: 1 }] };
const port = (mapping: object) => ({ memory: 256, portMappings: [{ containerPort: 80, ...mapping }] });
const amounts = (resources) =>
  Object.fromEntries(resources.map(({ name, integerValue, stringSetValue }) => [name, integerValue ?? stringSetValue]));

describe('four hosts, asked for 40 tasks,', () => {
  test.each([
    ['memory', { memory: 3000 }, {}, 8, 'has insufficient memory'],
    ['a soft memory limit', { memory: 7000, memoryReservation: 2500 }, {}, 12, 'has insufficient memory'],
    ["the task's own memory", { memory: 10 }, { memory: '3 GB' }, 8, 'has insufficient memory'],
    ['CPU', { memory: 256, cpu: 600 }, {}, 12, 'has insufficient CPU'],
    ["the task's own CPU", { memory: 256 }, { cpu: '.5 vCPU' }, 16, 'has insufficient CPU'],
    ['a host port', port({ hostPort: 80 }), {}, 4, 'is already using a port'],
    ["the host's network", port({}), { networkMode: 'host' }, 4, 'is already using a port'],
    ['GPUs', GPU, {}, 0, 'has insufficient GPU'],
    ['places, where no size is given', { memory: undefined }, {}, 16, 'unable to place a task'],
    ['nothing, with dynamic ports', port({}), {}, 40, 'has started'],
    ['nothing, with awsvpc', port({ hostPort: 80 }), { networkMode: 'awsvpc' }, 40, 'has started'],
  ])('are limited by %s', (_, container, fields, running, event) => {
    const driver = start((scenario) => define(scenario, container, fields));
    const { runningCount, events } = described(happen(driver, 'scale', { desired: 40 }).waitUntilQuiet());
    expect([runningCount, events[0].message]).toEqual([running, expect.stringContaining(event)]);
  });
});

test('a host reports what it offers and what is left', () => {
  const driver = start((scenario) => {
    const container = { ...GPU, cpu: 100, portMappings: [{ containerPort: 53, hostPort: 53, protocol: 'UDP' }] };
    define(scenario, container, { requiresAttributes: [{ name: 'ecs.capability.efs' }] });
    scenario.launch.InstanceType = 'g4dn.xlarge';
  });
  const host = driver.host(driver.ids()[0]);
  expect(amounts(host.registeredResources)).toMatchObject({ CPU: 4096, MEMORY: 15_237, PORTS_UDP: [], GPU: ['GPU-0'] });
  expect(amounts(host.remainingResources)).toMatchObject({ CPU: 3996, MEMORY: 14_981, PORTS_UDP: ['53'], GPU: [] });
  expect(host.attributes).toContainEqual({ name: 'ecs.capability.efs' });
  expect(host.attributes).toContainEqual({ name: 'ecs.instance-type', value: 'g4dn.xlarge' });
});

test.each([
  ['t3.micro', 2, 1024, 0],
  ['t2.small', 1, 2048, 0],
  ['t4g.large', 2, 8192, 0],
  ['g5.12xlarge', 48, 196_608, 4],
  ['g4dn.16xlarge', 64, 262_144, 1],
])('%s has %i vCPUs, %i MiB and %i GPUs', (name, vcpus, memoryMiB, gpus) => {
  expect(instanceTypeOf(name)).toMatchObject({ vcpus, memoryMiB, gpus });
});

test.each([
  [{ attribute: 'ecs.capability.efs' }, 'is missing an attribute'],
  [{ memory: 15_000 }, 'has insufficient memory'],
  [{ gpus: 1 }, 'has insufficient GPU'],
])('host-lacks %o keeps tasks off a new host, and the event names it', (lack, why) => {
  const driver = start((scenario) => {
    define(scenario, GPU, { requiresAttributes: [{ name: 'ecs.capability.efs' }] }).fault('host-lacks', lack);
    scenario.launch.InstanceType = 'g4dn.xlarge';
  });
  const id = driver.launchOne();
  const host = happen(driver.waitUntilQuiet(), 'scale', { desired: 5 }).waitUntilQuiet().host(id);
  expect(host.runningTasksCount).toBe(0);
  expect(host.attributes.some(({ name }) => name === 'ecs.capability.efs')).toBe(!('attribute' in lack));
  expect(described(driver).events[0].message).toMatch(`${host.containerInstanceArn.split('/').at(-1)}) ${why}`);
  expect(driver.faults.outcomes()).toMatchObject([{ instances: [{ id }] }]);
});

test('a daemon takes its memory before the tasks that were waiting for a new host', () => {
  const driver = start((scenario) => {
    addService(define(define(scenario), { memory: 1000 }, {}, 'logs'), 'logs', { schedulingStrategy: 'DAEMON' });
    scenario.service.desiredCount = 40;
  });
  driver.launchOne();
  driver.waitUntilQuiet();
  expect([described(driver).runningCount, described(driver, 'logs').runningCount]).toEqual([15, 5]);
});

test('StartTask fails where its task does not fit', () => {
  const driver = start((scenario) => define(define(scenario), { memory: 5000 }, {}, 'big'));
  const containerInstances = [driver.host(driver.ids()[0]).containerInstanceArn];
  const { failures } = driver.call('ecs:StartTask', { cluster, containerInstances, taskDefinition: 'big' });
  expect(failures).toMatchObject([{ reason: 'RESOURCE:MEMORY' }]);
});

test('a host that fails to register says why, takes no task, cannot be drained, and goes with its instance', () => {
  const driver = start((scenario) => scenario.fault('registration-fails', { message: 'No trunk' }));
  const id = driver.launchOne();
  happen(driver.waitUntilQuiet(), 'scale', { desired: 20 }).waitUntilQuiet();
  expect(driver.host(id)).toMatchObject({
    status: 'REGISTRATION_FAILED',
    statusReason: 'No trunk',
    runningTasksCount: 0,
  });
  expect(refusalOf(() => driver.setStatus(id, 'DRAINING'))).toMatch('InvalidParameterException');
  expect(driver.scale(0).waitUntilQuiet().host(id)).toBeUndefined();
});

describe('task definitions', () => {
  const memoryOf = (driver, taskDefinition: string) =>
    driver.call('ecs:DescribeTaskDefinition', { taskDefinition }).taskDefinition.containerDefinitions[0].memory;

  test('are found by revision, and one that is not listed is like the latest', () => {
    const driver = start((scenario) => define(define(scenario, { memory: 100 }), { memory: 200 }, { revision: 2 }));
    expect([`${service}:1`, service, `${service}:9`].map((each) => memoryOf(driver, each))).toEqual([100, 200, 200]);
    expect(driver.call('ecs:ListTaskDefinitions').taskDefinitionArns).toHaveLength(2);
  });

  test('a service without one has one of unknown size', () => {
    const driver = start();
    expect(memoryOf(driver, described(driver).taskDefinition)).toBeUndefined();
  });

  test("stay in the report's account", () => {
    const world = parseWorld(JSON.parse(JSON.stringify(start(define).account.snapshot())));
    expect(world.taskDefinitions).toMatchObject([{ family: service, containerDefinitions: [{ memory: 1800 }] }]);
  });
});

test.each([
  [
    { taskDefinitions: [{ family: 'a', memory: 'lots', containerDefinitions: [{ name: 'a' }] }] },
    'memory must be like',
  ],
  [{ events: [{ at: 1, type: 'scale', desired: 1 }] }, 'needs exactly one of group and service'],
  [{ events: [{ at: 1, type: 'deploy', service: 'api' }] }, 'names api, which is not in services'],
  [{ faults: [{ kind: 'service-flaky', service: 'api', every: 0 }] }, 'every must be at least 1'],
  [{ faults: [{ kind: 'host-lacks', imageId: 'ami-1' }] }, 'needs attribute, memory or gpus'],
])('a mistake in a world file is named (%#)', (world, message) => {
  expect(() => parseWorld(world)).toThrow(message);
});
