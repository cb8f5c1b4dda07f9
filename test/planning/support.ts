import { type Aws, connect } from '../../core/aws/connection.ts';
import { type Problem, Refusal } from '../../core/model/errors.ts';
import type { Deployment, Fleet } from '../../core/model/fleet.ts';
import { type DiscoveryRequest, discover } from '../../core/planning/discover.ts';
import { type Inspection, inspect } from '../../core/planning/plan.ts';
import type { Principal } from '../../simulator/aws/gateway/index.ts';
import { sleep, type TestAccount, withAccount } from '../support/account.ts';
import { Scenario } from '../support/scenario.ts';

export const TEMPLATE = 'lt-00000000000000001';
export const GROUP = 'shop-hosts';
export const SERVICE_ROLE: Principal = { arn: 'arn:aws:iam::111122223333:role/prepare', service: true };

export type Edit = (scenario: Scenario) => unknown;

export interface Bench extends TestAccount {
  fleet: Fleet;
  deployment: Deployment;
}

export function scenarioWith(...edits: Edit[]): Scenario {
  const scenario = new Scenario().manual();
  for (const edit of edits) edit(scenario);
  return scenario;
}

/** Runs `body` a few seconds in, so that a scenario's earliest events have happened. */
export function onBench<Result>(
  scenario: Scenario,
  body: (bench: Bench) => Promise<Result>,
  options?: { dieAfterWrite: number },
): Promise<Result> {
  const deployment = scenario.toDeployment();
  return withAccount(
    scenario,
    async (account) => {
      await sleep(3000);
      return body({ ...account, deployment, fleet: deployment.fleets[0] as Fleet });
    },
    options,
  );
}

export async function inspectOn(
  { aws, fleet, deployment }: Bench,
  wish: DiscoveryRequest & { force?: boolean } = {},
): Promise<Inspection> {
  return inspect(aws, fleet, deployment.files, await discover(aws, fleet, wish), { force: wish.force ?? false });
}

export function inspectWith(edit: Edit, wish?: DiscoveryRequest & { force?: boolean }): Promise<Inspection> {
  return onBench(scenarioWith(edit), (bench) => inspectOn(bench, wish));
}

export async function refusalOf(work: Promise<unknown>): Promise<readonly Problem[]> {
  const error = await work.then(
    () => new Error('It was not refused.'),
    (thrown) => thrown,
  );
  if (error instanceof Refusal) return error.problems;
  throw error;
}

export function connectAs({ aws, cloud }: TestAccount, principal: Principal, onCrash?: () => void): Aws {
  const { account, region, partition } = aws;
  return connect({ account, region, partition }, cloud.gateway.connect(principal, { onCrash }).clientSettings);
}

export function denying(Action: string): Principal {
  const Statement = [
    { Effect: 'Allow', Action: '*', Resource: '*' },
    { Effect: 'Deny', Action, Resource: '*' },
  ];
  return { ...SERVICE_ROLE, policies: [{ Statement }] } as Principal;
}

export function callsMade({ cloud }: TestAccount): number {
  return Object.values(cloud.gateway.usage.apiCalls).reduce((sum, calls) => sum + calls, 0);
}

export function mix(scenario: Scenario, Overrides: object[]): void {
  const { group } = scenario;
  group.MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification: group.LaunchTemplate, Overrides } };
  delete group.LaunchTemplate;
}

export function addVersion(scenario: Scenario, data: object, LaunchTemplateId = TEMPLATE): void {
  const versions = scenario.world.LaunchTemplateVersions;
  const VersionNumber =
    versions.filter((it: { LaunchTemplateId: string }) => it.LaunchTemplateId === LaunchTemplateId).length + 1;
  versions.push({
    LaunchTemplateId,
    VersionNumber,
    DefaultVersion: VersionNumber === 1,
    LaunchTemplateData: { ...scenario.launch, ...data },
  });
}

/** The group's instances, one for each of these versions. */
export function running(scenario: Scenario, ...versions: number[]): void {
  scenario.group.Instances = versions.map((version, n) => ({
    InstanceId: `i-0000000000000000${n}`,
    LaunchTemplate: { LaunchTemplateId: TEMPLATE, Version: `${version}` },
  }));
}

export function onLaunchConfiguration(scenario: Scenario, more: object = {}): void {
  const { ImageId, InstanceType, UserData, SecurityGroupIds } = scenario.launch;
  const fields = { ImageId, InstanceType, UserData, SecurityGroups: SecurityGroupIds, IamInstanceProfile: 'ecs-host' };
  scenario.world.LaunchConfigurations = [{ LaunchConfigurationName: 'shop-lc', KernelId: '', ...fields, ...more }];
  scenario.world.LaunchTemplateVersions = [];
  scenario.group.LaunchConfigurationName = 'shop-lc';
  delete scenario.group.LaunchTemplate;
}

/** Another tool makes the template's versions. */
export function following({ fleet }: Scenario): void {
  Object.assign(fleet, { follow: 'latest', image: undefined, userData: undefined, discover: undefined });
}
