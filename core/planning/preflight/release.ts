// Warns if the new AMI has another operating system, release or kernel line than the hosts run. A name pattern or an
// SSM parameter can bring such an AMI when only a patch was expected.
import type { Image } from '../../aws/images.ts';
import { familyOf } from '../images/family.ts';
import { type Finding, warning } from './findings.ts';

const UBUNTU_RELEASES: Record<string, string> = { focal: '20.04', jammy: '22.04', noble: '24.04' };

/**
 * Patterns that capture the release from an AMI's name. Amazon Linux needs none: `familyOf` tells its releases apart.
 */
const RELEASES = [
  /\bubuntu\b.*?\b(\d\d\.(?:04|10))\b/i,
  /\bwindows-server-(\d{4})\b/i,
  /\b(?:debian|rhel|rocky|almalinux|centos|sles)(?:[- ](?:os|stream|linux))?[- ](\d{1,2})\b/i,
  /\bbottlerocket-aws-((?:ecs|k8s)-\d+(?:\.\d+)?)/i,
];

function textOf({ name = '', description = '' }: Image): string {
  return `${name} ${description}`.replaceAll('_', '-');
}

function kernelOf(image: Image): string | undefined {
  return /\bkernel-(\d+\.\d+)/i.exec(textOf(image))?.[1];
}

function releaseOf(image: Image): string | undefined {
  const text = textOf(image);
  const byCodename = Object.entries(UBUNTU_RELEASES).find(([codename]) => text.includes(`ubuntu-${codename}`));
  return RELEASES.map((pattern) => pattern.exec(text)?.[1]).find(Boolean) ?? byCodename?.[1];
}

/** A property is compared only if it can be read from the name or description of both AMIs. */
export function checkRelease(before: Image | undefined, image: Image): Finding[] {
  if (!before) return [];
  const change = (what: string, read: (of: Image) => string | undefined): string[] => {
    const [from, to] = [read(before), read(image)];
    return from && to && from !== to ? [`${what} ${to}, not ${from}`] : [];
  };
  const [system] = [...change('it is', familyOf), ...change('its release is', releaseOf)];
  const changes = [...(system ? [system] : []), ...change('its kernel is', kernelOf)];
  if (changes.length === 0) return [];
  const message = `AMI ${image.id} (${image.name}) is more than a patch of what the hosts run: ${changes.join(', and ')}.`;
  return [warning('image-release', `${message} If that is not meant, narrow the fleet's image rule.`)];
}
