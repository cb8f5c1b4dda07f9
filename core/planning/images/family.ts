// Works out an AMI's operating system, which is called its family here.
import type { Image } from '../../aws/images.ts';

/** How the publishers of each operating system name their AMIs. A copied AMI keeps that name in its description. */
const FAMILIES = {
  Bottlerocket: /\bbottlerocket-aws-/i,
  'Amazon Linux 2023': /\bal2023\b|\bamazon[- ]linux[- ]2023\b/i,
  'Amazon Linux 2': /\bamzn2\b|\bal2\b|\bamazon[- ]linux[- ]2\b|\bamazon-eks-(?:arm64-|gpu-)?node-1\./i,
  Ubuntu: /\bubuntu\b/i,
  Debian: /\bdebian\b/i,
  SUSE: /\b(?:open)?suse\b|\bsles\b/i,
  'Red Hat': /\b(?:rhel|rocky|almalinux|centos)\b/i,
};

export type Family = keyof typeof FAMILIES | 'Windows';

/**
 * EC2 reports only whether an AMI is Windows. Other families are guessed from its name, and are otherwise undefined.
 */
export function familyOf(image: Image | undefined): Family | undefined {
  if (image?.windows) return 'Windows';
  const familyIn = (text = ''): Family | undefined =>
    Object.entries(FAMILIES).find(([, sign]) => sign.test(text.replaceAll('_', '-')))?.[0] as Family | undefined;
  return familyIn(image?.name) ?? familyIn(image?.description);
}
