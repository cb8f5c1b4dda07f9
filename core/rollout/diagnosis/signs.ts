// Known error lines in consoles, logs and scaling activities. When a host or a launch fails, its output is searched for
// these, so that the message can say what went wrong (`meaning`) and what to do (`next`). The first match wins.
import { NO_CAPACITY_WORDS, REJECTED_BY_HOOK_WORDS } from '../../aws/errors.ts';

export interface Sign {
  pattern: RegExp;
  meaning: string;
  next: string;
}

export const STORAGE_SIGNS: Sign[] = [
  {
    pattern: /mount\.(nfs4?|efs)\b|Failed to resolve .*\.efs\.|failed to mount .*efs|Failed to initialize TLS tunnel/i,
    meaning: 'Mounting EFS failed.',
    next: "Check the mount target in the instance's zone, that its security group admits TCP 2049, the file system's policy, and that the AMI has amazon-efs-utils.",
  },
  {
    pattern: /unknown filesystem type .efs/i,
    meaning: 'Mounting EFS failed: the AMI has no mount helper.',
    next: 'Install amazon-efs-utils in the AMI, or in the user data before the mount.',
  },
  {
    pattern: /No space left on device/i,
    meaning: 'A disk is full.',
    next: "Make the launch template's root volume big enough for the new AMI.",
  },
];

export const BOOT_SIGNS: Sign[] = [
  ...STORAGE_SIGNS,
  {
    pattern: /ClusterNotFound|Cluster not found|cluster .*(was inactive|is INACTIVE)/i,
    meaning: 'The agent was told to join a cluster that does not exist.',
    next: 'Check ECS_CLUSTER in the user data. Without it the agent joins the cluster named default.',
  },
  {
    pattern:
      /AccessDenied|not authorized to perform|NoCredentialProviders|no EC2 (IMDS|instance) role|Unable to locate credentials/i,
    meaning: 'The instance lacks a permission.',
    next: "Grant the quoted action to the instance profile's role. An ECS host needs AmazonEC2ContainerServiceforEC2Role.",
  },
  {
    pattern:
      /\b(ecs|ssm)[\w.-]*\.amazonaws\.com.*(timeout|timed out|no such host|unreachable|deadline exceeded)|RequestError: send request failed|dial tcp .*(i\/o timeout|unreachable|no route)/i,
    meaning: 'The instance has no route to ECS.',
    next: "Check the subnet's NAT gateway or VPC endpoints (ecs, ecs-agent, ecs-telemetry), DNS, and the security group's outbound rules.",
  },
  {
    pattern: /Kernel panic|emergency mode|Unable to mount root/i,
    meaning: 'The operating system did not start.',
    next: "Check the AMI's kernel and /etc/fstab. A network mount there needs _netdev.",
  },
  {
    pattern: /exec format error/i,
    meaning: 'A program is built for another architecture.',
    next: "Match the image or script to the instance type's architecture.",
  },
  {
    pattern: /CannotPullContainerError/,
    meaning: "A task's image could not be pulled.",
    next: "Check the instance's route to the registry, its permissions and its free disk space.",
  },
  {
    pattern: /OutOfMemory/,
    meaning: 'A container ran out of memory.',
    next: "Compare the task's memory limit with its use. An AMI with cgroup v2 can change what a runtime sees.",
  },
];

const NO_CAPACITY: Sign = {
  pattern: NO_CAPACITY_WORDS,
  meaning: 'EC2 has no capacity for this instance type.',
  next: 'Add instance types or zones to the group, or start the refresh again later.',
};

const REJECTED_BY_HOOK: Sign = {
  pattern: REJECTED_BY_HOOK_WORDS,
  meaning: "The group's own launch hook rejected them.",
  next: 'Check what answers that hook, and that it works with the new AMI.',
};

export const LAUNCH_SIGNS: Sign[] = [
  NO_CAPACITY,
  REJECTED_BY_HOOK,
  {
    pattern: /Client\.InternalError|Client error on launch|\bKMS|InvalidKMS/i,
    meaning: "This is how EC2 reports a volume's KMS key that Auto Scaling may not use.",
    next: "Allow the AWSServiceRoleForAutoScaling role in the key's policy, with kms:CreateGrant, or give it a grant if the key is in another account.",
  },
  {
    pattern: /lower than the minimum required Spot|SpotMaxPriceTooLow|price-too-low/i,
    meaning: "The group's maximum Spot price is below the market's.",
    next: 'Raise or remove the maximum price in the launch template or the mixed instances policy, or add instance types.',
  },
  {
    pattern: /accept terms and subscribe|OptInRequired|marketplace/i,
    meaning: 'The account has no subscription to this Marketplace AMI.',
    next: "Accept the product's terms in AWS Marketplace, in this account, and start the refresh again.",
  },
  {
    pattern: /vCPU (capacity|limit)|VcpuLimitExceeded/i,
    meaning: "The account is at its vCPU quota for this instance type's family.",
    next: 'Raise it in Service Quotas, under EC2, or lower maxHealthyPercentage so that the surge is smaller.',
  },
  {
    pattern: /LimitExceeded|are already running|instance limit|Max spot instance count|quota/i,
    meaning: 'The account is at a quota.',
    next: 'Raise the quota, or lower maxHealthyPercentage so that the surge is smaller.',
  },
  {
    pattern: /not enough free addresses|InsufficientFreeAddresses/i,
    meaning: 'A subnet has no free address.',
    next: 'Add a subnet to the group, or lower maxHealthyPercentage so that the surge is smaller.',
  },
  {
    pattern: /image id .*(does not exist|not available)|InvalidAMIID|not authorized for images/i,
    meaning: 'The AMI is gone, or no longer shared with this account.',
    next: 'Start a refresh to an AMI that is available.',
  },
];
