// What a group launches from: a template, a mixed policy or a launch configuration.
import type * as sdk from '@aws-sdk/client-auto-scaling';
import type { _InstanceType } from '@aws-sdk/client-ec2';
import type { Ec2 } from '../ec2/index.ts';
import { typeMeeting } from '../ec2/instance-types.ts';
import type { LaunchData } from '../ec2/launcher.ts';
import { findVersion, type Version } from '../ec2/templates.ts';
import { AwsError, type Caller } from '../service.ts';
import type { World } from '../world/index.ts';
import { invalid } from './errors.ts';

export type Setting = Pick<sdk.AutoScalingGroup, 'LaunchTemplate' | 'LaunchConfigurationName' | 'MixedInstancesPolicy'>;
export type Source = Pick<sdk.Instance, 'ImageId' | 'LaunchTemplate' | 'LaunchConfigurationName'>;
type Configuration = World['LaunchConfigurations'][number];

/** One way to launch an instance under a setting. A mixed instances policy has one for each override. */
export interface LaunchOption {
  source: Source;
  version?: Version;
  data: LaunchData;
  weight?: string | undefined;
  /** True if instance requirements chose the type, so that skip matching accepts any other type too. */
  anyType?: boolean;
}

export class Settings {
  readonly configurations: ReadonlyMap<string, Configuration>;
  private readonly ec2: Ec2;

  constructor(world: World, ec2: Ec2) {
    this.configurations = new Map(world.LaunchConfigurations.map((each) => [each.LaunchConfigurationName, each]));
    this.ec2 = ec2;
  }

  /** The setting as AWS stores and describes it: each template by both ID and name, with its version. */
  normalized({ LaunchTemplate, LaunchConfigurationName, MixedInstancesPolicy }: Setting): Setting {
    const named = (reference: sdk.LaunchTemplateSpecification): sdk.LaunchTemplateSpecification => ({
      ...sourceOf(this.versionOf(reference)).LaunchTemplate,
      Version: reference.Version ?? '$Default',
    });
    if (LaunchTemplate) return { LaunchTemplate: named(LaunchTemplate) };
    if (!MixedInstancesPolicy) return { LaunchConfigurationName };
    const policy = structuredClone(MixedInstancesPolicy);
    for (const holder of [policy.LaunchTemplate, ...(policy.LaunchTemplate?.Overrides ?? [])])
      if (holder?.LaunchTemplateSpecification)
        holder.LaunchTemplateSpecification = named(holder.LaunchTemplateSpecification);
    return { MixedInstancesPolicy: policy };
  }

  /** The setting that a request asks for, or undefined if it names none. Parts that a policy leaves out stay. */
  requested(request: Setting, current: Setting): Setting | undefined {
    const { LaunchTemplate, LaunchConfigurationName, MixedInstancesPolicy: policy } = request;
    const given = [LaunchTemplate, LaunchConfigurationName, policy].filter(Boolean).length;
    if (given === 0) return undefined;
    if (given > 1)
      throw invalid(
        'Valid requests must contain either LaunchTemplate, LaunchConfigurationName or MixedInstancesPolicy.',
      );
    if (referencesOf(request).some((each) => Boolean(each.LaunchTemplateId) === Boolean(each.LaunchTemplateName)))
      throw invalid('Valid requests must contain either launchTemplateId or LaunchTemplateName');
    if (!policy) return this.normalized(request);
    const before = current.MixedInstancesPolicy;
    const distribution = policy.InstancesDistribution ?? before?.InstancesDistribution;
    return this.normalized({
      MixedInstancesPolicy: {
        LaunchTemplate: { ...before?.LaunchTemplate, ...policy.LaunchTemplate },
        InstancesDistribution: distribution && { ...before?.InstancesDistribution, ...distribution },
      },
    });
  }

  /** The ways to launch under a setting. $Latest and $Default are resolved now, as AWS does at each launch. */
  optionsOf({
    LaunchTemplate,
    LaunchConfigurationName,
    MixedInstancesPolicy,
  }: Setting): [LaunchOption, ...LaunchOption[]] {
    if (LaunchConfigurationName) {
      const configuration = this.configurations.get(LaunchConfigurationName);
      if (!configuration) throw invalid(`Launch configuration name not found - ${LaunchConfigurationName}`);
      return [{ source: { LaunchConfigurationName }, data: dataOf(configuration) }];
    }
    const base = LaunchTemplate ?? MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? {};
    const [first = {}, ...others] = MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
    return [this.optionOf(base, first), ...others.map((override) => this.optionOf(base, override))];
  }

  /**
   * Checks that the caller could call RunInstances with this setting, as Auto Scaling does before it accepts a
   * template.
   */
  tryLaunch(setting: Setting, caller: Caller, subnetId: string | undefined): void {
    const { launcher } = this.ec2;
    for (const { version, data } of this.optionsOf(setting)) {
      if (!version) continue;
      const { template } = version;
      if (!launcher.permissions({ template, data }, {}, subnetId).every((permission) => caller.may(permission)))
        throw new AwsError('AccessDenied', `You are not authorized to use launch template: ${template.id}`, 403);
      const problem = launcher.problem(data);
      if (problem) throw invalid(`You must use a valid fully-formed launch template. ${problem.message}`);
      if (setting.MixedInstancesPolicy && data.InstanceMarketOptions)
        throw invalid(
          'Incompatible launch template: You cannot use a launch template that is set to request Spot Instances with a mixed instances policy.',
        );
    }
  }

  private optionOf(base: sdk.LaunchTemplateSpecification, override: sdk.LaunchTemplateOverrides): LaunchOption {
    const version = this.versionOf(override.LaunchTemplateSpecification ?? base);
    const data = { ...version.data, ImageId: override.ImageId ?? version.data.ImageId };
    const requirements = override.InstanceType
      ? undefined
      : (override.InstanceRequirements ?? data.InstanceRequirements);
    const architecture = this.ec2.images.get(this.ec2.launcher.imageIdOf(data))?.Architecture ?? 'x86_64';
    const type = requirements ? typeMeeting(requirements, architecture) : (override.InstanceType ?? data.InstanceType);
    return {
      source: { ...sourceOf(version), ImageId: override.ImageId },
      version,
      data: { ...data, InstanceType: type as _InstanceType | undefined },
      weight: override.WeightedCapacity,
      anyType: requirements !== undefined,
    };
  }

  private versionOf(reference: sdk.LaunchTemplateSpecification): Version {
    const template = this.ec2.templates.find(reference);
    const version = template && findVersion(template, reference.Version);
    if (version) return version;
    const missing = template ? `Launch template version ${reference.Version}` : 'The specified launch template';
    throw invalid(`You must use a valid fully-formed launch template. ${missing} does not exist.`);
  }
}

export function referencesOf({ LaunchTemplate, MixedInstancesPolicy }: Setting): sdk.LaunchTemplateSpecification[] {
  const mixed = MixedInstancesPolicy?.LaunchTemplate;
  const overrides = mixed?.Overrides?.map((override) => override.LaunchTemplateSpecification) ?? [];
  return [LaunchTemplate, mixed?.LaunchTemplateSpecification, ...overrides].filter((each) => each !== undefined);
}

export function sourceOf({ template, number }: Version): Source {
  return { LaunchTemplate: { LaunchTemplateId: template.id, LaunchTemplateName: template.name, Version: `${number}` } };
}

function dataOf({ ImageId, InstanceType, KeyName, UserData, SecurityGroups }: Configuration): LaunchData {
  return { ImageId, InstanceType: InstanceType as _InstanceType, KeyName, UserData, SecurityGroups };
}
