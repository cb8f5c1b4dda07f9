import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../core/model/errors.ts';
import type { Deployment } from '../../core/model/fleet.ts';
import type { PolicyDocument } from '../../infra/iam/statement.ts';
import type { RoleName } from '../../infra/names.ts';
import { permissionsOf } from '../../infra/permissions.ts';
import { allows } from '../../simulator/aws/iam/index.ts';
import {
  bare,
  EVERY_FEATURE,
  everyFeature,
  manyFleets,
  PLACE,
  propertiesOf,
  type Template,
  templateOf,
} from './support.ts';

const documentsOf = (deployment: Deployment) => permissionsOf(deployment, { ...PLACE, table: 'state' });
const arn = (service: string, resource: string) => `arn:aws:${service}:us-east-1:111122223333:${resource}`;
const group = (name: string) => arn('autoscaling', `autoScalingGroup:1234:autoScalingGroupName/${name}`);
const role = (path: string) => `arn:aws:iam::111122223333:role/${path}`;
const actionsOf = ({ Statement }: PolicyDocument) => Statement.flatMap((statement) => statement.Action);

/** Every policy of every role in the template, with the table's generated name filled in. */
function policiesIn(template: Template): Record<string, PolicyDocument[]> {
  const resolved: Template = JSON.parse(JSON.stringify(template), (_, value) => {
    if (value?.Ref && template.Resources[value.Ref]?.Type === 'AWS::DynamoDB::Table') return 'state';
    return value?.['Fn::Join'] ? value['Fn::Join'][1].join('') : value;
  });
  const roles = propertiesOf(resolved, 'AWS::IAM::Role').map(
    ({ Description, Policies = [], ManagedPolicyArns = [] }) => {
      const managed = ManagedPolicyArns.map(({ Ref }: { Ref: string }) => resolved.Resources[Ref]?.Properties);
      return [Description.split(' ')[1], [...Policies, ...managed].map((policy) => policy.PolicyDocument)];
    },
  );
  return Object.fromEntries(roles);
}

describe('the stack', () => {
  const template = templateOf(everyFeature);

  it('holds exactly what the permissions command prints', () => {
    const args = ['--import', 'tsx', 'cli/main.ts', 'permissions', '--json', '--config', EVERY_FEATURE];
    const printed = execFileSync(process.execPath, args, { encoding: 'utf8' })
      .replaceAll('${AWS::Partition}', PLACE.partition)
      .replaceAll('${AWS::Region}', PLACE.region)
      .replaceAll('${AWS::AccountId}', PLACE.account)
      .replaceAll('${Table}', 'state');
    const expected = Object.entries(JSON.parse(printed)).map(([name, document]) => [name, [document]]);
    expect(policiesIn(template)).toEqual(Object.fromEntries(expected));
    expect(propertiesOf(template, 'AWS::IAM::Policy')).toEqual([]);
  });

  it('puts the boundary on every role', () => {
    const boundaries = propertiesOf(template, 'AWS::IAM::Role').map((each) => each.PermissionsBoundary);
    expect(boundaries).toEqual(Array(11).fill(everyFeature.permissionsBoundary));
  });

  it('gives a role with nothing to do no policy, since IAM refuses an empty one', () => {
    expect(policiesIn(templateOf(bare))['step-machine']).toEqual([]);
  });
});

describe('the policies', () => {
  const documents = documentsOf(everyFeature);
  const host = arn('ec2', 'instance/i-1');
  const inGroup = (name: string) => ({ 'ssm:resourceTag/aws:autoscaling:groupName': name });
  const inCluster = (name: string) => ({ 'ecs:cluster': arn('ecs', `cluster/${name}`) });
  const tagged = (prefix: string, tier: string) => ({ [`${prefix}/team`]: 'data', [`${prefix}/tier`]: tier });
  const toEc2 = { 'iam:PassedToService': 'ec2.amazonaws.com' };
  const toEcs = { 'iam:PassedToService': 'ecs-tasks.amazonaws.com' };
  const publicImage = 'parameter/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id';

  it.each<[boolean, RoleName, string, string, Record<string, string>?]>([
    [true, 'rollout', 'autoscaling:StartInstanceRefresh', group('shop-hosts')],
    [false, 'rollout', 'autoscaling:StartInstanceRefresh', group('shop-hosts-2')],
    [true, 'rollout', 'autoscaling:StartInstanceRefresh', group('any'), tagged('aws:ResourceTag', 'batch')],
    [false, 'rollout', 'autoscaling:StartInstanceRefresh', group('any'), tagged('aws:ResourceTag', 'web')],
    [false, 'prepare', 'autoscaling:StartInstanceRefresh', group('shop-hosts')],
    [true, 'rollout', 'ssm:SendCommand', host, inGroup('shop-hosts')],
    [false, 'rollout', 'ssm:SendCommand', host, inGroup('other')],
    [true, 'rollout', 'ssm:SendCommand', host, { ...inGroup('any'), ...tagged('ssm:resourceTag', 'batch') }],
    [false, 'rollout', 'ssm:SendCommand', host, tagged('ssm:resourceTag', 'batch')],
    [true, 'rollout', 'ecs:StopTask', arn('ecs', 'task/shop/1'), inCluster('shop')],
    [false, 'rollout', 'ecs:StopTask', arn('ecs', 'task/other/1'), inCluster('other')],
    [true, 'rollout', 'ecs:StartTask', arn('ecs', 'task-definition/shop-smoke:7'), inCluster('shop')],
    [false, 'rollout', 'ecs:StartTask', arn('ecs', 'task-definition/shop-smoke-2:7'), inCluster('shop')],
    [true, 'prepare', 'iam:PassRole', role('any/path/shop-host'), toEc2],
    [false, 'prepare', 'iam:PassRole', role('not-shop-host'), toEc2],
    [false, 'rollout', 'iam:PassRole', role('shop-task'), toEc2],
    [true, 'rollout', 'iam:PassRole', role('shop-task'), toEcs],
    [false, 'prepare', 'iam:PassRole', role('shop-task'), toEcs],
    [true, 'prepare', 'ssm:GetParameters', arn('ssm', 'parameter/shop/db/host')],
    [false, 'prepare', 'ssm:GetParameters', arn('ssm', 'parameter/shop/db/password')],
    [true, 'dispatch', 'ssm:GetParameters', `arn:aws:ssm:us-east-1::${publicImage}`],
    [true, 'rollout', 'ssm:GetParameters', 'arn:aws:ssm:us-east-1::parameter/aws/service/any/image_id'],
    [true, 'rollout', 'ssm:GetParameters', arn('ssm', 'parameter/any/ami'), { 'aws:ViaAWSService': 'true' }],
    [false, 'rollout', 'ssm:GetParameters', arn('ssm', 'parameter/shop/db/host')],
    [true, 'rollout', 'ecs:DescribeTaskDefinition', '*'],
    [false, 'prepare', 'ecs:DescribeTaskDefinition', '*'],
    [true, 'rollout', 'ec2:DescribeInternetGateways', '*'],
    [false, 'prepare', 'ssm:PutParameter', arn('ssm', 'parameter/images/shop')],
    [true, 'dispatch', 'imagebuilder:ListImagePipelineImages', arn('imagebuilder', 'image-pipeline/batch-hosts')],
    [true, 'notify', 'secretsmanager:GetSecretValue', arn('secretsmanager', 'secret:fleet-refresh/slack-a1b2c3')],
    [false, 'notify', 'secretsmanager:GetSecretValue', arn('secretsmanager', 'secret:fleet-refresh/webhook-a1b2c3')],
    [true, 'step-machine', 'lambda:InvokeFunction', arn('lambda', 'function:leave')],
    [false, 'rollout', 'lambda:InvokeFunction', arn('lambda', 'function:leave')],
  ])('give %s for whether %s may call %s on %s %j', (expected, name, action, resource, context) => {
    expect(allows([documents[name]], { action, resource, context })).toBe(expected);
  });

  it.each([
    [true, { 'events:source': ['fleet-refresh'] }],
    [false, { 'events:source': ['fleet-refresh', 'billing'] }],
    [false, {}],
  ])('give %s for whether events may be put with the sources %j', (expected, context) => {
    const request = { action: 'events:PutEvents', resource: arn('events', 'event-bus/default'), context };
    expect(allows([documents.notify], request)).toBe(expected);
  });

  it('name every action in full', () => {
    for (const action of Object.values(documents).flatMap(actionsOf)) expect(action).toMatch(/^[a-z0-9]+:[A-Z]\w+$/);
  });

  it('let the function that faces the internet only read its secrets and pass a command on', () => {
    const actions = actionsOf(documents.webhook).filter((action) => !action.startsWith('logs:'));
    expect(actions).toEqual(['lambda:InvokeFunction', 'secretsmanager:GetSecretValue', 'kms:Decrypt']);
  });

  it('leave out what the fleet file does not use', () => {
    const actions = Object.values(documentsOf(bare)).flatMap(actionsOf);
    const optional = /^(ecs|sns|kms|secretsmanager|cloudwatch|iam):|imagebuilder:List|PutParameter/;
    expect(actions.filter((action) => optional.test(action))).toEqual([
      // Preflight reads these to find out whether the fleet file has left a cluster out.
      'ecs:ListClusters',
      'ecs:DescribeCapacityProviders',
      'ecs:DescribeClusters',
      'ecs:DescribeContainerInstances',
      'ecs:ListContainerInstances',
      // The guard keeps the table's name for a reinstall.
      'ssm:PutParameter',
    ]);
  });
});

describe('a large fleet file', () => {
  it("stays within IAM's and CloudFormation's limits at 200 fleets, and allows the same", () => {
    const deployment = manyFleets(200);
    const template = templateOf(deployment);
    expect(JSON.stringify(template, null, 1).length).toBeLessThan(1_000_000);

    const policies = policiesIn(template);
    for (const [inline, ...managed] of Object.values(policies)) {
      expect(JSON.stringify(inline ?? '').length).toBeLessThanOrEqual(10_240);
      expect(managed.length).toBeLessThanOrEqual(10);
      for (const policy of managed) expect(JSON.stringify(policy).length).toBeLessThanOrEqual(6_144);
    }
    for (let n = 0; n <= 200; n++) {
      const requests = [
        { action: 'autoscaling:StartInstanceRefresh', resource: group(`fleet-${n}-hosts`) },
        {
          action: 'iam:PassRole',
          resource: role(`fleet-${n}`),
          context: { 'iam:PassedToService': 'ec2.amazonaws.com' },
        },
        {
          action: 'ecs:StopTask',
          resource: arn('ecs', 'task/1'),
          context: { 'ecs:cluster': arn('ecs', `cluster/fleet-${n}`) },
        },
      ];
      for (const request of requests) expect(allows(policies.rollout ?? [], request)).toBe(n < 200);
    }
  });

  it('is refused, with what to do, when its names do not fit', () => {
    expect(() => templateOf(manyFleets(200, 50))).toThrow(InputError);
    expect(() => templateOf(manyFleets(200, 50))).toThrow(/than IAM lets the prepare role hold.*set of tags/);
  });
});
