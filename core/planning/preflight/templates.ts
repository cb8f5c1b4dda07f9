// Checks on a fleet's launch templates: who else uses them, who manages them, and whether the old AMI can still launch.
//
// A `GroupDiff` has a group as it is (`inventory`) and the template versions that the refresh builds on
// (`sourceDiffs`). `mayMakeVersions` is false where another tool makes the versions, and the refresh rolls them out
// unchanged.
import { whyNotLaunchable } from '../../aws/images.ts';
import { abridgedList } from '../../config/wording.ts';
import { hasImageAlias } from '../../launch/data.ts';
import { type FleetDiff, templateIdsOf } from '../../launch/fleet-diff.ts';
import { type GroupDiff, mayMakeVersions } from '../../launch/group-diff.ts';
import { follows } from '../../launch/setting.ts';
import { rollbackSpec } from '../../launch/version-specs.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Group } from '../../model/group.ts';
import { type Finding, problem, warning } from './findings.ts';

/**
 * Refuses if a group outside the fleet (one of the `outsiders`) would launch the new, unproven version. $Latest moves
 * with every new version. The service moves $Default only if one of the fleet's own groups uses it.
 */
export function checkSharing({ groupDiffs, outsiders }: FleetDiff): Finding[] {
  return [...new Set(groupDiffs.filter(mayMakeVersions).flatMap(templateIdsOf))].flatMap((id) => {
    const movesDefault = groupDiffs.some((diff) => follows(diff.inventory.group.setting, id, '$Default'));
    const aliases = movesDefault ? (['$Latest', '$Default'] as const) : (['$Latest'] as const);
    return aliases.flatMap((alias) => {
      const names = outsiders.filter((group) => follows(group.setting, id, alias)).map((group) => group.name);
      if (names.length === 0) return [];
      return problem(
        'shared-template',
        `Group ${abridgedList(names)} is not in this fleet but follows ${alias} of launch template ${id}, so it would launch ` +
          'the new version with no gate. Pin it to a version number, or add it to the fleet.',
      );
    });
  });
}

/**
 * The service's role may change only the templates in the fleet's `launchTemplate`, and those that it made. Where that
 * key gives tags, this checks nothing, and IAM denies the write.
 */
export function checkAllowed({ name, launchTemplates }: Fleet, { groupDiffs }: FleetDiff): Finding[] {
  if (!launchTemplates || !('ids' in launchTemplates)) return [];
  return groupDiffs
    .filter(mayMakeVersions)
    .flatMap(({ inventory }) => inventory.sources.flatMap(({ version }) => version ?? []))
    .filter(
      (version) =>
        !launchTemplates.ids.includes(version.templateId) && !version.templateName.startsWith('fleet-refresh-'),
    )
    .map(({ templateId }) =>
      problem(
        'access-denied',
        `Launch template ${templateId} is not in fleets.${name}.launchTemplate. Add it there, and deploy.`,
      ),
    );
}

/** Warns if the AMI that a rollback would need can no longer launch. */
export function checkWayBack(diff: GroupDiff, { images }: FleetDiff): Finding[] {
  const { imageId } = rollbackSpec(diff);
  const why = whyNotLaunchable(images.get(imageId));
  if (!why) return [];
  return [
    warning(
      'old-image-gone',
      `The present AMI of group ${diff.inventory.group.name}, ${imageId || 'which cannot be read'}, ${why}. ` +
        'The refresh can go forward, but old instances that it has replaced cannot be brought back.',
    ),
  ];
}

/** Warns where another tool defines the group or its AMI, and would undo the refresh. */
export function checkOwnership(fleet: Fleet, diff: GroupDiff): Finding[] {
  const { group } = diff.inventory;
  const findings = checkImageAliases(diff);
  if (!mayMakeVersions(diff)) return findings;
  const stack = group.tags['aws:cloudformation:stack-name'];
  if (stack) {
    const fix = fleet.publish
      ? `Have the stack read the AMI from ${fleet.publish}, and keep its user data the same.`
      : 'Set publish, and have the stack read the AMI from that parameter.';
    const message = `Group ${group.name} belongs to CloudFormation stack ${stack}, whose next update of it may put the old AMI back.`;
    findings.push(warning('managed-by-cloudformation', `${message} ${fix}`));
  }
  if (!fleet.publish && looksLikeTerraform(group, diff)) {
    const message = `Group ${group.name} seems to be managed by Terraform, whose next apply would put the old AMI back.`;
    findings.push(
      warning('managed-by-terraform', `${message} Set publish, and have Terraform read the AMI from that parameter.`),
    );
  }
  const configuration = group.setting.LaunchConfigurationName;
  if (configuration) {
    const message = `Group ${group.name} moves from launch configuration ${configuration} to a launch template.`;
    findings.push(
      warning('launch-configuration', `${message} Make the same change in the code that defines the group.`),
    );
  }
  return findings;
}

/** Warns of a template version that names its AMI by a `resolve:ssm:` parameter. */
function checkImageAliases({ inventory: { group }, sourceDiffs }: GroupDiff): Finding[] {
  return sourceDiffs
    .filter(({ source }) => hasImageAlias(source.data))
    .map(({ source, change }) => {
      const effect = change
        ? `The new version names the AMI itself, so group ${group.name} stops following that parameter.`
        : `A new value makes no new version, so group ${group.name} launches it with no gate. Name the AMI in the template.`;
      return warning('image-alias', `${source.name} takes its AMI from ${source.data.ImageId}. ${effect}`);
    });
}

/**
 * Terraform does not tag what it manages. So this looks for the timestamp and counter that it appends to a
 * `name_prefix`, and for its name in tags and descriptions.
 */
function looksLikeTerraform(group: Group, { inventory }: GroupDiff): boolean {
  const names = [group.name, ...inventory.sources.map(({ name, version }) => version?.templateName ?? name)];
  const notes = [
    ...Object.entries(group.tags).flat(),
    ...inventory.sources.map(({ version }) => version?.description ?? ''),
  ];
  return (
    names.some((name) => /20\d{16}[0-9a-f]{8}$/.test(name)) ||
    [...names, ...notes].some((text) => /terraform|terragrunt|opentofu/i.test(text))
  );
}
