// Checks that the AMI's operating system can run user data of this format.
import type { Image } from '../../aws/images.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import { changedFields, userDataOf } from '../../launch/data.ts';
import type { Platform } from '../../model/plan.ts';
import { textOf } from '../../user-data/content.ts';
import { readBoot } from '../../user-data/lint/formats.ts';
import { familyOf } from '../images/family.ts';
import { type Finding, problem, warning } from './findings.ts';
import type { HostKind } from './host-kinds.ts';

const FORMATS = {
  shell: 'a shell script',
  'cloud-init': 'written for cloud-init',
  windows: 'written for Windows',
  bottlerocket: "Bottlerocket's settings",
};
type Format = keyof typeof FORMATS;

const ACCEPTED_FORMATS: Record<Platform, { formats: Format[]; advice: string }> = {
  linux: { formats: ['shell', 'cloud-init'], advice: 'a shell script or #cloud-config' },
  windows: { formats: ['windows'], advice: '<powershell> tags or EC2Launch YAML' },
  bottlerocket: { formats: ['bottlerocket'], advice: 'TOML settings' },
};

function formatOf(data: LaunchData): Format | undefined {
  const text = textOf(userDataOf(data));
  if (/^\s*#!/.test(text)) return 'shell';
  if (/^\s*(?:#cloud-|## *template:|content-type: *multipart|mime-version:)/i.test(text)) return 'cloud-init';
  const { platform } = readBoot(text);
  return platform === 'linux' ? undefined : platform;
}

/**
 * An AMI whose name shows no operating system (its family) may be a renamed Bottlerocket, so the format of its user
 * data then decides.
 */
export function platformOf(image: Image | undefined, data: LaunchData): Platform {
  const family = familyOf(image);
  if (family === 'Windows') return 'windows';
  if (family) return family === 'Bottlerocket' ? 'bottlerocket' : 'linux';
  const format = formatOf(data);
  return format === 'bottlerocket' || (!format && /bottlerocket/i.test(image?.name ?? '')) ? 'bottlerocket' : 'linux';
}

/**
 * `data` is the launch template data of the new hosts, and `before` has the data and AMI of those that they replace.
 */
export function checkPlatform({ group, data, before }: HostKind, image: Image): Finding[] {
  const format = formatOf(data);
  const platform = platformOf(image, data);
  if (!format || ACCEPTED_FORMATS[platform].formats.includes(format)) return [];
  const isAsBefore =
    before.image && platformOf(before.image, before.data) === platform && formatOf(before.data) === format;
  // Cloudbase-Init reads these on Windows, and EC2 does not say whether an AMI has it.
  if (isAsBefore && platform === 'windows' && format === 'cloud-init') return [];
  const message =
    `AMI ${image.id} is ${familyOf(image) ?? 'Linux'}, and the user data of group ${group.name} is ${FORMATS[format]}, ` +
    `which it does not run. Give it ${ACCEPTED_FORMATS[platform].advice}, or check that this is the right AMI.`;
  // If the present instances already ignore this same user data, nothing gets worse, so it is only a warning.
  const isNothingNew = isAsBefore && !changedFields(before.data, data).includes('UserData');
  return [isNothingNew ? warning('user-data-lint', message) : problem('image-incompatible', message)];
}
