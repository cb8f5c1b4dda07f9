// A job whose start took effect, and whose reply never came.
import { describe, expect, it } from 'vitest';
import { carryOut } from '../../core/rollout/act/calls.ts';
import type { Work } from '../../core/rollout/actions.ts';
import type { PollDependencies } from '../../core/rollout/dependencies.ts';
import { observeJobs } from '../../core/rollout/observe/jobs.ts';
import { createReader } from '../../core/rollout/observe/reader.ts';
import type { Job } from '../../core/rollout/state/rollout.ts';
import { define } from '../model/ecs-support.ts';
import { OLD_AMI, type Scenario } from '../support/scenario.ts';
import { type Cluster, empty, refused, withCluster } from './support.ts';

const withSmoke = (scenario: Scenario) => define(scenario, { memory: 10 }, {}, 'smoke');
const KEY = 'launch:smoke';

async function jobsOn({ aws, hosts, look, orchestrator }: Cluster, kind: Job['kind']) {
  await look();
  const dependencies = { aws, config: { runId: 'run-1', fleet: 'shop', platform: 'linux' } } as PollDependencies;
  const work = { name: 'smoke', when: 'launch', timeout: 300, [kind]: 'smoke' } as Work;
  return {
    start: (askedAt: number) =>
      carryOut(dependencies, orchestrator(), {
        type: 'start-job',
        group: 'shop-hosts',
        hosts: [hosts[0]],
        key: KEY,
        askedAt,
        work,
      }),
    /** Of a job that was saved before its start, and has no reference unless `more` gives one. */
    async resultOf(askedAt: number, more: Partial<Job> = {}) {
      const job: Job = { host: hosts[0], key: KEY, kind, since: 0, askedAt, ...more };
      const results = await observeJobs(dependencies, orchestrator(), createReader(Date.now() + 36_000).read, [job]);
      return [...results.values()][0];
    },
  };
}

describe.each([
  ['task', 'StartTask', 'DescribeTasks'],
  ['run', 'SendCommand', 'ListCommandInvocations'],
] as const)('a %s step', (kind, starting, reading) => {
  it(`is found by its token when the reply to ${starting} is lost, and followed to its end`, () =>
    withCluster(withSmoke, async (cluster) => {
      const { start, resultOf } = await jobsOn(cluster, kind);
      cluster.spoil({ [starting]: refused });
      await expect(start(1)).rejects.toThrow();
      const found = await resultOf(1);
      expect(found).toEqual({ status: 'running', ref: expect.any(String) });
      await cluster.wait(200);
      expect(await resultOf(1)).toEqual({ ...found, status: 'passed' });
    }));

  it("is not mistaken for an earlier try, another step or another host's step", () =>
    withCluster(withSmoke, async (cluster) => {
      const { start, resultOf } = await jobsOn(cluster, kind);
      const [first, second] = [await start(1), await start(2)];
      expect([await resultOf(1), await resultOf(2)]).toMatchObject([first.job, second.job]);
      const others = [
        await resultOf(3),
        await resultOf(1, { key: 'launch:other' }),
        await resultOf(1, { host: cluster.hosts[1] }),
      ];
      expect(others).toEqual(Array(3).fill({ status: 'missing' }));
    }));

  it('is found when it has failed, with the reason', () =>
    withCluster(
      (scenario) => withSmoke(scenario).fault('command-fails', { imageId: OLD_AMI }),
      async (cluster) => {
        const { start, resultOf } = await jobsOn(cluster, kind);
        await start(1);
        await cluster.wait(200);
        expect(await resultOf(1)).toEqual({ status: 'failed', output: expect.stringMatching(/\w/) });
      },
    ));

  it(`has no result while ${reading} fails or is empty`, () =>
    withCluster(withSmoke, async (cluster) => {
      const { start, resultOf } = await jobsOn(cluster, kind);
      const { job } = await start(1);
      await cluster.wait(200);
      cluster.spoil({ [reading]: refused });
      expect([await resultOf(1), await resultOf(1, job)]).toEqual([undefined, undefined]);
      cluster.spoil({ [reading]: empty });
      expect(await resultOf(1, job)).toBeUndefined();
    }));
});

it.each([true, false])('a task step starts on a drained host and leaves it drained (ECS allows it: %s)', (allowed) =>
  withCluster(
    (scenario) => Object.assign(withSmoke(scenario).world, { assume: { startsTaskWhileDraining: allowed } }),
    async (cluster) => {
      const [host] = cluster.hosts;
      const { start } = await jobsOn(cluster, 'task');
      await cluster.orchestrator().setDraining([host], true);
      const { job } = await start(1);
      const { node, tasks } = await cluster.look();
      expect([node(host).standing, tasks(host).find(({ id }) => id === job.ref).kind]).toEqual(['closed', 'step']);
    },
  ),
);
