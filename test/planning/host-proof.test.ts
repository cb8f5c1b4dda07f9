// What preflight says can prove a new host.
import { expect, test } from 'vitest';
import { FILE_SYSTEM, type Scenario } from '../support/scenario.ts';
import { connectAs, denying, inspectOn, inspectWith, onBench, running, scenarioWith } from './support.ts';

function withoutSsm(scenario: Scenario): void {
  running(scenario, 1, 1, 1, 1);
  for (const instance of scenario.group.Instances) instance.SsmManaged = false;
}
const renders = (text: string) => (s) => (s.files['boot.sh.tpl'] = text);
const mountsNothing = renders('#!/bin/bash\necho ECS_CLUSTER=shop >> /etc/ecs/ecs.config\n');
const withoutEcs = (s) => s.withoutEcs();
const classic = (s) => (s.group.LoadBalancerNames = ['front']);
const step =
  (more = {}) =>
  (s) =>
    (s.fleet.steps = [{ name: 'smoke', run: 'true', ...more }]);
const accepts = (s) => (s.fleet.rollout = { acceptWeakProof: true });

test.each([
  ['SSM', [], ['cloud-init', 'ecs'], undefined],
  ['no SSM, and a mount', [withoutSsm], ['console', 'ecs'], 'mounts a file system'],
  ['no SSM, a mount and a step', [withoutSsm, step()], ['console', 'ecs', 'steps'], undefined],
  [
    'no SSM, a mount and a step that may fail',
    [withoutSsm, step({ onFailure: 'continue' })],
    ['console', 'ecs'],
    'mounts',
  ],
  ['only a console', [withoutSsm, withoutEcs, mountsNothing], ['console'], undefined],
  ['a classic load balancer', [classic], ['cloud-init', 'ecs'], 'classic load balancer front'],
  ['a classic load balancer and a step', [classic, step()], ['cloud-init', 'ecs', 'steps'], undefined],
  ['no instance to ask', [(s) => s.hosts(0)], ['cloud-init', 'ecs'], undefined],
])('a fleet with %s', async (_, edits, proofs, refusal) => {
  const { plan, problems } = await inspectWith((s) => edits.map((edit) => edit(s)));
  expect(plan.groups[0].proofs).toEqual(proofs);
  const message = expect.stringMatching(new RegExp(`${refusal}.*launch step.*acceptWeakProof`));
  expect(problems).toEqual(refusal ? [{ code: 'no-proof', message }] : []);
});

test('a console that may not be read proves nothing', () =>
  onBench(scenarioWith(withoutSsm, withoutEcs, mountsNothing), async (bench) => {
    const { problems } = await inspectOn({ ...bench, aws: connectAs(bench, denying('ec2:GetConsoleOutput')) });
    expect(problems).toEqual([{ code: 'no-proof', message: expect.stringMatching(/SSM.*target group.*launch step/) }]);
  }));

test('accepted, the same is a warning', async () => {
  const { plan, problems } = await inspectWith((s) => [withoutSsm(s), accepts(s)]);
  expect([plan.warnings.map(({ code }) => code), problems]).toEqual([['not-managed', 'weak-proof'], []]);
});

test('the plan says which mounts the change adds and gives up', async () => {
  const { plan } = await inspectWith(renders(`#!/bin/bash\nmount -t efs ${FILE_SYSTEM}:/ /srv/new/\n`));
  expect(plan.groups[0].duties).toMatchObject({
    forward: { networkMounts: ['/srv/new'], droppedMounts: ['/srv/media'] },
    back: { networkMounts: [], droppedMounts: [], mountsFileSystem: true },
  });
});

test('a signal that would cut the script short refuses even user data that the instances run', async () => {
  const { problems } = await inspectWith((s) => {
    Object.assign(s.withoutEcs().fleet, { userData: undefined, discover: undefined });
    s.launch.UserData = btoa('#!/bin/bash -e\ncfn-signal -e 0 --stack shop --resource Hosts\ntouch /run/ready\n');
  });
  expect(problems).toEqual([{ code: 'user-data-lint', message: expect.stringContaining('cut-short') }]);
});

const JOINS = 'Initialize-ECSAgent -Cluster shop';

test.each([
  ['joins last', `Install-Agent\n${JOINS}\n# done`, false],
  ['joins on two lines', 'Initialize-ECSAgent `\r\n  -Cluster shop -LoggingDrivers \'["a;b"]\'\r', false],
  ['only reports afterwards', `try {\n${JOINS}\nWrite-Host ok\n} catch {\ncfn-signal.exe -e 1\n}`, false],
  ['does more afterwards', `${JOINS}\nInstall-Agent`, true],
  ['does more on the same line', `${JOINS}; Install-Agent`, true],
])('a <powershell> script on ECS that %s', async (_, script, isRefused) => {
  const { plan, problems } = await inspectWith((s) => {
    for (const image of s.world.Images) image.Platform = 'windows';
    Object.assign(s.fleet, { userData: undefined, discover: undefined });
    s.launch.UserData = btoa(`<powershell>\n${script}\n</powershell>\n`);
  });
  const message = expect.stringMatching(/after Initialize-ECSAgent.*launch step.*YAML.*acceptWeakProof/);
  expect([problems, plan.warnings]).toEqual([isRefused ? [{ code: 'no-proof', message }] : [], []]);
});
