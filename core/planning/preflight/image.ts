// Checks that the new AMI can launch, fits the fleet's image rule (its `image` key), and suits the instance types and
// settings that it is launched with. A `HostKind` is one such combination, and its `before` is what the old hosts were
// launched with.
import type { Aws } from '../../aws/connection.ts';
import { type Image, whyNotLaunchable } from '../../aws/images.ts';
import { type InstanceType, readInstanceTypes } from '../../aws/instance-types.ts';
import { abridgedList } from '../../config/wording.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Discovery } from '../../model/plan.ts';
import { matchesPattern } from '../discovery/match.ts';
import { whyNotInRule } from '../images/rule.ts';
import { checkFamily } from './family.ts';
import { type Finding, problem, warning } from './findings.ts';
import type { HostKind } from './host-kinds.ts';
import { checkMetadata } from './metadata.ts';
import { checkPlatform } from './platform.ts';
import { checkRelease } from './release.ts';
import { checkVolumes } from './volumes.ts';

export function checkImage(aws: Aws, fleet: Fleet, discovery: Discovery, kinds: HostKind[]): Finding[] {
  // The image rule applies only when an AMI is chosen. It does not apply to a rollback (`restorePoint`), to
  // `--keep-image`, or to a fleet with `follow`, which takes the AMI of another tool's template version.
  const isChosen = !discovery.restorePoint && !discovery.keepsImage && !fleet.follow;
  return kinds.flatMap(({ imageId, image }) => {
    const findings: Finding[] = [];
    const why = whyNotLaunchable(image);
    if (why) findings.push(problem('image-not-found', `AMI ${imageId} ${why}. Use an AMI that can launch.`));
    const mismatch = isChosen && image && whyNotInRule(image, fleet.image, aws.account);
    if (mismatch) {
      const fix = `Choose one of fleet ${fleet.name}'s AMIs, or change its image key and deploy.`;
      findings.push(problem('image-not-found', `AMI ${imageId} ${mismatch}. ${fix}`));
    }
    if (image?.deprecatedAt !== undefined && image.deprecatedAt <= Date.now())
      findings.push(
        warning('image-deprecated', `AMI ${imageId} is deprecated. It still launches; look for a newer one.`),
      );
    return findings;
  });
}

/** Whether the AMI fits the instance type, the volumes and the user data that it is launched with. */
export async function checkCompatibility(aws: Aws, fleet: Fleet, kinds: HostKind[]): Promise<Finding[]> {
  const running = kinds.flatMap(({ group }) => group.instances);
  const types = await readInstanceTypes(aws, namesOf([...kinds, ...running]));
  return [
    ...checkInstanceTypes(kinds, types),
    ...kinds.flatMap(({ image, ...kind }) =>
      image
        ? [
            ...checkVolumes(kind, image),
            ...checkPlatform(kind, image),
            ...checkArchitecture(kind, image),
            ...checkFamily(kind, image, types),
            ...checkRelease(kind.before.image, image),
            ...checkMetadata(fleet, kind, image),
          ]
        : [],
    ),
  ];
}

function namesOf(holders: { instanceType?: string }[]): string[] {
  return [...new Set(holders.flatMap(({ instanceType }) => instanceType ?? []))];
}

function checkInstanceTypes(kinds: HostKind[], types: Map<string, InstanceType>): Finding[] {
  const objection = ({ image, instanceType: name }: HostKind): string | undefined => {
    const why = image && name && whyNotOn(image, name, types.get(name));
    return why && `AMI ${image.id} ${why}`;
  };
  return kinds.flatMap((kind) => {
    const { group } = kind;
    const siblings = kinds.filter((other) => other.group === group);
    const why = objection(kind);
    if (why) {
      const unfitTypes = abridgedList(namesOf(siblings.filter((other) => objection(other) === why)));
      const fix = 'Use an AMI that is built for these instance types, or change them.';
      return problem('image-incompatible', `${why}, so it cannot run on ${unfitTypes} in group ${group.name}. ${fix}`);
    }
    const unknown = namesOf(siblings).filter((name) => !types.has(name));
    const message = `EC2 does not list ${abridgedList(unknown)} of group ${group.name} in this region, so the AMI was not checked against it.`;
    return unknown.length > 0 ? warning('instance-type-unknown', message) : [];
  });
}

/** Why the AMI cannot run on this instance type, if it cannot. The text completes "AMI ami-123 …". */
function whyNotOn(image: Image, name: string, type: InstanceType | undefined): string | undefined {
  const named = (patterns: string[]): boolean => patterns.some((pattern) => matchesPattern(name, pattern));
  const lacks = (offered: string[] = [], needed = ''): boolean =>
    !!needed && offered.length > 0 && !offered.includes(needed);
  if (lacks(type?.architectures, image.architecture)) return `is built for ${image.architecture}`;
  if (lacks(type?.virtualizations, image.virtualization)) return `needs ${image.virtualization} virtualization`;
  if (lacks(type?.rootDeviceTypes, image.rootDeviceType)) return `needs an ${image.rootDeviceType} root volume`;
  if (image.bootMode !== 'uefi-preferred' && lacks(type?.bootModes, image.bootMode))
    return `boots only with ${image.bootMode}`;
  if (type?.requiresEna && !image.enaSupport) return 'has no ENA support';
  if (named(image.unsupportedTypes) || (image.supportedTypes.length > 0 && !named(image.supportedTypes)))
    return 'is limited to other instance types by its owner';
  return undefined;
}

function checkArchitecture({ group, instanceType, before }: HostKind, image: Image): Finding[] {
  if (instanceType || !before.image || before.image.architecture === image.architecture) return [];
  const message =
    `AMI ${image.id} is built for ${image.architecture}, not ${before.image.architecture}. Group ${group.name} picks its instance ` +
    'types by requirements, so it will move to other processors, or launch nothing if none fits.';
  return [warning('architecture-changes', message)];
}
