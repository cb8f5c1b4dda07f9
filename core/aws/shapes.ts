// What the EC2 and EFS readers share: the limit on filter values, and the conversion of AWS's tag lists.
import type { Tags } from '../model/fleet.ts';

/** EC2 takes this many filter values in one request. */
export const MAX_FILTER_VALUES = 200;

export function toTags(list: readonly { Key?: string; Value?: string }[] = []): Tags {
  return Object.fromEntries(list.map((tag) => [tag.Key ?? '', tag.Value ?? '']));
}
