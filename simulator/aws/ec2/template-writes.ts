import { isDeepStrictEqual } from 'node:util';
import type * as sdk from '@aws-sdk/client-ec2';
import type { Environment } from '../environment.ts';
import { arnOf } from '../place.ts';
import { AwsError, type AwsService, NotModelled, type Operation, type Permission } from '../service.ts';
import { mergeTags, requestTagKeys, resourceTagKeys, type Tag } from '../tags.ts';
import { base64 } from '../world/fields.ts';
import type { Ec2 } from './index.ts';
import type { LaunchData } from './launcher.ts';
import { describeTemplate } from './template-reads.ts';
import { requireVersion, type TemplateReference } from './templates.ts';

const MOST_USER_DATA_BYTES = 16_384;
const MUTATING_RATE = { burst: 50, perSecond: 5 };

export function templateWrites(environment: Environment, { templates }: Ec2): AwsService {
  const once = idempotent();
  const onTemplate = (action: string, reference: TemplateReference, more = {}): Permission => {
    const template = templates.find(reference);
    return {
      action,
      resource: arnOf(environment.world, 'ec2', `launch-template/${template?.id ?? reference.LaunchTemplateId ?? '*'}`),
      context: {
        'ec2:Region': environment.world.region,
        ...resourceTagKeys('ec2:ResourceTag', template?.tags),
        ...more,
      },
    };
  };

  return {
    CreateLaunchTemplate: {
      fields: ['LaunchTemplateName', 'LaunchTemplateData', 'VersionDescription', 'TagSpecifications', 'ClientToken'],
      writes: true,
      rate: MUTATING_RATE,
      needs(input) {
        const keys = requestTagKeys(tagsOf(input));
        const tagging = onTemplate('ec2:CreateTags', {}, { ...keys, 'ec2:CreateAction': 'CreateLaunchTemplate' });
        return [onTemplate('ec2:CreateLaunchTemplate', {}, keys), ...(tagsOf(input).length > 0 ? [tagging] : [])];
      },
      run: (input, caller) =>
        // EC2 compares a repeated request with the template as it is now, so a repeat fails once a second version
        // exists.
        once('CreateLaunchTemplate', { ...input, hasGrown: (templates.find(input)?.latestNumber ?? 1) > 1 }, () => {
          const { LaunchTemplateName: name = '', VersionDescription: description } = input;
          if (!/^[\w().\-/]{3,128}$/.test(name))
            throw new AwsError(
              'InvalidLaunchTemplateName.MalformedException',
              'A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.',
            );
          const data = checkedData(input);
          const template = templates.create(name, tagsOf(input));
          templates.append(template, { description, data, createdBy: caller.arn });
          return { LaunchTemplate: describeTemplate(template, environment) };
        }),
    } satisfies Operation<sdk.CreateLaunchTemplateRequest, sdk.CreateLaunchTemplateResult>,

    CreateLaunchTemplateVersion: {
      fields: [
        'LaunchTemplateId',
        'LaunchTemplateName',
        'SourceVersion',
        'LaunchTemplateData',
        'VersionDescription',
        'ClientToken',
      ],
      writes: true,
      rate: { burst: 100, perSecond: 5 },
      needs: (input) => [onTemplate('ec2:CreateLaunchTemplateVersion', input)],
      run: (input, caller) =>
        once('CreateLaunchTemplateVersion', input, () => {
          const template = templates.require(input);
          const given = checkedData(input);
          const data = input.SourceVersion
            ? inherited(requireVersion(template, input.SourceVersion).data, given)
            : given;
          const version = templates.append(template, {
            description: input.VersionDescription,
            data,
            createdBy: caller.arn,
          });
          return { LaunchTemplateVersion: templates.describe(version) };
        }),
    } satisfies Operation<sdk.CreateLaunchTemplateVersionRequest, sdk.CreateLaunchTemplateVersionResult>,

    ModifyLaunchTemplate: {
      fields: ['LaunchTemplateId', 'LaunchTemplateName', 'DefaultVersion', 'ClientToken'],
      writes: true,
      rate: MUTATING_RATE,
      needs: (input) => [onTemplate('ec2:ModifyLaunchTemplate', input)],
      run: (input) =>
        once('ModifyLaunchTemplate', input, () => {
          const template = templates.require(input);
          template.defaultNumber = requireVersion(template, input.DefaultVersion).number;
          return { LaunchTemplate: describeTemplate(template, environment) };
        }),
    } satisfies Operation<sdk.ModifyLaunchTemplateRequest, sdk.ModifyLaunchTemplateResult>,

    CreateTags: {
      fields: ['Resources', 'Tags'],
      writes: true,
      rate: { burst: 100, perSecond: 10 },
      needs: ({ Resources = [], Tags }) =>
        Resources.map((LaunchTemplateId) => onTemplate('ec2:CreateTags', { LaunchTemplateId }, requestTagKeys(Tags))),
      run({ Resources = [], Tags }) {
        if (Resources.some((id) => !id.startsWith('lt-')))
          throw new NotModelled('CreateTags is modelled for launch templates only.');
        for (const template of Resources.map((LaunchTemplateId) => templates.require({ LaunchTemplateId })))
          template.tags = mergeTags(template.tags, Tags);
        return {};
      },
    } satisfies Operation<sdk.CreateTagsRequest, object>,
  };
}

type Tokened = { ClientToken?: string; hasGrown?: boolean };

/**
 * Returns a function that makes a call idempotent: a repeated client token gives the first reply again, unless the
 * request differs.
 */
function idempotent(): <Reply>(operation: string, input: Tokened, run: () => Reply) => Reply {
  const seen = new Map<string, { input: unknown; reply: unknown }>();
  return <Reply>(operation: string, input: Tokened, run: () => Reply) => {
    if (!input.ClientToken) return run();
    if (input.ClientToken.length > 128)
      throw new AwsError('InvalidParameterValue', 'A client token has at most 128 characters.');
    const key = `${operation} ${input.ClientToken}`;
    const first = seen.get(key) ?? { input, reply: run() };
    seen.set(key, first);
    if (!isDeepStrictEqual(first.input, input))
      throw new AwsError('IdempotentParameterMismatch', 'Client token already used before.');
    return first.reply as Reply;
  };
}

function tagsOf({ TagSpecifications = [] }: sdk.CreateLaunchTemplateRequest): Tag[] {
  return TagSpecifications.flatMap((specification) => specification.Tags ?? []);
}

function checkedData(
  request: Pick<sdk.CreateLaunchTemplateVersionRequest, 'LaunchTemplateData' | 'VersionDescription' | 'SourceVersion'>,
): sdk.ResponseLaunchTemplateData {
  const { LaunchTemplateData = {}, VersionDescription = '' } = request;
  const { UserData = '' } = LaunchTemplateData;
  const given = Object.entries(LaunchTemplateData).filter(([, value]) => value !== undefined);
  if (given.length === 0 && !request.SourceVersion)
    throw new AwsError('MissingParameter', 'No launch template data was provided.');
  if (VersionDescription.length > 255)
    throw new AwsError('InvalidParameterValue', 'A version description has at most 255 characters.');
  if (!base64.safeParse(UserData).success)
    throw new AwsError('InvalidUserData.Malformed', 'Invalid BASE64 encoding of user data.');
  if (Buffer.byteLength(UserData, 'base64') > MOST_USER_DATA_BYTES)
    throw new AwsError('InvalidUserData.Malformed', `User data is limited to ${MOST_USER_DATA_BYTES} bytes.`);
  return structuredClone(Object.fromEntries(given));
}

/**
 * A new version's data. The API reference says that inherited snapshots are dropped, but a recorded AWS call kept them
 * when the AMI stayed the same.
 */
function inherited(source: LaunchData, given: LaunchData): LaunchData {
  const data = structuredClone(source);
  if ((given.ImageId ?? source.ImageId) !== source.ImageId)
    for (const { Ebs } of data.BlockDeviceMappings ?? []) delete Ebs?.SnapshotId;
  return { ...data, ...given };
}
