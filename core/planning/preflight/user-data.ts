// Checks the user data that new instances will get: its size, the lint rules, and whether it would overwrite a change
// that another tool has made.
import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import { userDataOf } from '../../launch/data.ts';
import { type GroupDiff, replacementsOf } from '../../launch/group-diff.ts';
import { createSourceReader } from '../../launch/inventory.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type LaunchSetting, sourcesOf } from '../../model/group.ts';
import type { LintRule } from '../../model/lint-rules.ts';
import { digestOf, sizeProblem } from '../../user-data/content.ts';
import { lintUserData } from '../../user-data/lint/index.ts';
import { type Finding, problem, warning } from './findings.ts';

export interface UserDataChange {
  group: string;
  /** The user data that the present instances were launched with. */
  current: Uint8Array;
  /**
   * What new instances get: rendered from the fleet's files, kept from the launch template, or for a rollback what they
   * had before.
   */
  next: Uint8Array;
}

/** Returns one change for each of the group's launch templates. */
export function userDataChangesOf(diff: GroupDiff): UserDataChange[] {
  return diff.sourceDiffs.map((sourceDiff) => {
    const [{ from, to }] = replacementsOf(diff, sourceDiff);
    return { group: diff.inventory.group.name, current: userDataOf(from), next: userDataOf(to) };
  });
}

export function changesContent({ current, next }: UserDataChange): boolean {
  return digestOf(current) !== digestOf(next);
}

/**
 * User data with these mistakes works when CloudFormation launches a host, and fails only in a refresh. So they refuse
 * the refresh even if the present hosts have the same user data.
 */
const FAILS_ONLY_IN_A_REFRESH: LintRule[] = ['cut-short', 'load-balancer-deadlock'];
/** User data with these boots, so the user may decide to accept the risk. */
const MAY_BE_MEANT: LintRule[] = ['secret', 'mount-not-persistent'];

const howToIgnore = (rule: LintRule): string => ` If you mean it, add ${rule} to userData.ignoreLint.`;

/**
 * Whether a lint error refuses the refresh. The user data is `rendered` from the fleet's own files, `new` in a version
 * that another tool made, or the `current` one that the hosts already have.
 */
function refuses(rule: LintRule, origin: 'rendered' | 'new' | 'current'): boolean {
  // A secret in another tool's version can be read already, whether or not that version is rolled out.
  if (rule === 'secret') return origin === 'rendered';
  return origin !== 'current' || FAILS_ONLY_IN_A_REFRESH.includes(rule);
}

/** Lints the new user data. An error refuses the refresh, unless the hosts already boot with the same user data. */
export function checkUserData(fleet: Fleet, changes: UserDataChange[]): Finding[] {
  const isRendered = fleet.userData.parts.length > 0;
  const distinct = new Map(changes.map((change) => [digestOf(change.current) + digestOf(change.next), change]));
  return [...distinct.values()].flatMap((change) => {
    const { current, next } = change;
    const origin = !changesContent(change) ? 'current' : isRendered ? 'rendered' : 'new';
    const tooLarge = sizeProblem(next);
    const options = { cluster: fleet.cluster, current, ignore: fleet.userData.ignoreLint };
    const findings = lintUserData(next, options).map(({ rule, severity, line, message }) => {
      const text = `Line ${line} of the ${origin} user data (${rule}): ${message}`;
      return severity === 'error' && refuses(rule, origin)
        ? problem('user-data-lint', `${text}${MAY_BE_MEANT.includes(rule) ? howToIgnore(rule) : ''}`)
        : warning('user-data-lint', text);
    });
    return tooLarge ? [{ problem: tooLarge }, ...findings] : findings;
  });
}

/** What `checkOverwriting` needs to know about the refresh. */
export interface Overwriting {
  /** An automatic refresh is refused and not just warned, because no person is there to read a warning. */
  isAutomatic?: boolean;
  /** What the groups launched before earlier refreshes. It is read only if some user data is in question. */
  readFormerSettings?(): Promise<LaunchSetting[]>;
}

/**
 * Finds user data in the group's launch template that no instance runs yet, and that this refresh would replace. That
 * is another tool's pending change, unless it is old user data that an earlier refresh already replaced.
 */
export async function checkOverwriting(
  aws: Aws,
  fleet: Fleet,
  { inventory, sourceDiffs }: GroupDiff,
  { isAutomatic, readFormerSettings }: Overwriting,
): Promise<Finding[]> {
  const digestIn = ({ data }: { data: LaunchData }): string => digestOf(userDataOf(data));
  // A source is a template version or launch configuration, and a cohort is the instances that came from one source
  // with one AMI. Each of `sourceDiffs` has the `source` that the refresh builds on, and the `data` that it will
  // launch.
  const running = inventory.cohorts.flatMap(({ source }) => (source ? digestIn(source) : []));
  const dropped = sourceDiffs.filter((diff) => ![...running, digestIn(diff)].includes(digestIn(diff.source)));
  if (running.length === 0 || dropped.length === 0) return [];

  const read = createSourceReader(aws);
  const names = ((await readFormerSettings?.()) ?? []).flatMap(sourcesOf);
  const sources = await forEachCall(names, (name) => read(name, inventory.group.subnetIds));
  const former = sources.flatMap((source) => (source ? digestIn(source) : []));
  return dropped.flatMap(({ source }) => {
    if (former.includes(digestIn(source))) return [];
    const message =
      `${source.name} has user data that no instance of group ${inventory.group.name} runs yet, and this refresh replaces it with ` +
      `${fleet.userData.parts.map(({ path }) => path).join(', ')}. Make the same change there, or take userData out of the fleet file to keep the template's.`;
    return isAutomatic
      ? problem('group-not-ready', `${message} To replace it all the same, run: fleet-refresh start ${fleet.name}`)
      : warning('overwrites-user-data', message);
  });
}
