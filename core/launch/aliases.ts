// Makes sure that, once a refresh has ended, a launch template's $Latest and $Default point at versions that are safe
// to launch.
import type { Aws } from '../aws/connection.ts';
import { createVersion, readVersion, setDefaultVersion, type TemplateVersion } from '../aws/launch-templates.ts';
import { isRejected } from '../aws/rejection.ts';
import { messageOf } from '../model/errors.ts';
import { type LaunchSetting, sourcesOf, templatesOf } from '../model/group.ts';
import type { GroupJournal, LaunchJournal } from '../model/launch-journal.ts';
import type { LaunchChange } from '../model/plan.ts';
import type { Warning } from '../model/record.ts';
import { changesTo, clientToken, fingerprintOf } from './data.ts';
import { follows, versionOf } from './setting.ts';
import { versionWithoutOurChange } from './take-out.ts';

/** Versions with the same `fingerprint` have the same content. */
export type Version = TemplateVersion & { fingerprint: string };
type VersionReader = (templateId: string, version: string) => Promise<Version | undefined>;

/** Where one group stands at the end of a refresh. */
export interface GroupEnding {
  /** What was stored about the group before the refresh. Its `original` is the launch setting that it had then. */
  group: GroupJournal;
  /** True if the group ends on the version that the refresh rolled out, and false if it is on its earlier one. */
  wentForward: boolean;
  /** False for a group that stays on the new version only because it cannot go back. */
  succeeded: boolean;
  /** The setting that the group stays on, and the one that it did not take or has left. */
  kept: LaunchSetting;
  left?: LaunchSetting;
  /** The group's current setting. Unset if someone else has changed it, in which case it is left alone. */
  current?: LaunchSetting;
}

/** What the cleanup of one refresh's launch templates works from. */
export interface TemplateCleanup {
  aws: Aws;
  /**
   * The planned versions, and each template's $Latest and $Default numbers from before the refresh. Its `isRollback` is
   * true if the refresh itself is a `rollback` command, whose forward direction leads to the older version.
   */
  journal: LaunchJournal;
  /** Each group's new (`forward`) and rollback (`back`) setting. Unset if the refresh stopped while creating them. */
  change?: LaunchChange;
  endings: GroupEnding[];
  /** The refresh's ID. Client tokens are derived from it, so a retry creates no second copy. */
  runId: string;
  read: VersionReader;
}

export function versionReader(aws: Aws): VersionReader {
  return async (templateId, wanted) => {
    const version = await readVersion(aws, templateId, wanted);
    return version && { ...version, fingerprint: fingerprintOf(version.data) };
  };
}

/**
 * If $Latest is a version that must not launch, creates a copy of the version that the groups keep, which becomes
 * $Latest. Returns the resulting $Latest.
 */
export async function settleLatest(
  cleanup: TemplateCleanup,
  id: string,
): Promise<{ latest?: Version; warning?: Warning }> {
  const { aws, runId, read } = cleanup;
  const latest = await read(id, '$Latest');
  if (!latest) return {};
  const isTheirs = isSomeoneElses(cleanup, latest);
  const kept = isTheirs ? latest : await versionToAppend(cleanup, latest);
  if (!kept) return { latest };
  try {
    if (isTheirs) return { latest: (await withoutAbandonedChange(cleanup, latest)) ?? latest };
    const token = clientToken(runId, id, kept.number, 'copy');
    const { description, data, number: source } = kept;
    const number = await createVersion(aws, { templateId: id, source, description, data: changesTo(data), token });
    // Until EC2 lists the copy, $Latest may still resolve to the failed version, so no group may be put back on it.
    // Throwing makes Step Functions retry the cleanup.
    if (!(await read(id, `${number}`)))
      throw new Error(`EC2 does not list launch template version ${id}:${number} yet.`);
    return { latest: { ...kept, number } };
  } catch (error) {
    if (!isRejected(error)) throw error;
    const message =
      `Could not append a copy of version ${kept.number} to launch template ${id}: ${messageOf(error)} ` +
      'Check what its $Latest launches before anything follows that.';
    return { latest, warning: { code: 'latest-unsafe', message } };
  }
}

/**
 * Another tool's version stays $Latest, unless it inherited a change that every group rolled back. Then this creates a
 * copy without that change.
 */
async function withoutAbandonedChange(cleanup: TemplateCleanup, theirs: Version): Promise<Version | undefined> {
  const { aws, runId, journal, change, endings } = cleanup;
  if (journal.isRollback || endings.some(({ wentForward }) => wentForward)) return undefined;
  const directions = Object.values(change?.groups ?? {}).find(({ forward }) =>
    templatesOf(forward.setting).some((spec) => spec.LaunchTemplateId === theirs.templateId),
  );
  const copy = directions && (await versionWithoutOurChange(aws, runId, theirs, directions));
  return copy && { ...copy, fingerprint: fingerprintOf(copy.data) };
}

/** The AMIs of the versions that the refresh planned to create in this template. */
function plannedImages({ journal }: TemplateCleanup, id: string): string[] {
  return journal.groups
    .flatMap(({ forward, back }) => [...forward.versions, ...back.versions])
    .flatMap(({ templateId, change }) => (templateId === id && change ? change.imageId : []));
}

/** True for a version that another tool created during the refresh. */
function isSomeoneElses(cleanup: TemplateCleanup, { templateId, number, data }: Version): boolean {
  const { journal, change } = cleanup;
  if (number <= (journal.templates[templateId]?.latest ?? 0)) return false;
  if (!change) return !plannedImages(cleanup, templateId).includes(data.ImageId ?? '');
  return !Object.values(change.groups)
    .flatMap(({ forward, back }) => [...sourcesOf(forward.setting), ...sourcesOf(back.setting)])
    .includes(`${templateId}:${number}`);
}

/** The version to copy so that $Latest is safe to launch, or undefined if $Latest may stay as it is. */
async function versionToAppend(cleanup: TemplateCleanup, latest: Version): Promise<Version | undefined> {
  const { journal, change, endings, read } = cleanup;
  const id = latest.templateId;
  const versionsIn = async (setting?: LaunchSetting): Promise<Version[]> => {
    const specs = templatesOf(setting ?? {}).filter((spec) => spec.LaunchTemplateId === id);
    return (await Promise.all(specs.map((spec) => read(id, versionOf(spec))))).filter(
      (version) => version !== undefined,
    );
  };
  const isLatest = (version: Version): boolean => version.fingerprint === latest.fingerprint;
  // A group has left a rejected version if its refresh rolled back, or if its `rollback` command went through.
  const leftRejectedVersion = (ending: GroupEnding): boolean => ending.wentForward === journal.isRollback;
  const followsLatest = (ending: GroupEnding): boolean => follows(ending.group.original, id, '$Latest');

  // Groups that share a template can end on different versions. A group on $Latest decides, since it launches whatever
  // is appended. Next comes a group that left a rejected version.
  const rank = (ending: GroupEnding): number => 2 * Number(followsLatest(ending)) + Number(leftRejectedVersion(ending));
  const users = endings.filter(({ kept }) => templatesOf(kept).some((spec) => spec.LaunchTemplateId === id));
  const [deciding] = users.sort((a, b) => rank(b) - rank(a));
  if (!deciding) return undefined;
  const kept = await versionsIn(deciding.kept);

  // The refresh stopped while creating versions, and EC2 may not list the last one yet. So append a copy whatever
  // $Latest seems to be.
  if (!change) return plannedImages(cleanup, id).length > 0 ? kept[0] : undefined;
  if (kept.some(isLatest)) return undefined;
  if (followsLatest(deciding)) return kept[0];
  const abandoned = await Promise.all(users.filter(leftRejectedVersion).map(({ left }) => versionsIn(left)));
  return abandoned.flat().some(isLatest) ? kept[0] : undefined;
}

/** Moves $Default to the new version, but only if every group on $Default succeeded. Returns the resulting $Default. */
export async function settleDefault(
  { aws, journal, endings, read }: TemplateCleanup,
  id: string,
): Promise<Version | undefined> {
  const followers = endings.filter(({ group }) => follows(group.original, id, '$Default'));
  const [first] = followers;
  if (!first) return undefined;
  const current = await read(id, '$Default');
  const untouched = current?.number === journal.templates[id]?.default;
  if (!untouched || !followers.every((ending) => ending.succeeded && ending.current)) return current;

  const position = templatesOf(first.group.original).findIndex(
    (spec) => spec.LaunchTemplateId === id && versionOf(spec) === '$Default',
  );
  const spec = templatesOf(first.kept)[position];
  const kept = spec?.LaunchTemplateId === id ? await read(id, versionOf(spec)) : undefined;
  if (!kept || kept.number === current?.number) return current;
  await setDefaultVersion(aws, id, kept.number);
  return kept;
}
