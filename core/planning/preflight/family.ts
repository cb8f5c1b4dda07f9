// Warns of commands and GPU drivers that the new AMI's operating system lacks. It never refuses, because the operating
// system is guessed from the AMI's name, and whoever built the AMI may have installed them.
//
// A `HostKind` is one combination of template version, AMI and instance type that the refresh will launch. Its `data`
// is the new launch template data, and `before` has the data and AMI of the hosts that it replaces.
import type { Image } from '../../aws/images.ts';
import type { Accelerator, InstanceType } from '../../aws/instance-types.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import { abridgedList } from '../../config/wording.ts';
import { userDataOf } from '../../launch/data.ts';
import { textOf } from '../../user-data/content.ts';
import { readBoot } from '../../user-data/lint/formats.ts';
import { type Family, familyOf } from '../images/family.ts';
import { type Finding, warning } from './findings.ts';
import type { HostKind } from './host-kinds.ts';

const APT = ['apt', 'apt-get', 'add-apt-repository', 'dpkg', 'snap'];
const YUM = ['yum', 'dnf', 'yum-config-manager'];
const EXTRAS = 'amazon-linux-extras';

/**
 * Commands that a family lacks, mostly other families' package managers. Amazon Linux 2023 also dropped Python 2 and
 * cron.
 */
const MISSING_COMMANDS: Partial<Record<Family, string[]>> = {
  'Amazon Linux 2023': [
    EXTRAS,
    'python',
    'python2',
    'python2.7',
    'easy_install',
    'crontab',
    'lsb_release',
    'zypper',
    ...APT,
  ],
  'Amazon Linux 2': ['dnf', 'zypper', ...APT],
  'Red Hat': [EXTRAS, 'zypper', ...APT],
  Ubuntu: [EXTRAS, 'zypper', ...YUM],
  Debian: [EXTRAS, 'zypper', ...YUM],
  SUSE: [EXTRAS, ...APT, ...YUM],
};

/** User data that matches one of these installs the missing command itself. */
const INSTALLS_COMMAND: Record<string, RegExp> = {
  crontab: /\bcronie\b/,
  lsb_release: /lsb-core|install .*lsb_release/,
  python: /python-unversioned-command/,
  snap: /\bsnapd\b/,
};

/** Words in the name of an AMI that has the driver, or in user data that installs it. */
const DRIVERS: Record<Accelerator, { image: RegExp; install: RegExp }> = {
  NVIDIA: {
    image: /gpu|nvidia|cuda|tesla|\bgrid\b/i,
    install: /nvidia-(?:driver|open|linux|dkms)|cuda|ubuntu-drivers/i,
  },
  Neuron: { image: /neuron|\binf\b/i, install: /neuronx?-dkms/i },
};

export function checkFamily(kind: HostKind, image: Image, types: Map<string, InstanceType>): Finding[] {
  return [...checkCommands(kind, image), ...checkDriver(kind, image, types)];
}

function missingCommands(image: Image | undefined, data: LaunchData): string[] {
  const family = familyOf(image);
  const missing = family && MISSING_COMMANDS[family];
  if (!missing) return [];
  const text = textOf(userDataOf(data));
  const { calls: commandsRun } = readBoot(text);
  // A script that first tests for the command, as with `command -v` or `[ -x /usr/bin/name ]`, copes without it.
  const isTestedFor = (name: string): boolean =>
    new RegExp(`\\b(?:command -v|which|type|hash) ${name}(?![\\w-])|-[xf] /\\S*/${name}(?![\\w-])`).test(text);
  return missing.filter(
    (name) =>
      commandsRun.some((call) => call.name === name) && !isTestedFor(name) && !INSTALLS_COMMAND[name]?.test(text),
  );
}

function checkCommands({ group, data, before }: HostKind, image: Image): Finding[] {
  const family = familyOf(image);
  // A command that the present hosts of the same family lack too is nothing new, and gets no warning.
  const known = familyOf(before.image) === family ? missingCommands(before.image, before.data) : [];
  const missing = missingCommands(image, data).filter((name) => !known.includes(name));
  if (missing.length === 0) return [];
  const message = `AMI ${image.id} is ${family}, which comes without ${abridgedList(missing)}, and the user data of group ${group.name} needs that.`;
  return [warning('image-family', `${message} Rewrite those lines, or stay on the present family.`)];
}

function checkDriver(
  { group, instanceType = '', data, before }: HostKind,
  image: Image,
  types: Map<string, InstanceType>,
): Finding[] {
  const accelerator = types.get(instanceType)?.accelerator;
  if (!accelerator) return [];
  const signs = DRIVERS[accelerator];
  // Undefined if the AMI's name shows neither a driver nor an operating system, so that nothing is known.
  const hasDriver = (of: Image | undefined): boolean | undefined => {
    if (signs.image.test(`${of?.name} ${of?.description}`)) return true;
    return familyOf(of) ? false : undefined;
  };
  const [had, has] = [hasDriver(before.image), hasDriver(image)];
  const ranThere = group.instances.some((host) => types.get(host.instanceType ?? '')?.accelerator === accelerator);
  // Instances of this type that already run without a driver evidently do not need one.
  const doesWithout = had === false && ranThere;
  const isLost = had === true ? has !== true : has === false && !doesWithout;
  if (!isLost || signs.install.test(textOf(userDataOf(data)))) return [];
  const needed = accelerator === 'NVIDIA' ? 'an NVIDIA GPU driver' : 'the Neuron driver';
  const message = `${instanceType} in group ${group.name} needs ${needed}, and by its name AMI ${image.id} (${image.name}) has none.`;
  return [warning('image-family', `${message} Use the family's ${accelerator} variant, or install the driver.`)];
}
