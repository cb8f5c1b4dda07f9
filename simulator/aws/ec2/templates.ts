import type { LaunchTemplateVersion, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { type Environment, LONG_AGO } from '../environment.ts';
import { iamArnOf } from '../place.ts';
import { AwsError } from '../service.ts';
import type { Tag } from '../tags.ts';

export interface TemplateReference {
  LaunchTemplateId?: string | undefined;
  LaunchTemplateName?: string | undefined;
}

export interface Version {
  template: Template;
  number: number;
  description: string | undefined;
  data: ResponseLaunchTemplateData;
  createdBy: string;
  createdAt: number;
}

export interface Template {
  id: string;
  name: string;
  tags: Tag[];
  /** The template's versions by number, in ascending order. */
  versions: Map<number, Version>;
  defaultNumber: number;
  latestNumber: number;
  createdAt: number;
}

const MOST_VERSIONS = 10_000;

export class Templates {
  private readonly environment: Environment;
  private readonly byId = new Map<string, Template>();
  private readonly byName = new Map<string, Template>();

  constructor(environment: Environment) {
    this.environment = environment;
    for (const given of environment.world.LaunchTemplateVersions.toSorted(
      (a, b) => a.VersionNumber - b.VersionNumber,
    )) {
      const { LaunchTemplateId: id, LaunchTemplateName: name, VersionNumber: number } = given;
      const template = this.byId.get(id) ?? this.put(id, name ?? id, number, LONG_AGO);
      if (name) this.byName.set(name, Object.assign(template, { name }));
      template.versions.set(number, {
        template,
        number,
        description: given.VersionDescription,
        data: given.LaunchTemplateData,
        createdBy: given.CreatedBy ?? iamArnOf(environment.world, 'root'),
        createdAt: LONG_AGO,
      });
      template.latestNumber = number;
      template.tags = given.Tags ?? template.tags;
      if (given.DefaultVersion) template.defaultNumber = number;
    }
  }

  all(): Template[] {
    return [...this.byId.values()];
  }

  find({ LaunchTemplateId, LaunchTemplateName = '' }: TemplateReference): Template | undefined {
    return LaunchTemplateId ? this.byId.get(LaunchTemplateId) : this.byName.get(LaunchTemplateName);
  }

  require(reference: TemplateReference): Template {
    if (Boolean(reference.LaunchTemplateId) === Boolean(reference.LaunchTemplateName))
      throw new AwsError('InvalidParameterCombination', 'Specify either the launch template ID or its name, not both.');
    const template = this.find(reference);
    if (!template) throw templateNotFound(reference);
    return template;
  }

  create(name: string, tags: Tag[]): Template {
    if (this.byName.has(name))
      throw new AwsError('InvalidLaunchTemplateName.AlreadyExistsException', 'Launch template name already in use.');
    return Object.assign(this.put(this.environment.id('lt'), name, 1, Date.now()), { tags });
  }

  append(template: Template, content: Pick<Version, 'description' | 'data' | 'createdBy'>): Version {
    if (template.versions.size >= MOST_VERSIONS)
      throw new AwsError('VersionLimitExceeded', `A launch template can have at most ${MOST_VERSIONS} versions.`);
    const version = { ...content, template, number: ++template.latestNumber, createdAt: Date.now() };
    template.versions.set(version.number, version);
    return version;
  }

  describe({ template, number, description, data, createdBy, createdAt }: Version): LaunchTemplateVersion {
    return {
      LaunchTemplateId: template.id,
      LaunchTemplateName: template.name,
      VersionNumber: number,
      VersionDescription: description,
      DefaultVersion: number === template.defaultNumber,
      CreatedBy: createdBy,
      CreateTime: new Date(createdAt || this.environment.startedAt),
      LaunchTemplateData: data,
    };
  }

  private put(id: string, name: string, defaultNumber: number, createdAt: number): Template {
    const template = { id, name, tags: [], versions: new Map(), defaultNumber, latestNumber: 0, createdAt };
    this.byId.set(id, template);
    this.byName.set(name, template);
    return template;
  }
}

export function findVersion(template: Template, version = '$Default'): Version | undefined {
  const aliases: Record<string, number> = { $Default: template.defaultNumber, $Latest: template.latestNumber };
  return template.versions.get(aliases[version] ?? Number(version));
}

export function requireVersion(template: Template, version?: string): Version {
  const found = findVersion(template, version);
  if (!found) throw versionNotFound(template, version);
  return found;
}

export function templateNotFound({ LaunchTemplateId: id, LaunchTemplateName: name }: TemplateReference): AwsError {
  const [code, which] = id
    ? ['InvalidLaunchTemplateId.NotFound', `ID ${id}`]
    : ['InvalidLaunchTemplateName.NotFoundException', `name ${name}`];
  return new AwsError(code, `The specified launch template, with template ${which}, does not exist.`);
}

export function versionNotFound(template: Template, version = '$Default'): AwsError {
  if (!/^(\$Default|\$Latest|[1-9]\d*)$/.test(version))
    return new AwsError(
      'InvalidParameterValue',
      "Invalid launch template version: either '$Default', '$Latest', or a numeric version are allowed.",
    );
  const message = `Could not find the specified version ${version} for the launch template with ID ${template.id}.`;
  return new AwsError('InvalidLaunchTemplateId.VersionNotFound', message);
}
