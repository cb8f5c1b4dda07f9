// Refuses to replace Kubernetes nodes unless something else drains them, because fleet-refresh cannot.
import type { Aws } from '../../aws/connection.ts';
import { readTerminationHookNames } from '../../aws/hooks.ts';
import type { Image } from '../../aws/images.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import { userDataOf } from '../../launch/data.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Group } from '../../model/group.ts';
import { HOOK_NAMES } from '../../model/hooks.ts';
import { textOf } from '../../user-data/content.ts';
import { withoutComments } from '../../user-data/lint/boot.ts';
import { type Finding, problem } from './findings.ts';

/** The tag keys that EKS, eksctl, kOps and the cluster autoscaler put on their groups. */
const NODE_TAG = /^(?:kubernetes\.io\/cluster\/|k8s\.io\/|kops\.k8s\.io\/|alpha\.eksctl\.io\/|eks:|KubernetesCluster$)/;
/** The commands and settings with which user data joins a Kubernetes cluster. */
const JOINS_CLUSTER =
  /\/etc\/eks\/bootstrap\.sh|Start-EKSBootstrap|node\.eks\.aws|settings\.kubernetes|kubeadm +join|\b(?:K3S_URL|rke2-agent)\b/;
const NODE_IMAGE_NAME = /^amazon-eks-|^bottlerocket-aws-k8s-|^ubuntu-eks|EKS_Optimized/;

/** What an instance is launched with. */
interface Launched {
  data: LaunchData;
  image?: Image;
}

export function isKubernetesNode(group: Group, { data, image }: Launched): boolean {
  const instanceTags = (data.TagSpecifications ?? []).flatMap(({ Tags = [] }) => Tags.map(({ Key = '' }) => Key));
  return (
    [...Object.keys(group.tags), ...instanceTags].some((key) => NODE_TAG.test(key)) ||
    JOINS_CLUSTER.test(withoutComments(textOf(userDataOf(data)))) ||
    NODE_IMAGE_NAME.test(image?.name ?? '')
  );
}

/** A termination hook that is not ours counts as a drain: that is how aws-node-termination-handler works. */
export async function checkKubernetes(
  aws: Aws,
  steps: Fleet['steps'],
  group: Group,
  launched: Launched[],
): Promise<Finding[]> {
  if (steps.some((step) => step.drains) || !launched.some((each) => isKubernetesNode(group, each))) return [];
  const hooks = await readTerminationHookNames(aws, group.name);
  if (hooks.some((name) => name !== HOOK_NAMES.terminate)) return [];
  const message =
    `The instances of group ${group.name} are Kubernetes nodes, and nothing drains them, so their pods would die with them. ` +
    'Add a step with "when: terminate" and "drains: true" that drains the node, or give the group a termination ' +
    'lifecycle hook that does, such as that of aws-node-termination-handler.';
  return [problem('group-not-ready', message)];
}
