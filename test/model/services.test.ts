import { describe, expect, test } from 'vitest';
import { OLD_AMI, type Scenario } from '../support/scenario.ts';
import { addService, cluster, counts, define, described, drainFirst, happen, service, stopped } from './ecs-support.ts';
import { type Driver, refusalOf, start } from './support.ts';

const configured = (deploymentConfiguration: object) => (scenario: Scenario) =>
  Object.assign(scenario.service, { deploymentConfiguration });
const deployments = (driver: Driver): string[] =>
  described(driver).deployments.map(
    ({ status, taskDefinition, rolloutState, runningCount }) =>
      `${status} ${taskDefinition.at(-1)} ${rolloutState} ${runningCount}`,
  );

describe('deployments', () => {
  test('a new revision starts first, and tasks with no check are watched for 40 seconds', () => {
    const driver = happen(start(), 'deploy', {}).wait(59);
    expect(deployments(driver)).toEqual(['PRIMARY 2 IN_PROGRESS 8', 'ACTIVE 1 COMPLETED 8']);
    expect(deployments(driver.wait(1))).toEqual(['PRIMARY 2 COMPLETED 8']);
    expect([driver.fewestTasks(), described(driver).events[0].message]).toEqual([
      8,
      `(service ${service}) has reached a steady state.`,
    ]);
  });

  test('with no room above, it goes down to the minimum', () => {
    const driver = happen(start(configured({ minimumHealthyPercent: 75, maximumPercent: 100 })), 'deploy', {});
    expect([deployments(driver.waitUntilQuiet()), driver.fewestTasks()]).toEqual([['PRIMARY 2 COMPLETED 8'], 6]);
  });

  test('a broken revision crashes on every host, costs no task, and is withdrawn', () => {
    const driver = happen(start(), 'deploy', { broken: true, seconds: 100 }).wait(99);
    expect(described(driver).deployments[0]).toMatchObject({ runningCount: 0, failedTasks: 32 });
    expect(new Set(stopped(driver).map((task) => task.containerInstanceArn)).size).toBe(4);
    expect([deployments(driver.waitUntilQuiet()), driver.now]).toEqual([['PRIMARY 1 COMPLETED 8'], 100]);
    expect(counts(driver)).toEqual([[0, 8, 8]]);
  });

  test.each([
    [true, ['PRIMARY 1 COMPLETED 8']],
    [false, ['PRIMARY 2 FAILED 0', 'ACTIVE 1 COMPLETED 8']],
  ])('the circuit breaker ends it, with rollback %s', (rollback, expected) => {
    const driver = start(configured({ deploymentCircuitBreaker: { enable: true, rollback } }));
    expect(deployments(happen(driver, 'deploy', { broken: true }).wait(600))).toEqual(expected);
    expect(stopped(driver)).toHaveLength(8);
  });

  test("a daemon's tasks are stopped first, within its minimum", () => {
    const daemon = { schedulingStrategy: 'DAEMON', deploymentConfiguration: { minimumHealthyPercent: 50 } };
    const driver = start((scenario) => addService(scenario, 'logs', daemon));
    happen(driver, 'deploy', { service: 'logs' }).waitUntilQuiet();
    expect(described(driver, 'logs').deployments).toMatchObject([{ rolloutState: 'COMPLETED', runningCount: 4 }]);
    expect([driver.fewestTasks('logs'), stopped(driver).length]).toEqual([2, 4]);
  });
});

test.each([
  [true, 8],
  [false, 6],
])(
  'whether a drain starts replacements first follows the assumption drainStartsFirst: %s',
  (drainStartsFirst, fewest) => {
    const driver = start((scenario) => {
      configured({ minimumHealthyPercent: 50 })(scenario);
      scenario.world.assume = { drainStartsFirst };
    });
    expect(drainFirst(driver).waitUntilQuiet().fewestTasks()).toBe(fewest);
  },
);

describe('task protection', () => {
  const update = (driver: Driver, tasks: string[], more: object = {}) =>
    driver.call('ecs:UpdateTaskProtection', { cluster, tasks, protectionEnabled: true, ...more });

  test('holds a drain until it expires', () => {
    const driver = start();
    const tasks = [driver.tasks()[0].taskArn];
    const get = () => driver.call('ecs:GetTaskProtection', { cluster, tasks }).protectedTasks;
    update(driver, tasks, { expiresInMinutes: 10 });
    expect(get()).toMatchObject([{ protectionEnabled: true, expirationDate: new Date(Date.now() + 600_000) }]);
    expect(drainFirst(driver).wait(700).rows('empty')).toMatchObject([{ at: 610 }]);
  });

  test('holds a scale-in until it is lifted', () => {
    const driver = happen(happen(start(), 'protect', { seconds: 5000 }), 'scale', { desired: 0 }).wait(600);
    const tasks = driver.tasks().map((task) => task.taskArn);
    update(driver, tasks.slice(1), { protectionEnabled: false });
    expect(counts(driver)).toEqual([
      [0, 8, 8],
      [600, 1, 1],
    ]);
  });

  test("is for a service's tasks, ten at a time, for two days at most", () => {
    const driver = start(({ world }) => Object.assign(world, { jobs: [{ cluster, seconds: 100 }] }));
    const job = driver.tasks({ family: 'job' })[0].taskArn;
    expect(update(driver, [job]).failures).toEqual([{ arn: job, reason: 'TASK_NOT_VALID' }]);
    expect(refusalOf(() => update(driver, Array(11).fill(job)))).toMatch('at most 10');
    expect(refusalOf(() => update(driver, [job], { expiresInMinutes: 2881 }))).toMatch('from 1 to 2880');
  });
});

describe('a Spot notice', () => {
  const afterNotice = (change: (scenario: Scenario) => unknown): string[] => {
    const driver = start(change);
    driver.account.applyEvent({ at: 0, type: 'spot', imageId: OLD_AMI });
    return stopped(driver.waitUntilQuiet()).map((task) => task.stopCode);
  };

  test('drains nothing by default', () => {
    expect(afterNotice(() => {})).toEqual(Array(2).fill('SpotInterruption'));
  });

  test.each<[string, (scenario: Scenario) => unknown]>([
    [
      'the agent is set to',
      ({ launch }) =>
        (launch.UserData = btoa(
          `${atob(launch.UserData)}echo ECS_ENABLE_SPOT_INSTANCE_DRAINING=true >> /etc/ecs/ecs.config\n`,
        )),
    ],
    [
      'draining is managed',
      ({ world }) =>
        (world.capacityProviders = [{ name: 'shop', autoScalingGroupProvider: { autoScalingGroupArn: 'shop-hosts' } }]),
    ],
  ])('drains the host where %s', (_, change) => {
    expect(afterNotice(change)).toEqual(Array(2).fill('ServiceSchedulerInitiated'));
  });
});

describe('calls that create a cluster and a service', () => {
  const definition = { family: 'web', containerDefinitions: [{ name: 'web', image: 'nginx', memory: 512 }] };

  test('make a cluster that waiting agents join, and a service that runs, scales and deploys', () => {
    const driver = start(({ world }) => Object.assign(world, { clusters: [], services: [] }));
    driver.call('ecs:CreateCluster', { clusterName: cluster });
    driver.call('ecs:RegisterTaskDefinition', definition);
    driver.call('ecs:CreateService', { cluster, serviceName: service, taskDefinition: 'web', desiredCount: 3 });
    expect(deployments(driver.waitUntilQuiet())).toEqual(['PRIMARY 1 COMPLETED 3']);
    driver.call('ecs:RegisterTaskDefinition', definition);
    driver.call('ecs:UpdateService', { cluster, service, desiredCount: 5 });
    expect([deployments(driver.waitUntilQuiet()), stopped(driver)]).toEqual([['PRIMARY 1 COMPLETED 5'], []]);
    driver.call('ecs:UpdateService', { cluster, service, taskDefinition: 'web' });
    expect(deployments(driver.waitUntilQuiet())).toEqual(['PRIMARY 2 COMPLETED 5']);
    driver.call('ecs:UpdateService', { cluster, service, forceNewDeployment: true });
    expect(stopped(driver.waitUntilQuiet())).toHaveLength(10);
    expect(
      driver.call('ecs:ListTaskDefinitions', { sort: 'DESC' }).taskDefinitionArns.map((arn) => arn.slice(-5)),
    ).toEqual(['web:2', 'web:1']);
    expect(driver.call('ecs:ListTaskDefinitionFamilies').families).toEqual(['web']);
  });

  const created = { cluster, serviceName: 'other', taskDefinition: service, desiredCount: 1 };
  test.each([
    ['CreateCluster', { clusterName: 'a b' }, 'InvalidParameterException'],
    ['RegisterTaskDefinition', { ...definition, containerDefinitions: [{ name: 'web' }] }, "'memory'"],
    ['CreateService', { ...created, serviceName: service }, 'not idempotent'],
    ['CreateService', { ...created, taskDefinition: 'nope' }, 'TaskDefinition not found'],
    ['CreateService', { ...created, loadBalancers: [{ targetGroupArn: 'nope' }] }, 'nope does not exist'],
    ['UpdateService', { cluster, service: 'nope' }, 'ServiceNotFoundException'],
    ['UpdateService', { cluster, service, desiredCount: -1 }, 'desiredCount'],
  ])('%s refuses bad input (%#)', (name, input, message) => {
    const driver = start(define);
    const before = driver.account.snapshot();
    expect(refusalOf(() => driver.call(`ecs:${name}`, input))).toMatch(message);
    expect(driver.account.snapshot()).toEqual(before);
  });
});
