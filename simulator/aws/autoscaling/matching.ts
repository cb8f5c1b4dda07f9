// Skip matching: which instances a refresh has to replace.
import type { Group } from './group.ts';
import type { Member } from './pool.ts';
import type { LaunchOption, Setting } from './settings.ts';

/** The instances that do not match `keep`. Without `keep`, skip matching is off and that is all of them. */
export function notMatching({ members, dependencies }: Group, keep: Setting | undefined): Member[] {
  const options = keep ? dependencies.settings.optionsOf(keep) : [];
  return [...members.values()].filter((member) => !options.some((option) => matches(member, option)));
}

/** AWS compares the template, its version, the instance type and an override's AMI. */
function matches({ source, machine }: Member, option: LaunchOption): boolean {
  const [own, wanted] = [source.LaunchTemplate, option.source.LaunchTemplate];
  const overridesImage = option.version !== undefined && option.data.ImageId !== option.version.data.ImageId;
  return (
    source.LaunchConfigurationName === option.source.LaunchConfigurationName &&
    own?.LaunchTemplateId === wanted?.LaunchTemplateId &&
    own?.Version === wanted?.Version &&
    machine.data.InstanceType === option.data.InstanceType &&
    (!overridesImage || machine.imageId === option.data.ImageId)
  );
}
