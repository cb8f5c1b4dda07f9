// Finds out whether EC2Launch, the launch agent on Windows, will report a failure of the user data.
// https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/ec2launch-v2-settings.html
import { userDataOf } from '../../launch/data.ts';
import { textOf } from '../../user-data/content.ts';
import type { HostKind } from './host-kinds.ts';

/** The launch template data and the AMI that a new host gets. */
export type LaunchDataAndImage = Pick<HostKind, 'data' | 'image'>;

/** AWS's own AMIs of these releases have an older agent, unless their name says otherwise. */
const BEFORE_V2 = /^(?!.*EC2LaunchV2).*Windows[ _-]?Server[ _-]?201\d/i;

function causeOf({ data, image }: LaunchDataAndImage): { why: string; fix: string } | undefined {
  if (BEFORE_V2.test(image?.name ?? '')) {
    return {
      why: 'The AMI seems to have an agent before EC2Launch v2, which keeps no result',
      fix: 'Install EC2Launch v2',
    };
  }
  const text = textOf(userDataOf(data)).replace(/^[ \t]*#.*/gm, '');
  // User data with a `version` key is in EC2Launch's YAML format. `\W?` allows for a byte order mark or a brace.
  if (/^\W?["']?version["']? *:/m.test(text)) {
    const isDetached = /\bdetach["']? *: *["']?true/i.test(text);
    return isDetached
      ? { why: 'EC2Launch ignores how a detached script ends', fix: 'Remove "detach: true"' }
      : undefined;
  }
  if (!/<(?:powershell|script)>/i.test(text) || /<detach>\s*false/i.test(text)) return undefined;
  return {
    why: 'EC2Launch runs a script in <powershell> or <script> tags detached, and ignores how it ends',
    fix: "Write it as an executeScript task in EC2Launch's YAML",
  };
}

/** Why the agent's status says nothing of the user data, and what to do about it. Undefined if it does. */
export function whyResultIsHidden(launch: LaunchDataAndImage): string | undefined {
  const hidden = causeOf(launch);
  return hidden && `${hidden.why}. ${hidden.fix}, or add a launch step that checks what the user data sets up.`;
}
