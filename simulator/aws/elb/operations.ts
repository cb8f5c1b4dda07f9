import type * as sdk from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Context } from '../context.ts';
import type { Machines } from '../ec2/machines.ts';
import { pageOf } from '../paging.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import type { TargetGroup, TargetGroups } from './target-groups.ts';

/** https://docs.aws.amazon.com/elasticloadbalancing/latest/userguide/elb-api-permissions.html */
const READS_TO_REGISTER = ['DescribeInstances', 'DescribeInternetGateways', 'DescribeSubnets', 'DescribeVpcs'];

export function elbService(context: Context, targetGroups: TargetGroups, machines: Machines): AwsService {
  const groupOf = (arn = ''): TargetGroup => {
    const group = targetGroups.get(arn);
    if (!group) throw new AwsError('TargetGroupNotFound', `Target groups '${arn}' not found`);
    return group;
  };
  return {
    DescribeTargetGroups: {
      fields: ['TargetGroupArns', 'Marker', 'PageSize'],
      writes: false,
      run({ TargetGroupArns: arns = [], Marker, PageSize }) {
        const found = arns.length > 0 ? arns.map((arn) => groupOf(arn)) : [...targetGroups.values()];
        const request = { token: Marker, requested: PageSize, byDefault: 400, most: 400 };
        const page = pageOf(context, found, ({ settings }) => settings.TargetGroupArn, request);
        return { TargetGroups: page.items.map(({ settings }) => settings), NextMarker: page.next };
      },
    } satisfies Operation<sdk.DescribeTargetGroupsInput, sdk.DescribeTargetGroupsOutput>,

    DescribeTargetGroupAttributes: {
      fields: ['TargetGroupArn'],
      writes: false,
      run: ({ TargetGroupArn }) => ({ Attributes: groupOf(TargetGroupArn).settings.Attributes ?? [] }),
    } satisfies Operation<sdk.DescribeTargetGroupAttributesInput, sdk.DescribeTargetGroupAttributesOutput>,

    DescribeTargetHealth: {
      fields: ['TargetGroupArn', 'Targets'],
      writes: false,
      run({ TargetGroupArn, Targets = [] }) {
        const group = groupOf(TargetGroupArn);
        const asked = Targets.map(({ Id = '', Port = group.settings.Port }) => ({ id: Id, port: Port }));
        const TargetHealthDescriptions = (asked.length > 0 ? asked : group.all()).map(({ id, port }) => ({
          Target: { Id: id, Port: port },
          HealthCheckPort: String(port),
          TargetHealth: group.healthOf(id, port),
        }));
        return { TargetHealthDescriptions };
      },
    } satisfies Operation<sdk.DescribeTargetHealthInput, sdk.DescribeTargetHealthOutput>,

    RegisterTargets: {
      fields: ['TargetGroupArn', 'Targets'],
      writes: true,
      needs: ({ TargetGroupArn = '' }) => [
        { action: 'elasticloadbalancing:RegisterTargets', resource: TargetGroupArn },
        ...READS_TO_REGISTER.map((name) => ({ action: `ec2:${name}`, resource: '*' })),
      ],
      run({ TargetGroupArn, Targets = [] }) {
        const group = groupOf(TargetGroupArn);
        if (group.settings.TargetType === 'ip')
          throw new AwsError('ValidationError', 'The targets of this target group must be IP addresses.');
        const running = Targets.map(({ Id = '', Port }) => {
          const machine = machines.get(Id);
          if (machine?.state === 'running') return { machine, Port };
          const message = `The following targets are not in a running state and cannot be registered: '${Id}'`;
          throw new AwsError('InvalidTarget', message);
        });
        for (const { machine, Port } of running) group.register(machine, Date.now(), Port);
        return {};
      },
    } satisfies Operation<sdk.RegisterTargetsInput, sdk.RegisterTargetsOutput>,

    DeregisterTargets: {
      fields: ['TargetGroupArn', 'Targets'],
      writes: true,
      needs: ({ TargetGroupArn = '' }) => [
        { action: 'elasticloadbalancing:DeregisterTargets', resource: TargetGroupArn },
      ],
      run({ TargetGroupArn, Targets = [] }) {
        const group = groupOf(TargetGroupArn);
        for (const { Id = '', Port } of Targets) group.deregister(Id, Port);
        return {};
      },
    } satisfies Operation<sdk.DeregisterTargetsInput, sdk.DeregisterTargetsOutput>,
  };
}
