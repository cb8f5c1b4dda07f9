// The command that a host runs to report on its boot. It only prints facts, under headings, and always exits 0:
// cloud-init's own exit status is 0 after a failed mount, and when no user data ran at all.
import type { Platform } from '../model/plan.ts';
import { NETWORK_SOURCE, NETWORK_TYPE } from '../user-data/mount-points.ts';

export type Section = 'status' | 'result' | 'warnings' | 'signal' | 'fstab' | 'mounts' | 'agent' | 'ec2launch' | 'log';

export const headingOf = (section: Section): string => `== ${section}`;

/** An awk pattern for a line of /etc/fstab or /proc/mounts that is about a network file system. */
const IS_NETWORK = `$1 !~ /^#/ && ($3 ~ ${NETWORK_TYPE} || $1 ~ ${NETWORK_SOURCE})`;
/**
 * cloud-init only logs a failed boothook or disk set-up, and leaves it out of its status and result. These are the
 * messages of handlers/boot_hook.py and config/cc_disk_setup.py in https://github.com/canonical/cloud-init
 */
export const LOGGED_FAILURES: Record<string, string> = {
  boothook: 'Boothooks script|Boothooks unknown error',
  'disk-setup': 'Failed partitioning operation|Failed during filesystem operation',
};
const OUTPUT_LOG = '/var/log/cloud-init-output.log';
const heading = (section: Section): string => `echo '${headingOf(section)}'`;

// SSM runs this with sh, and keeps the output for 30 days. So it leaves out what may hold a secret, such as the values
// of mount options, and prints the end of the log only after a failure.
const LINUX = [
  'exec 2>/dev/null',
  heading('status'),
  `status=$(cloud-init status --wait 2>&1 | tail -n 3 | sed 's/^[.]*//'); echo "$status"`,
  heading('result'),
  `tr -d '\\n' < /run/cloud-init/result.json; echo`,
  heading('signal'),
  // An AMI can hold the log of the instance that it was made from, so a signal counts only under this instance's ID.
  'id=$(cat /var/lib/cloud/data/instance-id)',
  `grep -aE "BUILD FAILED|Build complete|unique ID $id and status" /var/log/cfn-init.log | tail -n 8`,
  heading('warnings'),
  // For the same reason, cloud-init's log counts only from its first mention of this instance.
  `sed -n "/$id/,\\$p" /var/log/cloud-init.log | grep -aoE 'WARNING.: (${Object.values(LOGGED_FAILURES).join('|')})' | sort -u`,
  heading('fstab'),
  // Prints each network mount of fstab as its options and its path. Only `noauto` and `x-systemd.automount` are kept of
  // the options. The kernel lists a mount under its real path, so links are followed.
  `awk '${IS_NETWORK} { kept = "-"; n = split($4, all, ","); for (i = 1; i <= n; i++) if (all[i] ~ /^(noauto|x-systemd[.]automount)$/) kept = kept "," all[i]; print kept, $2 }' /etc/fstab | while read -r options path; do printf '%s %s\\n' "$options" "$(timeout -s KILL 5 readlink -m "$path" || printf %s "$path")"; done`,
  // An automount is mounted when something first looks into it.
  `for path in $(awk '$3 == "autofs" && $2 !~ /^\\/(proc|sys|boot|efi)(\\/|$)/ { print $2 }' /proc/mounts); do timeout -s KILL 30 stat "$path/." > /dev/null & done; wait`,
  heading('mounts'),
  `awk '$3 == "autofs" || (${IS_NETWORK}) { print $3, $2 }' /proc/mounts`,
  heading('agent'),
  'systemctl show ecs --property=LoadState --property=SubState',
  heading('log'),
  `grep -aiE 'mount|efs|nfs' ${OUTPUT_LOG} | grep -av '^+' | grep -aiE 'fail|error|unknown|denied|refused|timed out|not |no such' | tail -n 5 | cut -c 1-300`,
  `case $status in *'status: done'*) ;; *) tail -n 40 ${OUTPUT_LOG} | cut -c 1-300 ;; esac`,
  'if systemctl is-failed --quiet ecs; then tail -n 10 /var/log/ecs/ecs-agent.log; journalctl --boot --unit ecs --lines 10 --output cat --no-pager; fi | cut -c 1-300',
  'exit 0',
];

// Only EC2Launch v2 keeps a status.
const WINDOWS = [
  '$agent = "$env:ProgramFiles\\Amazon\\EC2Launch\\EC2Launch.exe"',
  `Write-Output '${headingOf('ec2launch')}'`,
  'if (Test-Path $agent) { & $agent status -b | Out-Null; $status = $LASTEXITCODE; Write-Output $status }',
  `Write-Output '${headingOf('log')}'`,
  'if ($status) { Get-Content "$env:ProgramData\\Amazon\\EC2Launch\\log\\agent.log" -Tail 40 }',
  'exit 0',
];

/**
 * The key under which a rollout stores this SSM command's result for a host. Earlier releases sent another command
 * under the key `boot`, whose output cannot be read as a report.
 */
export const REPORT_JOB = 'report';

/** What runs the user data on each platform, and the command that asks about it. Bottlerocket has nothing to ask. */
export const BOOT_AGENTS: Partial<Record<Platform, { name: string; script: string }>> = {
  linux: { name: 'cloud-init', script: LINUX.join('\n') },
  windows: { name: 'EC2Launch', script: WINDOWS.join('\n') },
};
