// Undoes a refresh's temporary changes to its groups' launch settings, and to their templates' $Latest and $Default
// (the aliases). The journal holds each group's setting from before the refresh: `original` as it was, and `pinned`
// with version numbers.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { isInvalid } from '../aws/errors.ts';
import { readGroups, updateGroup } from '../aws/groups.ts';
import { messageOf } from '../model/errors.ts';
import { type LaunchSetting, launchesAlike, templatesOf } from '../model/group.ts';
import type { GroupJournal, LaunchJournal } from '../model/launch-journal.ts';
import type { LaunchChange } from '../model/plan.ts';
import type { Warning } from '../model/record.ts';
import {
  type GroupEnding,
  settleDefault,
  settleLatest,
  type TemplateCleanup,
  type Version,
  versionReader,
} from './aliases.ts';
import { isAlias, versionOf, withVersions } from './setting.ts';

/** Where a group ended: on the version that the refresh rolled out, or back on its earlier one. */
type Side = 'forward' | 'back';

/**
 * Puts groups back on $Latest or $Default at the end of a refresh, which pinned them to version numbers. `change` has
 * each group's new (`forward`) and rollback (`back`) setting, and is undefined if the refresh stopped while creating
 * their versions. A group that someone else has pointed elsewhere is left alone. A group that is missing from `ended`,
 * as when it could not roll back, keeps launching the same content: it gets its alias back only if the alias points at
 * that content.
 */
export async function settleLaunchSettings(
  aws: Aws,
  journal: LaunchJournal,
  change: LaunchChange | undefined,
  ended: Record<string, Side>,
  runId: string,
): Promise<Warning[]> {
  const groups = await readGroups(
    aws,
    journal.groups.map((group) => group.name),
  );
  const endings = journal.groups.map((group) =>
    endingOf(group, change, ended[group.name], groups.find(({ name }) => name === group.name)?.setting),
  );
  const cleanup: TemplateCleanup = { aws, journal, change, endings, runId, read: versionReader(aws) };

  // First point each template's aliases at versions that are safe to launch, and only then put groups back on them.
  const aliases = new Map<string, Version | undefined>();
  const warnings = await forEachCall(Object.keys(journal.templates), async (id) => {
    const { latest, warning } = await settleLatest(cleanup, id);
    aliases.set(`${id}:$Latest`, latest).set(`${id}:$Default`, await settleDefault(cleanup, id));
    return warning ? [warning] : [];
  });
  const pins = await forEachCall(endings, (ending) => unpin(cleanup, ending, aliases));
  return [...warnings, ...pins].flat();
}

/**
 * Works out which setting the group keeps and which it has left. The result has no `current` if someone else has
 * changed the group's setting, which must then be left alone.
 */
function endingOf(
  group: GroupJournal,
  change: LaunchChange | undefined,
  side?: Side,
  current?: LaunchSetting,
): GroupEnding {
  const { forward, back } = change?.groups[group.name] ?? {};
  // A stranded group reached neither end, as when its rollback failed, and still launches the new version.
  const isStranded = !side && current && forward && launchesAlike(current, forward.setting);
  const wentForward = forward !== undefined && (side === 'forward' || isStranded === true);
  const kept = (wentForward ? forward : back)?.setting ?? group.pinned;
  const left = (wentForward ? back : forward)?.setting;
  const ours = wentForward ? [kept] : [kept, group.pinned, left ?? kept];
  const isOurs = (side || isStranded) && current && ours.some((setting) => launchesAlike(setting, current));
  return { group, wentForward, succeeded: side === 'forward', kept, left, current: isOurs ? current : undefined };
}

/**
 * Restores the alias or number that the group used before, for each template where that launches the same content as
 * the version that the group keeps.
 */
async function unpin(
  cleanup: TemplateCleanup,
  ending: GroupEnding,
  aliases: Map<string, Version | undefined>,
): Promise<Warning[]> {
  const { group, kept, current } = ending;
  if (!current) return [];
  const originals = templatesOf(group.original);
  const warnings: Warning[] = [];
  const versions = await forEachCall([...templatesOf(kept).entries()], async ([n, spec]) => {
    const original = originals[n];
    const id = spec.LaunchTemplateId ?? '';
    if (original?.LaunchTemplateId !== id) return spec.Version;
    const before = versionOf(original);
    const wasAlias = isAlias(original);
    if (!wasAlias && ending.wentForward) return spec.Version;
    const named = wasAlias ? aliases.get(`${id}:${before}`) : await cleanup.read(id, before);
    if (named && named.fingerprint === (await cleanup.read(id, versionOf(spec)))?.fingerprint) return original.Version;
    if (wasAlias)
      warnings.push(stillPinned(group.name, `${before} of ${id} is not what the group runs (version ${spec.Version})`));
    return spec.Version;
  });

  // Someone may have changed the instance mix meanwhile. Build on the current setting where possible, to keep that.
  const sameShape = launchesAlike(current, kept) && templatesOf(current).length === versions.length;
  const setting = withVersions(sameShape ? current : kept, versions);
  if (launchesAlike(setting, current)) return warnings;
  try {
    await updateGroup(cleanup.aws, group.name, setting);
    return warnings;
  } catch (error) {
    // Auto Scaling rejects, for example, a version whose AMI has been deregistered.
    if (!isInvalid(error)) throw error;
    return [stillPinned(group.name, `Auto Scaling rejected its former setting (${messageOf(error)})`)];
  }
}

function stillPinned(group: string, why: string): Warning {
  return {
    code: 'still-pinned',
    message: `Group ${group} stays pinned to a version number: ${why}. Put the alias back once it launches what you want.`,
  };
}
