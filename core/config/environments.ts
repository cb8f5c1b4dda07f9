// Makes one view of the fleet file for each of its environments, with that environment's overrides applied.
import type { EarlierEnvironment, Environment } from '../model/environment.ts';
import { withDefaults } from './defaults.ts';
import { parseDuration } from './duration.ts';
import { type Mistake, type Path, valueAt } from './mistake.ts';
import { checkCycles } from './relation-checks.ts';
import type { FleetFile } from './schema.ts';
import { checkShape } from './shape.ts';
import { suggest } from './wording.ts';

const MOST_ENVIRONMENTS = 100;
/**
 * An environment's "followers" are those that list it under `after`. Each is named in the trust policy of the IAM role
 * through which they read its proven AMIs, and a trust policy holds 2,048 characters by default.
 */
export const MOST_FOLLOWERS = 12;
const CHANNELS = ['notify', 'slack', 'webhook'] as const;

export interface EnvironmentView extends Environment {
  /**
   * The environments that must prove an AMI first, and then stay healthy on it for `soak` seconds. The fleets under
   * `except` do not wait for that environment.
   */
  after: (EarlierEnvironment & { except: string[] })[];
  followers: Environment[];
  /** With the environment's overrides merged in. */
  file: FleetFile;
}

type Entry = NonNullable<FleetFile['environments']>[string];

/** The environment's `after` as a list, with each plain name written out as a mapping. */
function linksOf(
  entry: Entry | undefined,
): { environment: string; soak?: string | undefined; except?: string[] | undefined }[] {
  return [entry?.after ?? []].flat().map((link) => (typeof link === 'string' ? { environment: link } : link));
}

/** The fleet file with one environment's overrides merged in. A fleet that is overridden with null is removed. */
function overridden({ environments: _, ...file }: FleetFile, { overrides = {} }: Entry): FleetFile {
  const own = new Map(Object.entries(overrides.fleets ?? {}));
  const fleets = [...new Set([...Object.keys(file.fleets), ...own.keys()])].flatMap((name) => {
    const override = own.get(name);
    return override === null ? [] : [[name, withDefaults(file.fleets[name], override ?? {})]];
  });
  const channels = CHANNELS.filter((key) => overrides[key]).map((key) => [key, { ...file[key], ...overrides[key] }]);
  return {
    ...file,
    ...overrides,
    ...Object.fromEntries(channels),
    defaults: withDefaults(file.defaults, overrides.defaults ?? {}),
    fleets: Object.fromEntries(fleets),
  };
}

export function viewsOf(file: FleetFile): EnvironmentView[] {
  const entries = Object.entries(file.environments ?? {}).slice(0, MOST_ENVIRONMENTS);
  const places = new Map(entries.map(([name, { account, region }]) => [name, { name, account, region }]));
  const followersOf = (name: string): Environment[] =>
    entries
      .filter(([, entry]) => linksOf(entry).some(({ environment }) => environment === name))
      .flatMap(([follower]) => places.get(follower) ?? []);
  return entries.map(([name, entry]) => ({
    name,
    account: entry.account,
    region: entry.region,
    after: linksOf(entry).flatMap(({ environment, soak = '0s', except = [] }) => {
      const place = places.get(environment);
      return place ? { ...place, soak: parseDuration(soak) ?? 0, except } : [];
    }),
    followers: followersOf(name),
    file: overridden(file, entry),
  }));
}

/**
 * `names` lists every environment in the file, including those that are missing from `views` because they are invalid.
 */
export function* checkEnvironments(file: FleetFile, views: EnvironmentView[], names: string[]): Generator<Mistake> {
  if (file.environments && names.length === 0) {
    yield { path: ['environments'], message: 'is empty. Add an environment, or remove the key.' };
  }
  if (names.length > MOST_ENVIRONMENTS) {
    yield { path: ['environments'], message: `has over ${MOST_ENVIRONMENTS}, which is the limit. Split the file.` };
  }
  for (const view of views) {
    const path = ['environments', view.name];
    const first = views.find(({ account, region }) => account === view.account && region === view.region);
    if (first !== view) {
      yield {
        path,
        message: `has the account and region of "${first?.name}". An account holds one stack in each region.`,
      };
    }
    if (view.followers.length > MOST_FOLLOWERS) {
      yield { path, message: `is followed by over ${MOST_FOLLOWERS} environments. Let some of them follow another.` };
    }
    for (const [index, { environment, except = [] }] of linksOf(file.environments?.[view.name]).entries()) {
      const problem = names.includes(environment)
        ? whyNotAfter(view, views.find(({ name }) => name === environment) ?? view, except)
        : `which is no environment here. ${suggest(environment, names)}`;
      if (problem) yield { path: [...path, 'after', index], message: `names "${environment}", ${problem}` };
      const fleets = Object.keys(view.file.fleets);
      for (const [position, name] of except.entries()) {
        const message = `names "${name}", which is no fleet of ${view.name}. ${suggest(name, fleets)}`;
        if (!fleets.includes(name)) yield { path: [...path, 'after', index, 'except', position], message };
      }
    }
    for (const [name, own] of Object.entries(file.environments?.[view.name]?.overrides?.fleets ?? {})) {
      const message = `removes a fleet that the file does not have. ${suggest(name, Object.keys(file.fleets))}`;
      if (own === null && !Object.hasOwn(file.fleets, name))
        yield { path: [...path, 'overrides', 'fleets', name], message };
    }
    // An override may give only part of `notify`, `slack` or `webhook`, so each is validated again after the merge.
    // `absent` keeps a value that the schema has already rejected from being reported again, as missing.
    const { notify, slack, webhook } = view.file;
    for (const mistake of checkShape({ fleets: {}, notify, slack, webhook }).mistakes) {
      yield { ...mistake, path: [...path, 'overrides', ...mistake.path], absent: true };
    }
  }
  yield* checkCycles('environment', new Map(views.map(({ name, after }) => [name, after.map((each) => each.name)])));
}

function whyNotAfter(later: EnvironmentView, earlier: EnvironmentView, except: string[]): string | undefined {
  const partitionOf = ({ region }: Environment): string | undefined => /^(cn|us-gov)-/.exec(region)?.[0];
  if (partitionOf(later) !== partitionOf(earlier))
    return 'which is in another AWS partition, where no role can be assumed.';
  const lacking = Object.keys(later.file.fleets).find(
    (fleet) => !(fleet in earlier.file.fleets) && !except.includes(fleet),
  );
  return lacking && `which has no fleet "${lacking}" to prove an AMI. Add that fleet there, or list it under "except".`;
}

/** Where the value at `path` of an environment's view is written: in its overrides, the fleet itself, or defaults. */
export function originOf(path: Path, root: unknown, environment?: string): Path {
  const overrides = environment === undefined ? [] : [['environments', environment, 'overrides']];
  const written = (inner: Path): Path[] => [...overrides.map((prefix) => [...prefix, ...inner]), inner];
  const inherited = path[0] === 'fleets' && path.length > 2 ? written(['defaults', ...path.slice(2)]) : [];
  const isThere = (candidate: Path): boolean => valueAt(root, candidate) !== undefined;
  // A missing value is reported under its fleet. The first two keys of `path` are `fleets` and the fleet's name.
  const keysBelowFleet = path.length - 2;
  const holdsFleet = (candidate: Path): boolean => isThere(candidate.slice(0, candidate.length - keysBelowFleet));
  return [...written(path), ...inherited].find(isThere) ?? written(path).findLast(holdsFleet) ?? path;
}
