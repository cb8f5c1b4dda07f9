import { describe, expect, it } from 'vitest';
import { orchestratorOf } from '../../core/orchestrators/index.ts';
import { bootScript, FILE_SYSTEM, OLD_AMI } from '../support/scenario.ts';
import { asItIs, atFirst, empty, refused, withCluster, without } from './support.ts';

describe('a host', () => {
  it('is open, with what it offers and holds, and closed while it is drained', () =>
    withCluster(asItIs, async ({ hosts: [host], look, orchestrator }) => {
      const node = (await look()).node(host);
      expect(node).toMatchObject({ standing: 'open', disconnected: false, load: 2, offers: { cpu: 2048, gpus: 0 } });
      expect(node.problem).toBeUndefined();
      await orchestrator().setDraining([host], true);
      expect((await look()).node(host).standing).toBe('closed');
      await orchestrator().setDraining([host], false);
      expect((await look()).node(host).standing).toBe('open');
    }));

  it('is absent and empty until it registers, and again once it is removed', () =>
    withCluster(asItIs, async ({ launch, look, wait, orchestrator }) => {
      const host = await launch();
      const booting = await look();
      expect([booting.node(host), booting.tasks(host)]).toMatchObject([
        { standing: 'absent', problem: { code: 'never-registered' } },
        [],
      ]);
      await wait(100);
      expect((await look()).node(host).standing).toBe('open');
      await orchestrator().remove(host, false);
      expect((await look()).node(host).standing).toBe('absent');
    }));

  it("is refused, in ECS's words, when its registration fails", () =>
    withCluster(
      (scenario) => scenario.fault('registration-fails', { imageId: OLD_AMI, message: 'Create Network Interface' }),
      async ({ launch, look, wait }) => {
        const host = await launch();
        await wait(200);
        expect((await look()).node(host)).toMatchObject({
          standing: 'refused',
          problem: { output: 'Create Network Interface' },
        });
      },
    ));

  it('that is late is looked for in other clusters', () =>
    withCluster(
      (scenario) => scenario.world.clusters.push({ clusterName: 'default' }),
      async ({ call, launch, look, wait }) => {
        const LaunchTemplate = { LaunchTemplateId: 'lt-00000000000000001', Version: '2' };
        const LaunchTemplateData = { UserData: btoa(bootScript(FILE_SYSTEM)) };
        await call('ec2:CreateLaunchTemplateVersion', {
          LaunchTemplateId: LaunchTemplate.LaunchTemplateId,
          SourceVersion: '1',
          LaunchTemplateData,
        });
        await call('autoscaling:UpdateAutoScalingGroup', { AutoScalingGroupName: 'shop-hosts', LaunchTemplate });
        const host = await launch();
        await wait(200);
        expect((await look()).node(host).standing).toBe('absent');
        expect((await look({ late: [host] })).node(host)).toMatchObject({
          standing: 'refused',
          problem: { code: 'wrong-cluster', symptom: expect.stringContaining('default') },
        });
      },
    ));

  it('is reported as disconnected while its agent is not connected', () =>
    withCluster(asItIs, async ({ hosts: [host], look, spoil }) => {
      spoil({
        DescribeContainerInstances: (reply) => ({
          containerInstances: reply.containerInstances.map((each) => ({ ...each, agentConnected: false })),
        }),
      });
      expect((await look()).node(host)).toMatchObject({ standing: 'open', disconnected: true });
    }));

  it('is ready and empty in a fleet without a cluster', async () => {
    const readPlan = { now: 0, survey: false, hosts: ['i-1'], close: [], draining: [], onTrial: [], late: [] };
    const { nodes, tasks } = await orchestratorOf(undefined, undefined, undefined).observe(readPlan, undefined);
    expect(nodes).toEqual({
      known: true,
      value: new Map([['i-1', { standing: 'unmanaged', disconnected: false, load: 0 }]]),
    });
    expect(tasks).toEqual({ known: true, value: new Map([['i-1', []]]) });
  });
});

describe('a registered host is never taken for absent', () => {
  const onlyFailures = (_, { containerInstances }) => ({
    containerInstances: [],
    failures: containerInstances.map((arn) => ({ arn, reason: 'MISSING' })),
  });

  it.each([
    ['empty', empty],
    ['only failures', onlyFailures],
    ['an error', refused],
  ])('when its description is %s, which is a failed read', (_, DescribeContainerInstances) =>
    withCluster(asItIs, async ({ hosts: [host], look, spoil }) => {
      for (const _ of ['at the first look', 'and at a later one']) {
        spoil({ DescribeContainerInstances });
        const { node, failed } = await look();
        expect([node(host), failed]).toEqual([undefined, expect.arrayContaining(["the cluster's instances"])]);
        spoil({});
        expect((await look()).node(host).standing).toBe('open');
      }
    }),
  );

  it('when a reply leaves it out and has the others', () =>
    withCluster(asItIs, async ({ hosts: [host, other], look, spoil }) => {
      spoil({ DescribeContainerInstances: without(host) });
      for (const { node } of [await look(), await look()])
        expect([node(host), node(other).standing]).toEqual([undefined, 'open']);
      spoil({});
      expect((await look()).node(host).standing).toBe('open');
    }));

  it.each([
    ['empty', empty],
    ['an error', refused],
  ])('when the search for it is %s', (_, ListContainerInstances) =>
    withCluster(asItIs, async ({ launch, look, spoil, wait }) => {
      await look();
      const host = await launch();
      await wait(100);
      spoil({ ListContainerInstances });
      const { node, states } = await look();
      expect([node(host), states(host)]).toEqual([undefined, 'unknown']);
    }),
  );

  it('when the very first search is empty, and no other host shows that the reply is complete', () =>
    withCluster(asItIs, async ({ hosts: [host], look, spoil }) => {
      spoil({ ListContainerInstances: empty, DescribeClusters: empty });
      expect((await look()).node(host)).toBeUndefined();
      spoil({ ListContainerInstances: atFirst(3, empty) });
      expect((await look()).node(host).standing).toBe('open');
    }));

  it('when a reply left it out, so it can still be set back to ACTIVE', () =>
    withCluster(asItIs, async ({ hosts: [host], look, spoil, orchestrator }) => {
      await look();
      await orchestrator().setDraining([host], true);
      spoil({ DescribeContainerInstances: without(host) });
      await look();
      await orchestrator().setDraining([host], false);
      spoil({});
      expect((await look()).node(host).standing).toBe('open');
    }));

  it('after one empty reply, which is retried in the same poll', () =>
    withCluster(asItIs, async ({ hosts: [host], look, spoil }) => {
      await look();
      spoil({ DescribeContainerInstances: atFirst(1, empty) });
      expect((await look()).node(host).standing).toBe('open');
    }));
});
