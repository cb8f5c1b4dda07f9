// Checks references between records. One that can dangle in a real account may do so here: a template's AMI, or a
// rule's security group.
import type { LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import { MOST_INSTANCES, MOST_TASKS } from './fields.ts';
import { groupNameOf, lastName, subnetIdsOf } from './names.ts';
import type { World, WorldProblem } from './schema.ts';

type Path = WorldProblem['path'];
type Group = World['AutoScalingGroups'][number];

const NAMES_SHOWN = 8;

export function crossCheck(world: World): WorldProblem[] {
  const check = new Check(world);
  check.limits();
  for (const [n, group] of world.AutoScalingGroups.entries()) check.group(group, ['AutoScalingGroups', n]);
  check.attachments();
  check.scenario();
  check.serviceNames();
  return check.problems;
}

class Check {
  readonly problems: WorldProblem[] = [];
  private readonly world: World;
  private readonly names = new Map<keyof World, Set<string>>();
  private readonly instanceIds = new Set<string>();
  private readonly versions = new Map<string, Set<string>>();

  constructor(world: World) {
    this.world = world;
    this.index('Images', (each) => each.ImageId);
    this.index('LaunchTemplateVersions', (each) => `${each.LaunchTemplateId} version ${each.VersionNumber}`);
    this.index('LaunchConfigurations', (each) => each.LaunchConfigurationName);
    this.index('AutoScalingGroups', (each) => each.AutoScalingGroupName);
    this.index('LifecycleHooks', (each) => `${each.LifecycleHookName} of ${each.AutoScalingGroupName}`);
    this.index('TargetGroups', (each) => each.TargetGroupArn);
    this.index('Subnets', (each) => each.SubnetId);
    this.index('SecurityGroups', (each) => each.GroupId);
    this.index('FileSystems', (each) => each.FileSystemId);
    this.index('InstanceProfiles', (each) => each.InstanceProfileName);
    this.index('Parameters', (each) => each.Name);
    this.index('MetricAlarms', (each) => each.AlarmName);
    this.index('Secrets', (each) => each.Name);
    this.index('ImagePipelines', (each) => each.name);
    this.index('clusters', (each) => each.clusterName);
    this.index('services', (each) => `${each.serviceName} of ${lastName(each.clusterArn)}`);
    this.index('capacityProviders', (each) => each.name);
    this.index('taskDefinitions', (each) => `${each.family}:${each.revision}`);
    for (const { LaunchTemplateId, LaunchTemplateName, VersionNumber } of world.LaunchTemplateVersions) {
      const versions = this.versions.get(LaunchTemplateId) ?? new Set(['$Latest', '$Default']);
      this.versions.set(LaunchTemplateId, versions.add(String(VersionNumber)));
      if (LaunchTemplateName) this.versions.set(LaunchTemplateName, versions);
    }
  }

  limits(): void {
    const instances = this.world.AutoScalingGroups.reduce((sum, group) => sum + mostInstancesOf(group), 0);
    const tasks = this.world.services.reduce((sum, service) => sum + service.desiredCount, 0);
    if (instances > MOST_INSTANCES)
      this.add(['AutoScalingGroups'], `hold ${instances} instances; the simulator's limit is ${MOST_INSTANCES}`);
    if (tasks > MOST_TASKS) this.add(['services'], `hold ${tasks} tasks; the simulator's limit is ${MOST_TASKS}`);
  }

  group(group: Group, path: Path): void {
    const { MinSize, MaxSize, DesiredCapacity, LaunchTemplate, LaunchConfigurationName, MixedInstancesPolicy } = group;
    if (DesiredCapacity < MinSize || DesiredCapacity > MaxSize)
      this.add([...path, 'DesiredCapacity'], `must be from MinSize (${MinSize}) to MaxSize (${MaxSize})`);
    if ([LaunchTemplate, LaunchConfigurationName, MixedInstancesPolicy].filter(Boolean).length !== 1)
      this.add(path, 'needs exactly one of LaunchTemplate, LaunchConfigurationName and MixedInstancesPolicy');
    this.refer([...path, 'LaunchConfigurationName'], LaunchConfigurationName, 'LaunchConfigurations');
    this.template([...path, 'LaunchTemplate'], LaunchTemplate);
    const mixed = MixedInstancesPolicy?.LaunchTemplate;
    const mixedPath = [...path, 'MixedInstancesPolicy', 'LaunchTemplate'];
    this.template([...mixedPath, 'LaunchTemplateSpecification'], mixed?.LaunchTemplateSpecification);
    for (const [n, override] of mixed?.Overrides?.entries() ?? [])
      this.template(
        [...mixedPath, 'Overrides', n, 'LaunchTemplateSpecification'],
        override.LaunchTemplateSpecification,
      );
    for (const [n, arn] of group.TargetGroupARNs.entries())
      this.refer([...path, 'TargetGroupARNs', n], arn, 'TargetGroups');
    if (this.world.Subnets.length > 0)
      for (const id of subnetIdsOf(group)) this.refer([...path, 'VPCZoneIdentifier'], id, 'Subnets');
    for (const [n, { InstanceId }] of group.Instances?.entries() ?? []) {
      if (this.instanceIds.has(InstanceId)) this.add([...path, 'Instances', n], `repeats ${InstanceId}; remove one`);
      this.instanceIds.add(InstanceId);
    }
  }

  attachments(): void {
    const { LifecycleHooks, services, capacityProviders, jobs } = this.world;
    for (const [n, hook] of LifecycleHooks.entries())
      this.refer(['LifecycleHooks', n, 'AutoScalingGroupName'], hook.AutoScalingGroupName, 'AutoScalingGroups');
    for (const [n, policy] of this.world.ScalingPolicies.entries())
      this.refer(['ScalingPolicies', n, 'AutoScalingGroupName'], policy.AutoScalingGroupName, 'AutoScalingGroups');
    for (const [n, service] of services.entries())
      this.refer(['services', n, 'clusterArn'], lastName(service.clusterArn), 'clusters');
    for (const [n, job] of jobs.entries()) this.refer(['jobs', n, 'cluster'], lastName(job.cluster), 'clusters');
    for (const [n, { autoScalingGroupProvider: provider }] of capacityProviders.entries()) {
      const path = ['capacityProviders', n, 'autoScalingGroupProvider', 'autoScalingGroupArn'];
      this.refer(path, provider && groupNameOf(provider.autoScalingGroupArn), 'AutoScalingGroups');
    }
  }

  scenario(): void {
    const { events, faults, ImagePipelines, LaunchTemplateVersions, LaunchConfigurations } = this.world;
    const images = this.names.get('Images');
    for (const launch of [...LaunchConfigurations, ...LaunchTemplateVersions.map((each) => each.LaunchTemplateData)])
      if (launch.ImageId) images?.add(launch.ImageId);
    for (const [n, event] of events.entries()) {
      if ('group' in event) this.refer(['events', n, 'group'], event.group, 'AutoScalingGroups');
      if (event.type === 'alarm') this.refer(['events', n, 'name'], event.name, 'MetricAlarms');
      if (event.type !== 'image') continue;
      images?.add(event.image.ImageId);
      this.refer(['events', n, 'pipeline'], event.pipeline?.name, 'ImagePipelines');
    }
    for (const [n, event] of events.entries())
      if (event.type === 'spot') this.refer(['events', n, 'imageId'], event.imageId, 'Images');
    for (const [n, fault] of faults.entries()) {
      if ('imageId' in fault) this.refer(['faults', n, 'imageId'], fault.imageId, 'Images');
      if (fault.until !== undefined && fault.until <= (fault.from ?? 0))
        this.add(['faults', n, 'until'], `must be later than from (${fault.from ?? 0})`);
    }
    for (const [n, pipeline] of ImagePipelines.entries())
      for (const [m, { imageId }] of pipeline.images.entries())
        this.refer(['ImagePipelines', n, 'images', m, 'imageId'], imageId, 'Images');
  }

  serviceNames(): void {
    const { services, events, faults } = this.world;
    const created = events.flatMap((event) =>
      event.type === 'call' && event.operation === 'ecs:CreateService' ? String(event.input.serviceName) : [],
    );
    const known = new Set([...services.map(({ serviceName }) => serviceName), ...created]);
    for (const [key, list] of Object.entries({ events, faults }))
      for (const [n, each] of list.entries())
        if ('service' in each && each.service && !known.has(each.service))
          this.add([key, n, 'service'], missing(each.service, 'services', known));
  }

  private template(path: Path, reference: LaunchTemplateSpecification | undefined): void {
    if (!reference) return;
    const { LaunchTemplateId, LaunchTemplateName, Version = '$Default' } = reference;
    const template = LaunchTemplateId ?? LaunchTemplateName;
    const versions = this.versions.get(template ?? '');
    if (!template) this.add(path, 'needs LaunchTemplateId or LaunchTemplateName');
    else if (!versions) this.add(path, missing(template, 'LaunchTemplateVersions', this.versions.keys()));
    else if (!versions.has(Version))
      this.add([...path, 'Version'], missing(`version ${Version} of ${template}`, 'LaunchTemplateVersions', versions));
  }

  private index<Key extends keyof World>(
    key: Key,
    nameOf: (record: World[Key] extends (infer Item)[] ? Item : never) => string,
  ): void {
    const names = new Set<string>();
    for (const [n, name] of (this.world[key] as Parameters<typeof nameOf>[0][]).map(nameOf).entries()) {
      if (names.has(name)) this.add([key, n], `repeats ${name}; remove one`);
      names.add(name);
    }
    this.names.set(key, names);
  }

  private refer(path: Path, name: string | undefined, key: keyof World): void {
    const known = this.names.get(key) ?? new Set();
    if (name !== undefined && !known.has(name)) this.add(path, missing(name, key, known));
  }

  private add(path: Path, message: string): void {
    this.problems.push({ path, message });
  }
}

function mostInstancesOf({ DesiredCapacity, MaxSize, WarmPoolConfiguration: pool }: Group): number {
  const prepared = pool?.MaxGroupPreparedCapacity ?? -1;
  if (!pool) return DesiredCapacity;
  const mostPrepared = prepared < 0 ? MaxSize : prepared;
  return Math.max(mostPrepared, DesiredCapacity + (pool.MinSize ?? 0));
}

function missing(name: string, key: string, known: Iterable<string>): string {
  const shown: string[] = [];
  for (const other of known) if (shown.push(other) === NAMES_SHOWN) break;
  return `names ${name}, which is not in ${key}; add it there${shown.length > 0 ? ` or use one of ${shown.join(', ')}` : ''}`;
}
