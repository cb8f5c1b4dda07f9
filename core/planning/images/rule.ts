// Tests an AMI against a fleet's image rule, which is the `image` key of the fleet file, and describes that rule.
import type { Image } from '../../aws/images.ts';
import type { ImageRule } from '../../model/fleet.ts';
import { describeTags, hasTags, matchesPattern } from '../discovery/match.ts';

/** Why an AMI does not fit the fleet's image rule, or undefined if it does. The text completes "AMI ami-123 …". */
export function whyNotInRule(image: Image, rule: ImageRule, account: string): string | undefined {
  const owners = rule.owners.map((owner) => (owner === 'self' ? account : owner));
  if (!owners.some((owner) => owner === image.ownerId || owner === image.ownerAlias))
    return `is owned by ${image.ownerId}, who is not in image.owners (${rule.owners.join(', ')})`;
  if (rule.exclude.includes(image.id)) return 'is listed in image.exclude';
  if (rule.name !== undefined && !matchesPattern(image.name ?? '', rule.name))
    return `is named ${image.name}, which does not match image.name (${rule.name})`;
  if (rule.tags && !hasTags(image.tags, rule.tags)) return `lacks ${describeTags(rule.tags)} of image.tags`;
  return undefined;
}

export function describeRule({ name, tags, parameter, pipeline, owners }: ImageRule): string {
  const parts = [
    name && `the name ${name}`,
    tags && describeTags(tags),
    parameter && `parameter ${parameter}`,
    pipeline && `a tested build of pipeline ${pipeline}`,
  ];
  return `${parts.filter(Boolean).join(' and ')}, owned by ${owners.join(' or ')}`;
}
