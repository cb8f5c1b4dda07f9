// Guesses, from the AMI that a group runs, the image rule that finds that AMI's later builds.
import type { Aws } from '../../core/aws/connection.ts';
import { findImages, type Image } from '../../core/aws/images.ts';
import { abridgedList } from '../../core/config/wording.ts';
import { matchesPattern } from '../../core/planning/discovery/match.ts';

const ECS_OPTIMIZED = /^al2023-ami-ecs(?:-(gpu|neuron))?-hvm-.*-(x86_64|arm64)(?:-ebs)?$/;
const VERSION = /v?\d+(?:\.\d+){2,}/.source;
const DATE = /\d{4}-\d\d(?:-\d\d)?(?:[T _-][\d:.-]*\dZ?)?|v?\d{6,}(?:T\d+Z?)?(?:[.-]\d{1,4}\b)?/.source;
const COMMIT = /(?=[a-f]*\d)[\da-f]{7,40}/.source;
/** A part of an AMI's name that may change from one build to the next: a version, a date or a commit. */
const BUILD_ID = new RegExp(`(?<![a-z\\d])(?:${VERSION}|${DATE}|${COMMIT})(?![a-z\\d])`, 'gi');
/** A version such as 3.7.1. One that starts with a year, such as 2026.01.14, is a date. */
const SOFTWARE_VERSION = /^v?\d{1,3}(?:\.\d{1,5}){2,}$/i;
const STARTS_WITH_DATE = /^v?(?:20\d\d|\d{6})/i;
/** A build counter after a version, such as the 42 of `queue-3.7.1-42`. */
const BUILD_COUNTER = /(?<=\d\.\d+\.\d+[-_ ](?:b|build-?)?)\d{1,5}$/i;
/** Red Hat counts its builds in the middle of the name. */
const RED_HAT_BUILD = /(?<=^RHEL-.*-(?:x86_64|arm64)-)\d+(?=-)/;

export interface ImageKeys {
  name?: string;
  parameter?: string;
  owners?: string[];
}

type NamedImage = Pick<Image, 'publicParameter'> & { name: string };

/**
 * Guesses the image rule from the owner's AMIs in the account, and adds to `notes` whatever a person should check about
 * it.
 */
export async function imageRuleFor(aws: Aws, image: Image & NamedImage, notes: string[]): Promise<ImageKeys> {
  const owner = image.ownerId === aws.account ? undefined : (image.ownerAlias ?? image.ownerId);
  const { name: widest } = guessImageRule(image, owner);
  const matches = widest ? await findImages(aws, owner ?? 'self', 'name', [widest]) : [];
  const names = matches.flatMap(({ name }) => name ?? []);
  const rule = guessImageRule(image, owner, names);
  const unrelated = rule.name ? unrelatedMatches(image.name, rule.name, names) : [];
  if (unrelated.length > 0)
    notes.push(`image.name also matches ${abridgedList(unrelated)}. Narrow it unless those belong.`);
  const kept = rule.name?.match(BUILD_ID)?.find((id) => SOFTWARE_VERSION.test(id));
  if (kept) notes.push(`image.name takes only new builds of version ${kept}. Change it to move to another version.`);
  return rule;
}

/** `owner` is unset for the account's own AMIs. `others` are names of that owner's AMIs. */
export function guessImageRule(image: NamedImage, owner: string | undefined, others: string[] = []): ImageKeys {
  const parameter = parameterOf(image, owner);
  if (parameter) {
    const isDefaultOwner = owner === undefined || owner === 'amazon';
    return { parameter, owners: isDefaultOwner ? undefined : [owner] };
  }
  const isVendors = owner !== undefined;
  const wide = widePattern(image.name, isVendors);
  const isTooWide = unrelatedMatches(image.name, wide, others).length > 0;
  const narrow = isTooWide ? narrowPattern(image.name, isVendors) : undefined;
  return { name: narrow ?? wide, owners: owner ? [owner] : undefined };
}

function parameterOf({ name, publicParameter }: NamedImage, owner: string | undefined): string | undefined {
  // A parameter with a build ID in its name belongs to that one release, and never moves to a newer AMI.
  if (publicParameter && !publicParameter.match(BUILD_ID)) return publicParameter;
  const [optimized, variant, architecture] = ECS_OPTIMIZED.exec(name) ?? [];
  if (!optimized || owner !== 'amazon') return undefined;
  const path = [variant, architecture === 'arm64' ? architecture : undefined].flatMap((part) =>
    part ? `/${part}` : [],
  );
  return `/aws/service/ecs/optimized-ami/amazon-linux-2023${path.join('')}/recommended/image_id`;
}

/** Those of `others` that the pattern matches, although they differ from `name` in more than their build IDs. */
function unrelatedMatches(name: string, pattern: string, others: string[]): string[] {
  const stemOf = (each: string): string => withWildcard(each, () => '*');
  return others.filter((other) => matchesPattern(other, pattern) && stemOf(other) !== stemOf(name));
}

/**
 * Whether the pattern must keep this build ID as it is. In a team's own `queue-3.7.1-20251104` the date tells the
 * builds apart, so 3.7.1 is the version of the software on the AMI, and moving to another is a decision for a person. A
 * vendor's AMIs may move on within their major version.
 */
function isFixedVersion(id: string, name: string, isVendors: boolean): boolean {
  const hasDate = name.match(BUILD_ID)?.some((each) => STARTS_WITH_DATE.test(each)) ?? false;
  return !isVendors && SOFTWARE_VERSION.test(id) && (hasDate || BUILD_COUNTER.test(name));
}

/** Puts `*` for each build ID, but never for a major version. */
function widePattern(name: string, isVendors: boolean): string {
  return withWildcard(name, (id) => {
    if (isFixedVersion(id, name, isVendors)) return id;
    // A vendor's other products put words where the build ID is, so its first digits stay to rule those out.
    return isVendors || SOFTWARE_VERSION.test(id) ? `${majorVersionOrCentury(id)}*` : '*';
  });
}

/** `*` would also match the words that a related AMI adds beside the build ID, so this uses `?` to fix the ID's length. */
function narrowPattern(name: string, isVendors: boolean): string | undefined {
  const pattern = replaceBuildIds(name, (id) => {
    if (isFixedVersion(id, name, isVendors)) return id;
    const [major = '', ...rest] = id.split('.');
    if (rest.length < 2) return id.replace(/(?<=\d{6})-\d{1,4}$/, '-*').replace(/[\da-f]/gi, '?');
    // Within a version, only a date and the count of that day's builds keep their length.
    const minors = rest
      .join('.')
      .replace(/\d{8}(?:\.\d)?|\d+/g, (part) => (part.length < 8 ? '*' : part.replace(/\d/g, '?')));
    return `${isVendors || SOFTWARE_VERSION.test(id) ? major : major.replace(/\d/g, '?')}.${minors}`;
  });
  return pattern === name ? undefined : pattern;
}

function majorVersionOrCentury(id: string): string {
  return /^v?\d+\.(?=\d+\.)|^v?20(?=\d\d-?\d\d)/i.exec(id)?.[0] ?? '';
}

/** As `replaceBuildIds`. A name without a build ID gets the `*` for its last number, or at its end. */
function withWildcard(name: string, replace: (id: string) => string): string {
  const replaced = replaceBuildIds(name, replace);
  const pattern = replaced.includes('*') ? replaced : name.replace(/(?<=[-_ ]v?)\d[\d.]*$|$/, '*');
  // A name that is nothing but a build ID must not become a rule that takes every AMI.
  return /[a-z]/i.test(pattern) ? pattern : `${name}*`;
}

function replaceBuildIds(name: string, replace: (id: string) => string): string {
  return name
    .replace(RED_HAT_BUILD, '*')
    .replace(BUILD_COUNTER, '*')
    .replace(BUILD_ID, replace)
    .replace(/\*(?:[-_ ]\*)+/g, '*');
}
