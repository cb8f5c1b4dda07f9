import { describe, expect, it } from 'vitest';
import { balance, CHECKED, define, TargetGroupArn } from '../model/ecs-support.ts';
import { OLD_AMI, type Scenario } from '../support/scenario.ts';
import { asItIs, type Cluster, empty, refused, withCluster } from './support.ts';

const MAPPED = { portMappings: [{ containerPort: 8080 }] };
const onFixedPort = (scenario: Scenario) => {
  balance(define(scenario, { portMappings: [{ containerPort: 8080, hostPort: 80 }] })).service.desiredCount = 2;
};
const onDynamicPorts = (scenario: Scenario) => balance(define(scenario, MAPPED));
const onOwnAddresses = (scenario: Scenario) =>
  balance(define(scenario, MAPPED, { networkMode: 'awsvpc' }), { TargetType: 'ip' });

const statusesIn = ({ tasks }, hosts: string[]): string[] =>
  hosts.flatMap((host) => tasks(host).map(({ state }) => state.status ?? state.is)).sort();

/** Changes the first target of the group, or leaves it out. */
const firstTarget = (TargetHealth?: object) => (reply) => {
  const [first, ...rest] = reply.TargetHealthDescriptions;
  return { TargetHealthDescriptions: TargetHealth ? [{ ...first, TargetHealth }, ...rest] : rest };
};

/** The states in which a new task is seen, by reads that are ten seconds apart. */
async function storyOfNewTask({ launch, look, wait, call }: Cluster) {
  const host = await launch();
  await wait(100);
  await look();
  await call('ecs:UpdateService', { cluster: 'shop', service: 'shop-app', desiredCount: 5 });
  const states = [];
  for (let looks = 0; looks < 7; looks++) {
    await wait(looks === 0 ? 5 : 10);
    states.push((await look()).tasks(host)[0].state);
  }
  return { story: [...new Set(states.map((state) => state.status ?? state.is))], states };
}

describe('a task without a load balancer', () => {
  it('is healthy once it runs, if it has no check', () =>
    withCluster(asItIs, async (cluster) => {
      expect((await storyOfNewTask(cluster)).story).toEqual(['PENDING', 'healthy']);
    }));

  it('is healthy only once its container check has passed, and is timed from the first read after that', () =>
    withCluster(
      (scenario) => define(scenario, CHECKED),
      async (cluster) => {
        const { story, states } = await storyOfNewTask(cluster);
        expect(story).toEqual(['PENDING', 'RUNNING with the health status UNKNOWN', 'healthy']);
        // It runs at second 20 and passes at 50.
        expect(Math.floor(states.find(({ is }) => is === 'healthy').took)).toBe(55);
      },
    ));

  it('is not held to the check of a container that is not essential', () =>
    withCluster(
      (scenario) =>
        define(scenario).world.taskDefinitions[0].containerDefinitions.push({
          name: 'logs',
          essential: false,
          ...CHECKED,
        }),
      async (cluster) => expect((await storyOfNewTask(cluster)).story).toEqual(['PENDING', 'healthy']),
    ));

  it.each([
    ['tasks-hang', 'PENDING'],
    ['tasks-unhealthy', 'RUNNING with the health status UNKNOWN'],
  ])('with the fault %s stays %s', (kind, status) =>
    withCluster(
      (scenario) => define(scenario, CHECKED).fault(kind, { imageId: OLD_AMI }),
      async (cluster) => expect((await storyOfNewTask(cluster)).story.at(-1)).toBe(status),
    ),
  );

  it('is not late for the time that it waited for a host', () =>
    withCluster(asItIs, async ({ hosts: [host], look, spoil, wait, call }) => {
      await wait(2000);
      const lastLook = Date.now();
      await look();
      await call('ecs:UpdateService', { cluster: 'shop', service: 'shop-app', desiredCount: 6 });
      spoil({
        DescribeTasks: ({ tasks }) => ({
          tasks: tasks.map((task) => ({ ...task, createdAt: new Date(lastLook - 1e6) })),
        }),
      });
      for (const seconds of [5, 10]) {
        await wait(seconds);
        const { state } = (await look()).tasks(host).find((task) => task.state.is === 'starting');
        expect(state).toMatchObject({ since: expect.closeTo(lastLook, -3.5) });
      }
    }));

  it('is described again during a trial, so that it can stop being healthy', () =>
    withCluster(
      (scenario) => define(scenario, CHECKED),
      async ({ hosts: [host, other], look, spoil }) => {
        await look();
        spoil({
          DescribeTasks: ({ tasks }) => ({ tasks: tasks.map((task) => ({ ...task, healthStatus: 'UNHEALTHY' })) }),
        });
        const { states } = await look({ onTrial: [host] });
        expect([states(host), states(other)]).toEqual([
          ['starting', 'starting'],
          ['healthy', 'healthy'],
        ]);
      },
    ));
});

describe.each([
  ['a fixed port of its host', onFixedPort, 2],
  ['a dynamic port', onDynamicPorts, 4],
  ['an address of its own', onOwnAddresses, 4],
])('a task whose target is %s', (_, edit, count) => {
  it.each([
    ['is healthy when its target is', { State: 'healthy' }, 'healthy'],
    [
      'is not healthy while its target is unhealthy, even if other targets are healthy',
      { State: 'unhealthy' },
      'RUNNING and unhealthy in target group shop',
    ],
    [
      "is not healthy before its target's first check",
      { State: 'initial' },
      'RUNNING and initial in target group shop',
    ],
    ['is not healthy while its target is not listed', undefined, 'RUNNING and not registered in target group shop'],
    ['is healthy if no load balancer checks its target', { State: 'unused', Reason: 'Target.NotInUse' }, 'healthy'],
  ])('%s', (_, health, status) =>
    withCluster(edit, async ({ hosts, look, spoil }) => {
      spoil({ DescribeTargetHealth: firstTarget(health) });
      expect(statusesIn(await look(), hosts)).toEqual([status, ...Array(count - 1).fill('healthy')]);
    }),
  );
});

const IDLE_GROUP = TargetGroupArn.replace('/shop/', '/idle/');

describe.each([
  [
    'CodeDeploy',
    ({ loadBalancers }) => ({
      deploymentController: { type: 'CODE_DEPLOY' },
      taskSets: [{ loadBalancers: [{ targetGroupArn: IDLE_GROUP }] }, { loadBalancers }],
    }),
  ],
  [
    "ECS's own blue/green strategy",
    () => ({
      loadBalancers: [
        { targetGroupArn: IDLE_GROUP, advancedConfiguration: { alternateTargetGroupArn: TargetGroupArn } },
      ],
    }),
  ],
])('a task of a service that is deployed by %s', (_, fieldsOf) => {
  const withIdleGroup = (scenario: Scenario) => {
    const { TargetGroups } = onDynamicPorts(scenario).world;
    TargetGroups.push({ ...TargetGroups[0], TargetGroupArn: IDLE_GROUP, TargetGroupName: 'idle' });
  };
  it.each([
    ['is healthy when it is healthy in one of the two target groups', { State: 'healthy' }, 'healthy'],
    [
      'is not healthy while its target is unhealthy',
      { State: 'unhealthy' },
      'RUNNING and unhealthy in target group shop',
    ],
    ['is not healthy while it is in neither', undefined, 'RUNNING and not registered in target group idle or shop'],
  ])('%s', (_, health, status) =>
    withCluster(withIdleGroup, async ({ hosts, look, spoil }) => {
      spoil({
        DescribeServices: ({ services }) => ({ services: services.map((each) => ({ ...each, ...fieldsOf(each) })) }),
        DescribeTargetHealth: (reply, input) =>
          input.TargetGroupArn === IDLE_GROUP ? reply : firstTarget(health)(reply),
      });
      expect(statusesIn(await look(), hosts)).toEqual([status, 'healthy', 'healthy', 'healthy']);
    }),
  );
});

describe('no task is taken for healthy', () => {
  it.each([
    ['DescribeServices', 'empty', empty],
    ['DescribeServices', 'an error', refused],
    ['DescribeTaskDefinition', 'empty', empty],
    ['DescribeTaskDefinition', 'an error', refused],
    ['DescribeTargetHealth', 'an error', refused],
  ])('when %s is %s, and the services are then unknown', (operation, _, spoiler) =>
    withCluster(onDynamicPorts, async ({ hosts: [host], look, spoil }) => {
      spoil({ [operation]: spoiler });
      const { states, services, failed } = await look();
      expect([states(host), services, failed]).toEqual([
        ['starting', 'starting'],
        undefined,
        ["the cluster's services"],
      ]);
      spoil({});
      expect((await look()).states(host)).toEqual(['healthy', 'healthy']);
    }),
  );

  it('when its target group is empty', () =>
    withCluster(onDynamicPorts, async ({ hosts: [host], look, spoil }) => {
      spoil({ DescribeTargetHealth: empty });
      expect((await look()).states(host)).toEqual(['starting', 'starting']);
    }));
});

it('a service says what it requires of a host, and which target groups its tasks fill', () =>
  withCluster(
    (scenario) => balance(define(scenario, MAPPED, { requiresAttributes: [{ name: 'ecs.capability.efs' }] })),
    async ({ look }) => {
      expect((await look()).services).toMatchObject([
        {
          name: 'shop-app',
          desired: 4,
          running: 4,
          keepsTasks: true,
          targetGroups: [TargetGroupArn],
          requires: ['ecs.capability.efs'],
        },
      ]);
    },
  ));

describe('a service that is scaled to zero', () => {
  const addIdle = ({ world }: Scenario) =>
    world.services.push({ ...world.services[0], serviceName: 'idle', desiredCount: 0 });
  const described = ({ services }) =>
    services.map(({ name, isDaemon }) => `${name}${isDaemon ? ' daemon' : ''}`).sort();

  it('is described only if an earlier attempt had to prove it', () =>
    withCluster(addIdle, async ({ look }) => {
      expect(described(await look())).toEqual(['shop-app']);
      expect(described(await look({ services: ['idle'] }))).toEqual(['idle', 'shop-app']);
    }));

  it('is found where the hosts run only daemons, so that those do not prove a change', () =>
    withCluster(
      ({ world }) => {
        world.services[0].desiredCount = 0;
        world.services.push({ serviceName: 'logs', clusterArn: 'shop', schedulingStrategy: 'DAEMON' });
      },
      async ({ look }) => expect(described(await look())).toEqual(['logs daemon', 'shop-app']),
    ));
});
