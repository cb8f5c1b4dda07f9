import { describe, expect, it } from 'vitest';
import { OLD_AMI, type Scenario } from '../support/scenario.ts';
import { asItIs, atFirst, type Cluster, empty, refused, withCluster, without } from './support.ts';

const HEALTHY = ['healthy', 'healthy'];
const slowToStop = (scenario: Scenario) => Object.assign(scenario.world, { timing: { taskStop: 1000 } });

/** Drains the first host until its two tasks are stopping, when ECS counts none on it. */
async function beginToStop({ hosts: [host], look, orchestrator, wait }: Cluster) {
  const [task] = (await look()).tasks(host);
  await orchestrator().setDraining([host], true);
  await wait(90);
  return { host, task: task.id, betweenSurveys: { survey: false, close: [host], draining: [host] } };
}

describe("a host's tasks", () => {
  it('are told apart by kind, and remembered in place of being described again', () =>
    withCluster(
      (scenario) =>
        scenario.world.services.push({ serviceName: 'logs', clusterArn: 'shop', schedulingStrategy: 'DAEMON' }),
      async ({ hosts: [host], look, calls }) => {
        const kindsIn = ({ tasks }) =>
          tasks(host)
            .map(({ kind, service, state }) => `${kind} ${service} ${state.is}`)
            .sort();
        const expected = ['daemon logs healthy', 'replica shop-app healthy', 'replica shop-app healthy'];
        expect(kindsIn(await look())).toEqual(expected);
        calls.length = 0;
        expect(kindsIn(await look())).toEqual(expected);
        expect(calls).not.toContain('DescribeTasks');
      },
    ));

  it('include those that are still stopping, until they have stopped', () =>
    withCluster(slowToStop, async (cluster) => {
      const { host, betweenSurveys } = await beginToStop(cluster);
      const { node, states } = await cluster.look(betweenSurveys);
      expect([node(host).load, states(host)]).toEqual([0, ['stopping', 'stopping']]);
      await cluster.wait(1000);
      expect((await cluster.look(betweenSurveys)).states(host)).toEqual([]);
    }));

  it('are unknown between surveys while ECS counts some', () =>
    withCluster(asItIs, async ({ hosts: [host], look }) => {
      await look();
      expect((await look({ survey: false, draining: [host] })).states(host)).toBe('unknown');
    }));
});

describe('an incomplete task list is not trusted', () => {
  it.each(['ListTasks', 'DescribeTasks'])('when %s has fewer tasks than ECS counts on the host', (operation) =>
    withCluster(asItIs, async ({ hosts: [host, other], look, spoil, call }) => {
      const { containerInstanceArns } = await call('ecs:ListContainerInstances', {
        cluster: 'shop',
        filter: `ec2InstanceId in ['${host}']`,
      });
      const { taskArns } = await call('ecs:ListTasks', {
        cluster: 'shop',
        containerInstance: containerInstanceArns[0],
      });
      spoil({ [operation]: without(taskArns[0]) });
      const { states } = await look();
      expect([states(host), states(other)]).toEqual(['unknown', HEALTHY]);
    }),
  );

  it.each(['ListTasks', 'DescribeTasks'])(
    'when %s lacks a task that was there, and that ECS no longer counts',
    (operation) =>
      withCluster(slowToStop, async (cluster) => {
        const { host, task, betweenSurveys } = await beginToStop(cluster);
        cluster.spoil({ [operation]: without(task) });
        expect((await cluster.look(betweenSurveys)).states(host)).toBe('unknown');
        expect((await cluster.look()).states(host)).toBe('unknown');
      }),
  );

  it.each([
    ['ListTasks', 'empty', empty],
    ['ListTasks', 'an error', refused],
    ['DescribeTasks', 'empty', empty],
    ['DescribeTasks', 'an error', refused],
  ])('when %s is %s, which a survey counts as a failed read', (operation, _, spoiler) =>
    withCluster(slowToStop, async (cluster) => {
      const { host, betweenSurveys } = await beginToStop(cluster);
      cluster.spoil({ [operation]: spoiler });
      expect((await cluster.look(betweenSurveys)).states(host)).toBe('unknown');
      const { node, states, services, failed } = await cluster.look();
      expect([node(host).standing, states(host), services, failed]).toEqual([
        'closed',
        'unknown',
        undefined,
        ["the cluster's tasks"],
      ]);
    }),
  );

  it('after a reply has left out the host itself', () =>
    withCluster(slowToStop, async (cluster) => {
      const { host, betweenSurveys } = await beginToStop(cluster);
      cluster.spoil({ DescribeContainerInstances: without(host) });
      await cluster.look();
      cluster.spoil({ ListTasks: empty });
      expect((await cluster.look(betweenSurveys)).states(host)).toBe('unknown');
    }));

  it('until a task has been in neither list for five minutes', () =>
    withCluster(slowToStop, async (cluster) => {
      const { host, task, betweenSurveys } = await beginToStop(cluster);
      cluster.spoil({ ListTasks: without(task) });
      const after = async (seconds: number) => {
        await cluster.wait(seconds);
        return (await cluster.look(betweenSurveys)).states(host);
      };
      expect([await after(0), await after(295), await after(5)]).toEqual(['unknown', 'unknown', ['stopping']]);
    }));

  it('even after five minutes, if the replies leave out the host too', () =>
    withCluster(slowToStop, async (cluster) => {
      const { host, task } = await beginToStop(cluster);
      cluster.spoil({ ListTasks: without(task), DescribeContainerInstances: empty });
      await cluster.look();
      await cluster.wait(400);
      expect((await cluster.look()).states(host)).toBe('unknown');
    }));

  it('and is read again in the same poll, which can complete it', () =>
    withCluster(asItIs, async ({ hosts, look, spoil }) => {
      spoil({ ListTasks: atFirst(2, empty) });
      expect(hosts.map((await look()).states)).toEqual([HEALTHY, HEALTHY]);
    }));

  it('when one listing of the cluster serves many hosts', () =>
    withCluster(
      (scenario) => Object.assign(scenario.hosts(6).world, { pageSize: 100 }),
      async ({ hosts, look, spoil }) => {
        const [task] = (await look()).tasks(hosts[0]);
        spoil({ ListTasks: without(task.id) });
        expect(hosts.map((await look()).states)).toEqual(['unknown', ...Array(5).fill(HEALTHY)]);
      },
    ));
});

describe('crashes', () => {
  const flaky = (scenario: Scenario) =>
    scenario.world.faults.push({ kind: 'service-flaky', service: 'shop-app', every: 1000 });

  it('of the last hour come with the first read, and each later one with the next read', () =>
    withCluster(flaky, async ({ hosts, look, wait }) => {
      const reported = [...(await look()).crashes];
      expect(reported.length).toBeGreaterThanOrEqual(3);
      expect((await look()).crashes).toEqual([]);
      for (const _ of [1, 2]) {
        await wait(1050);
        const { crashes } = await look();
        expect(crashes).toMatchObject([
          { service: 'shop-app', reason: expect.stringContaining('Essential container') },
        ]);
        reported.push(...crashes);
      }
      expect(new Set(reported.map(({ task }) => task)).size).toBe(reported.length);
      expect(hosts).toEqual(expect.arrayContaining(reported.map(({ host }) => host)));
    }));

  it.each([
    ['ListTasks', empty],
    ['DescribeTasks', empty],
    ['DescribeTasks', refused],
  ])('are not lost when %s fails or is incomplete', (operation, spoiler) =>
    withCluster(flaky, async ({ look, wait, spoil }) => {
      await look();
      await wait(1050);
      spoil({ [operation]: spoiler });
      const spoiled = await look();
      spoil({});
      expect([...spoiled.crashes, ...(await look()).crashes]).toHaveLength(1);
    }),
  );

  it('include tasks that came and went between two reads, with how long each ran', () =>
    withCluster(
      (scenario) => scenario.fault('tasks-crash', { imageId: OLD_AMI, after: 30, from: 1 }),
      async ({ launch, look, wait, call }) => {
        await look();
        const host = await launch();
        await wait(100);
        await call('ecs:UpdateService', { cluster: 'shop', service: 'shop-app', desiredCount: 5 });
        await wait(300);
        const { crashes } = await look();
        expect(crashes.length).toBeGreaterThanOrEqual(3);
        for (const crash of crashes) expect(crash).toMatchObject({ host, ranFor: 30, lived: 50 });
      },
    ));

  const stoppedAs = (fields: object) => (reply) => ({
    tasks: reply.tasks.map((task) => (task.desiredStatus === 'STOPPED' ? { ...task, ...fields } : task)),
  });
  const bySchedule = (stoppedReason: string) => ({ stopCode: 'ServiceSchedulerInitiated', stoppedReason });

  it.each([
    ['do not include a task that a drain stopped', {}, 0],
    [
      'do not include a task that a scale-in or a deployment stopped',
      bySchedule('Scaling activity initiated by (deployment ecs-svc/1)'),
      0,
    ],
    [
      'do not include a task that a Spot reclaim stopped',
      { stopCode: 'SpotInterruption', stoppedReason: 'Your Spot Task was interrupted.' },
      0,
    ],
    [
      'do not include a task that a person stopped',
      { stopCode: 'UserInitiated', stoppedReason: 'Task stopped by user' },
      0,
    ],
    [
      'do not include the end of a standalone task',
      { stopCode: 'EssentialContainerExited', group: 'family:report' },
      0,
    ],
    ['include a task that could not start', { stopCode: 'TaskFailedToStart', startedAt: undefined }, 2],
    ['include a failed container health check', bySchedule('Task failed container health checks'), 2],
    [
      'include a failed load balancer health check',
      bySchedule('Task failed ELB health checks in (target-group arn)'),
      2,
    ],
  ])('%s', (_, fields, count) =>
    withCluster(slowToStop, async (cluster) => {
      await beginToStop(cluster);
      cluster.spoil({ DescribeTasks: stoppedAs(fields) });
      expect((await cluster.look()).crashes).toHaveLength(count);
    }),
  );
});

describe('a standalone task is reported as work done', () => {
  const withJob = ({ world }: Scenario) => Object.assign(world, { jobs: [{ cluster: 'shop', seconds: 60 }] });
  const failing = (reply) => ({
    tasks: reply.tasks.map((task) => ({
      ...task,
      containers: task.containers.map((each) => ({ ...each, exitCode: 1 })),
    })),
  });

  it.each([
    ['once it has exited with 0', {}, 1],
    ['only if it did not fail', { DescribeTasks: failing }, 0],
  ])('%s', (_, spoilers, count) =>
    withCluster(withJob, async ({ look, wait, spoil }) => {
      expect((await look()).ranJobs).toEqual([]);
      await wait(200);
      spoil(spoilers);
      expect((await look()).ranJobs).toHaveLength(count);
    }),
  );
});
