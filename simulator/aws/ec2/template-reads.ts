import type * as sdk from '@aws-sdk/client-ec2';
import type { Environment } from '../environment.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import type { Ec2 } from './index.ts';
import { ec2Page, filtered } from './listing.ts';
import {
  findVersion,
  type Template,
  type TemplateReference,
  templateNotFound,
  type Version,
  versionNotFound,
} from './templates.ts';

const PAGE = { least: 1, most: 200 };

export function describeTemplate(template: Template, environment: Environment): sdk.LaunchTemplate {
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    CreateTime: new Date(template.createdAt || environment.startedAt),
    DefaultVersionNumber: template.defaultNumber,
    LatestVersionNumber: template.latestNumber,
    Tags: template.tags,
  };
}

export function templateReads(environment: Environment, { templates, launcher }: Ec2): AwsService {
  const isVisible = ({ createdAt }: Template | Version): boolean => environment.isVisible(createdAt);
  const versionsOf = (template: Template): Version[] => [...template.versions.values()].filter(isVisible);
  const visibleTemplate = (reference: TemplateReference): Template => {
    const template = templates.require(reference);
    if (!isVisible(template)) throw templateNotFound(reference);
    return template;
  };
  const visibleVersion = (template: Template, name: string): Version | undefined => {
    const version = name === '$Latest' ? versionsOf(template).at(-1) : findVersion(template, name);
    return version && isVisible(version) ? version : undefined;
  };

  const askedVersions = (input: sdk.DescribeLaunchTemplateVersionsRequest): Version[] => {
    const { Versions: names = [] } = input;
    if (!input.LaunchTemplateId && !input.LaunchTemplateName) {
      if (names.length === 0 || names.some((name) => name !== '$Latest' && name !== '$Default'))
        throw new AwsError('MissingParameter', 'Name a launch template, or ask for $Latest or $Default only.');
      return templates.all().flatMap((template) => names.flatMap((name) => visibleVersion(template, name) ?? []));
    }
    const template = visibleTemplate(input);
    if (names.length === 0) return versionsOf(template).reverse();
    return names.map((name) => {
      const version = visibleVersion(template, name);
      if (!version) throw versionNotFound(template, name);
      return version;
    });
  };

  return {
    DescribeLaunchTemplates: {
      fields: ['LaunchTemplateIds', 'LaunchTemplateNames', 'Filters', 'MaxResults', 'NextToken'],
      writes: false,
      run(input) {
        const named = [
          ...(input.LaunchTemplateIds ?? []).map((LaunchTemplateId) => visibleTemplate({ LaunchTemplateId })),
          ...(input.LaunchTemplateNames ?? []).map((LaunchTemplateName) => visibleTemplate({ LaunchTemplateName })),
        ];
        const described = (named.length > 0 ? [...new Set(named)] : templates.all().filter(isVisible)).map((each) => ({
          ...describeTemplate(each, environment),
          LatestVersionNumber: versionsOf(each).at(-1)?.number,
        }));
        const found = filtered(described, input.Filters, { 'launch-template-name': (each) => each.LaunchTemplateName });
        const page = ec2Page(environment.context, found, (each) => each.LaunchTemplateId ?? '', input, PAGE);
        return { LaunchTemplates: page.items, NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeLaunchTemplatesRequest, sdk.DescribeLaunchTemplatesResult>,

    DescribeLaunchTemplateVersions: {
      fields: [
        'LaunchTemplateId',
        'LaunchTemplateName',
        'Versions',
        'MinVersion',
        'MaxVersion',
        'Filters',
        'ResolveAlias',
        'MaxResults',
        'NextToken',
      ],
      writes: false,
      run(input, caller) {
        const described = [...new Set(askedVersions(input))]
          .filter(
            ({ number }) => number >= Number(input.MinVersion ?? 1) && number <= Number(input.MaxVersion ?? number),
          )
          .map((version): sdk.LaunchTemplateVersion & { Tags?: never } => templates.describe(version));
        const found = filtered(described, input.Filters, {
          'image-id': (version) => version.LaunchTemplateData?.ImageId,
          'is-default-version': (version) => version.DefaultVersion,
        });
        const keyOf = (version: sdk.LaunchTemplateVersion): string =>
          `${version.LaunchTemplateId}:${version.VersionNumber}`;
        const page = ec2Page(environment.context, found, keyOf, input, PAGE);
        const resolved = (version: sdk.LaunchTemplateVersion): sdk.LaunchTemplateVersion => ({
          ...version,
          LaunchTemplateData: launcher.withImageResolved(version.LaunchTemplateData ?? {}, caller),
        });
        return {
          LaunchTemplateVersions: input.ResolveAlias ? page.items.map(resolved) : page.items,
          NextToken: page.next,
        };
      },
    } satisfies Operation<sdk.DescribeLaunchTemplateVersionsRequest, sdk.DescribeLaunchTemplateVersionsResult>,
  };
}
