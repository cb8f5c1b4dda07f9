// Warns when a change makes the instance metadata service (IMDS) stricter than it is for the present instances.
//
// A `HostKind` is one combination of template version, AMI and instance type that the refresh will launch. Its `data`
// is the new launch template data, and `before` has the data and AMI of the hosts that it replaces.
import type { Image } from '../../aws/images.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import { userDataOf } from '../../launch/data.ts';
import type { Fleet } from '../../model/fleet.ts';
import { textOf } from '../../user-data/content.ts';
import { familyOf } from '../images/family.ts';
import { type Finding, warning } from './findings.ts';
import type { HostKind } from './host-kinds.ts';
import { isKubernetesNode } from './kubernetes.ts';

/** Whether instances require IMDSv2. The launch template's setting overrides the AMI's. */
function needsTokens(image: Image | undefined, { MetadataOptions: options }: LaunchData): boolean {
  if (options?.HttpTokens) return options.HttpTokens === 'required';
  return image?.requiresImdsTokens === true;
}

/** With a hop limit of 1, the reply to an IMDSv2 token request never reaches a container on a bridge network. */
function blocksContainers(image: Image | undefined, data: LaunchData): boolean {
  const { HttpTokens, HttpPutResponseHopLimit } = data.MetadataOptions ?? {};
  const byFamily = !HttpTokens && familyOf(image) === 'Amazon Linux 2023';
  return HttpPutResponseHopLimit === 1 && (byFamily || needsTokens(image, data));
}

export function checkMetadata(fleet: Fleet, kind: HostKind, image: Image): Finding[] {
  const { group, source, data, before } = kind;
  const findings: Finding[] = [];
  if (data.MetadataOptions?.HttpEndpoint === 'disabled') return findings;
  if (before.image && needsTokens(image, data) && !needsTokens(before.image, before.data)) {
    const who = data.MetadataOptions?.HttpTokens ? source.name : `AMI ${image.id}`;
    const message = `${who} requires IMDSv2 tokens, and the present instances do not. User data that reads metadata without one will fail.`;
    findings.push(warning('imds-v2', message));
  }
  const runsContainers =
    fleet.cluster || isKubernetesNode(group, kind) || /\b(?:docker|podman)\b/.test(textOf(userDataOf(data)));
  if (runsContainers && blocksContainers(image, data) && !blocksContainers(before.image, before.data)) {
    const message =
      `Instances of AMI ${image.id} in group ${group.name} will need metadata tokens, and ${source.name} sets a hop limit of 1, ` +
      "so containers on a bridge lose the instance's metadata and role. Set HttpPutResponseHopLimit to 2, unless you mean that.";
    findings.push(warning('image-family', message));
  }
  return findings;
}
