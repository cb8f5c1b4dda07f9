import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import type { Files, Fleet } from '../config/types.ts';
import { refuseIfAny } from '../errors.ts';
import { whyNotLaunchable } from '../images/rule.ts';
import type { Discovery, Plan } from '../plan/types.ts';
import { renderAsPlanned } from '../plan/user-data.ts';
import { problemsOf } from '../preflight/findings.ts';
import { checkSharing } from '../preflight/templates.ts';
import { backRoute, forwardRoute, type Recipes } from './routes.ts';
import { withVersions } from './setting.ts';
import { imageOf } from './survey.ts';
import { readTarget, templateIdsOf } from './target.ts';
import type { GroupJournal, LaunchJournal } from './types.ts';

/** Decides every write of `createVersions` and notes what undoing them takes. It only reads. */
export async function readLaunchJournal(
  aws: Aws,
  fleet: Fleet,
  files: Files,
  discovery: Discovery,
  { userDataDigest }: Pick<Plan, 'userDataDigest'>,
): Promise<LaunchJournal> {
  const target = await readTarget(aws, discovery, renderAsPlanned(aws, fleet, files, discovery, userDataDigest));
  // An approval may have taken days since the preflight.
  refuseIfAny(problemsOf(checkSharing(target)));

  const isRollback = discovery.restorePoint !== undefined;
  // An alias that cannot be read may still launch.
  const canLaunch = (id?: string): boolean => !id || !whyNotLaunchable(target.images.get(id));
  const recipes: Recipes = new Map();
  const groups = forEachCall(target.aims, async (aim): Promise<GroupJournal> => {
    const { group, sources } = aim.survey;
    return {
      name: group.name,
      original: group.setting,
      pinned: withVersions(
        group.setting,
        sources.map((source) => source.version?.number),
      ),
      canPin: [imageOf(aim.survey), ...sources.map((source) => source.imageId)].every(canLaunch),
      forward: await forwardRoute(aws, aim, recipes, isRollback),
      back: backRoute(aim),
    };
  });
  const numberOf = async (name: string): Promise<number> => (await target.readSource(name))?.version?.number ?? 0;
  const templates = forEachCall([...new Set(target.aims.flatMap(templateIdsOf))], async (id) => {
    const [latest, byDefault] = await Promise.all([numberOf(`${id}:$Latest`), numberOf(`${id}:$Default`)]);
    return [id, { latest, default: byDefault }] as const;
  });
  const [journals, entries] = await Promise.all([groups, templates]);
  return { groups: journals, templates: Object.fromEntries(entries), isRollback, userDataDigest };
}
