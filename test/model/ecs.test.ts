import { describe, expect, test } from 'vitest';
import { HOUR, OLD_AMI, type Scenario } from '../support/scenario.ts';
import { cluster, drainFirst } from './ecs-support.ts';
import { refusalOf, start } from './support.ts';

const percentages = (minimumHealthyPercent: number, maximumPercent: number) => (scenario: Scenario) =>
  Object.assign(scenario.service, { deploymentConfiguration: { minimumHealthyPercent, maximumPercent } });
const withProvider = (scenario: Scenario): void => {
  const autoScalingGroupProvider = { autoScalingGroupArn: 'shop-hosts', managedTerminationProtection: 'ENABLED' };
  scenario.world.capacityProviders = [{ name: 'shop', autoScalingGroupProvider }];
};

describe('draining', () => {
  test('starts replacements first, and counts a host as having no tasks before they have stopped', () => {
    const driver = drainFirst(start()).wait(20);
    expect(driver.host(driver.ids()[0]).runningTasksCount).toBe(0);
    expect(driver.tasks({ desiredStatus: 'STOPPED' })).toMatchObject(
      Array(2).fill({ lastStatus: 'RUNNING', stopCode: 'ServiceSchedulerInitiated', group: 'service:shop-app' }),
    );
    expect(driver.waitUntilQuiet().rows('empty')).toMatchObject([{ at: 30, id: driver.ids()[0] }]);
    expect(driver.fewestTasks()).toBe(8);
    expect(driver.wait(HOUR).tasks({ desiredStatus: 'STOPPED' })).toEqual([]);
  });

  test('goes down to the minimum where the maximum leaves no room', () => {
    const driver = drainFirst(start(percentages(50, 100))).waitUntilQuiet();
    expect([driver.fewestTasks(), driver.rows('empty').length, driver.tasks().length]).toEqual([6, 1, 8]);
  });

  test('never ends with a minimum and a maximum of 100 percent', () => {
    expect(
      drainFirst(start(percentages(100, 100)))
        .wait(HOUR)
        .rows('empty'),
    ).toEqual([]);
  });

  test('waits for room, says so, and goes on when a host registers', () => {
    const driver = drainFirst(start(({ world }) => Object.assign(world, { tasksPerInstance: 2 }))).wait(600);
    const [service] = driver.call('ecs:DescribeServices', { cluster, services: ['shop-app'] }).services;
    expect(service.events).toMatchObject([{ message: expect.stringContaining('was unable to place a task') }]);
    driver.launchOne();
    expect(driver.waitUntilQuiet().rows('empty')).toMatchObject([{ at: 720 }]);
  });

  test('can be undone', () => {
    const driver = drainFirst(start()).wait(5);
    driver.setStatus(driver.ids()[0], 'ACTIVE').waitUntilQuiet();
    expect(driver.ids().map((id) => driver.host(id).runningTasksCount)).toEqual([2, 2, 2, 2]);
  });

  test('leaves a standalone job, and stops the daemon last', () => {
    const driver = start(({ world }) => {
      world.jobs = [{ cluster, seconds: 500 }];
      world.services.push({ serviceName: 'logs', clusterArn: cluster, schedulingStrategy: 'DAEMON' });
    });
    drainFirst(driver).wait(600);
    expect(driver.rows('empty')).toMatchObject([{ at: 500 }]);
    expect(driver.rows('tasks').filter((row) => row.service === 'logs')).toMatchObject([
      { at: 0, running: 4 },
      { at: 500, running: 3 },
    ]);
  });

  test.each([
    ['spread', 2],
    ['binpack', 0],
  ])('%s placement puts %i tasks on a new host', (placement, count) => {
    const driver = start(({ world }) => Object.assign(world, { placement }));
    const id = driver.launchOne();
    expect(drainFirst(driver.wait(90)).waitUntilQuiet().host(id).runningTasksCount).toBe(count);
  });
});

describe('faults', () => {
  test('a crashing task never counts as running, so the old one stays', () => {
    const driver = start((scenario) => scenario.fault('tasks-crash'));
    driver.launchOne();
    drainFirst(driver.wait(90)).wait(100);
    expect(driver.tasks({ desiredStatus: 'STOPPED' })[0]).toMatchObject({
      stopCode: 'EssentialContainerExited',
      containers: [{ exitCode: 1 }],
    });
    expect([driver.rows('tasks').length, driver.rows('empty').length, driver.account.isQuiet()]).toEqual([1, 0, true]);
  });

  test('a task that crashes later takes the service below its count', () => {
    const driver = start((scenario) => scenario.fault('tasks-crash', { after: 40 }));
    driver.launchOne();
    expect(drainFirst(driver.wait(90)).wait(60).fewestTasks()).toBe(6);
  });

  test('a host without its agent cannot drain, and stays registered after termination unless it is deregistered', () => {
    const driver = start((scenario) => scenario.fault('agent-disconnects', { imageId: OLD_AMI, after: 5 }));
    const [gone, forced] = driver.ids();
    const request = { cluster, containerInstance: driver.host(forced).containerInstanceArn };
    driver.wait(5).setStatus(forced, 'DRAINING').wait(600);
    expect(refusalOf(() => driver.call('ecs:DeregisterContainerInstance', request))).toMatch('Found running tasks');
    driver.call('ecs:DeregisterContainerInstance', { ...request, force: true });
    expect(
      driver
        .scale(2)
        .rows('instance')
        .flatMap((row) => row.tasksKilled ?? []),
    ).toEqual([2, 2]);
    expect([driver.host(gone)?.agentConnected, driver.host(forced)]).toEqual([false, undefined]);
  });

  test('an instance whose user data names no cluster joins the default one', () => {
    const driver = start(({ world }) => world.clusters.push({ clusterName: 'default' }));
    const id = driver.launchOne({ UserData: btoa('#!/bin/sh\n') });
    expect(driver.waitUntilQuiet().rows('agent').at(-1)).toMatchObject({ id, cluster: 'default' });
  });
});

describe('capacity providers', () => {
  test('managed draining holds a host for as long as a job runs', () => {
    const driver = start((scenario) => {
      withProvider(scenario);
      scenario.world.jobs = [{ cluster, seconds: 3 * HOUR }];
    });
    expect(driver.scale(3).waitUntilQuiet().rows('instance').at(-1)).toMatchObject({
      at: 3 * HOUR,
      state: 'Terminated',
      tasksKilled: 0,
    });
  });

  test('termination protection is lifted from a host that stays idle', () => {
    const driver = start((scenario) => {
      withProvider(scenario);
      scenario.group.NewInstancesProtectedFromScaleIn = true;
    });
    const idle = driver.launchOne();
    expect(driver.wait(600).scale(4).ids()).toContain(idle);
    expect(driver.wait(600).ids()).not.toContain(idle);
  });
});

describe('calls', () => {
  test('the cluster query language picks hosts', () => {
    const driver = start();
    const [a, b] = driver.ids();
    const count = (filter: string): number =>
      driver.call('ecs:ListContainerInstances', { cluster, filter }).containerInstanceArns.length;
    expect(count(`ec2InstanceId in ['${a}', '${b}', 'i-other']`)).toBe(2);
    expect(count(`agentConnected==true and not(ec2InstanceId == ${a} or ec2InstanceId !in [${a},${b}])`)).toBe(1);
    expect(count('runningTasksCount >= 2 && attribute:ecs.instance-type =~ m6i.*')).toBe(4);
    expect(refusalOf(() => count('ec2InstanceId in []'))).toMatch('InvalidParameterException');
  });

  test('batches are limited, and an unknown ID is a failure, not an error', () => {
    const driver = start();
    const update = (containerInstances: string[]) =>
      driver.call('ecs:UpdateContainerInstancesState', { cluster, containerInstances, status: 'DRAINING' });
    expect(update(['nope']).failures).toEqual([{ arn: 'nope', reason: 'MISSING' }]);
    expect(refusalOf(() => update(Array(11).fill('nope')))).toMatch('at most 10');
    expect(refusalOf(() => update([]))).toMatch('cannot be empty');
    expect(refusalOf(() => driver.call('ecs:ListTasks'))).toMatch('ClusterNotFoundException');
  });

  test("lists are cut to the world's page size", () => {
    const driver = start(({ world }) => Object.assign(world, { pageSize: 5 }));
    const first = driver.call('ecs:ListTasks', { cluster });
    const second = driver.call('ecs:ListTasks', { cluster, nextToken: first.nextToken });
    expect([first.taskArns.length, second.taskArns.length, second.nextToken]).toEqual([5, 3, undefined]);
  });

  test('a later page leaves out a task that has been told to stop since the first', () => {
    const driver = start(({ world }) => Object.assign(world, { pageSize: 5, jobs: [{ cluster, seconds: 99 }] }));
    const { nextToken } = driver.call('ecs:ListTasks', { cluster });
    const secondPage = () => driver.call('ecs:ListTasks', { cluster, nextToken }).taskArns;
    const task = secondPage().at(-1);
    driver.call('ecs:StopTask', { cluster, task });
    expect(secondPage()).not.toContain(task);
  });

  test('a started task exits by itself, with 1 if a fault names its definition', () => {
    const driver = start((scenario) => scenario.fault('command-fails', { imageId: OLD_AMI, command: 'broken' }));
    const containerInstances = [driver.host(driver.ids()[0]).containerInstanceArn];
    for (const taskDefinition of ['smoke', 'broken:3'])
      driver.call('ecs:StartTask', { cluster, containerInstances, taskDefinition });
    expect(driver.wait(60).tasks({ desiredStatus: 'STOPPED' })).toMatchObject([
      { group: 'family:smoke', containers: [{ exitCode: 0 }] },
      { group: 'family:broken', containers: [{ exitCode: 1 }] },
    ]);
  });

  test.each([
    [true, []],
    [false, ['DRAINING']],
  ])(
    'StartTask on a draining host follows the assumption startsTaskWhileDraining: %s',
    (startsTaskWhileDraining, reasons) => {
      const driver = drainFirst(start(({ world }) => Object.assign(world, { assume: { startsTaskWhileDraining } })));
      const containerInstances = [driver.host(driver.ids()[0]).containerInstanceArn];
      const { failures } = driver.call('ecs:StartTask', { cluster, containerInstances, taskDefinition: 'flush' });
      expect(failures.map(({ reason }) => reason)).toEqual(reasons);
    },
  );

  test('a stopped service task is replaced', () => {
    const driver = start();
    driver.call('ecs:StopTask', { cluster, task: driver.tasks()[0].taskArn, reason: 'test' });
    expect(
      driver
        .waitUntilQuiet()
        .rows('tasks')
        .map((row) => row.running),
    ).toEqual([8, 7, 8]);
  });
});
