// Checks that a launch template's volumes suit the new AMI. Each of the template's block device mappings overrides the
// AMI's mapping of the same device name. In a `HostKind`, `data` is what new hosts will launch with, `source` is the
// existing version that it is built on, and `before` is what the old hosts were launched with.
import type { Image } from '../../aws/images.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import { type Finding, problem, warning } from './findings.ts';
import type { HostKind } from './host-kinds.ts';

type Mapping = NonNullable<LaunchData['BlockDeviceMappings']>[number];

export function checkVolumes({ group, source, data, before }: HostKind, image: Image): Finding[] {
  const where = `${source.name} of group ${group.name}`;
  const mappings = data.BlockDeviceMappings ?? [];
  return mappings.flatMap(({ DeviceName: device = '', Ebs: { SnapshotId, VolumeSize } = {} }) => {
    const imageDisk = image.disks[device];
    const isRoot = device === image.rootDevice;
    if (SnapshotId && SnapshotId !== imageDisk?.snapshotId) {
      const isFromOldImage = SnapshotId === before.image?.disks[device]?.snapshotId;
      if (!isFromOldImage && !imageDisk?.snapshotId) return [];
      // A version that this service makes drops such a snapshot, but another tool's version is launched as it is.
      if (isFromOldImage && imageDisk?.snapshotId)
        return problem(
          'image-incompatible',
          `${where} fills ${device} from ${SnapshotId} of the old AMI ${before.image?.id}, so new instances would not get ` +
            `that disk of AMI ${image.id}. Make a version without the snapshot.`,
        );
      const whose = isFromOldImage ? `belongs to the old AMI ${before.image?.id}` : `hides that of AMI ${image.id}`;
      const message = `${where} fills ${device} from ${SnapshotId}, which ${whose}. Take it out, unless you want its data.`;
      return warning('old-snapshot', message);
    }
    // A volume cannot be smaller than its snapshot. An AMI's blank volume can be given any size.
    const leastGiB = (isRoot || imageDisk?.snapshotId ? imageDisk?.sizeGiB : undefined) ?? 0;
    if (VolumeSize === undefined || VolumeSize >= leastGiB) return [];
    return problem(
      'image-incompatible',
      `AMI ${image.id} needs a ${isRoot ? 'root ' : ''}volume of ${leastGiB} GiB, and ${where} gives ${device} only ${VolumeSize}. Enlarge it there.`,
    );
  });
}

/**
 * When the new AMI's root device has another name, the new version moves the root volume's mapping to it. That cannot
 * be done in a version that another tool made, nor in one that maps both names.
 */
export function checkRootDevice({ source, data, image, before }: HostKind): Finding[] {
  const [oldDevice, newDevice] = [before.image?.rootDevice, image?.rootDevice];
  if (!image || !oldDevice || !newDevice || oldDevice === newDevice) return [];
  if (!mappingOf(source.data, oldDevice)) return [];
  const fact = `${source.name} configures the root volume as ${oldDevice}, but AMI ${image.id} has it at ${newDevice}.`;
  // `left` is a mapping that the new version still has under the old device name, because it could not be moved.
  const [left, root] = [mappingOf(data, oldDevice), mappingOf(data, newDevice)];
  if (!left) {
    const message = `${fact} The new version moves those settings there. Rename the device in the code that defines the template too.`;
    return [warning('root-device', message)];
  }
  if (root && !isWeaker(root, left)) return [];
  const message = `${fact} The root volume would lose that size and encryption. Make a version that has those settings under ${newDevice}.`;
  return [problem('image-incompatible', message)];
}

function mappingOf(data: LaunchData, device: string): Mapping | undefined {
  return data.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === device);
}

function isWeaker({ Ebs: volume }: Mapping, { Ebs: other }: Mapping): boolean {
  const losesEncryption = other?.Encrypted === true && volume?.Encrypted !== true;
  return losesEncryption || (volume?.VolumeSize ?? 0) < (other?.VolumeSize ?? 0);
}
