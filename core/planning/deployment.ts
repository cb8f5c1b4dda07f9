// Loads and validates a fleet file, with its user data files, into one `Deployment` for each environment. An
// environment is an account and region with its own installation of the service, and its deployment is the settings of
// that installation and its fleets.
import { dirname } from 'node:path';
import { type Choice, chooseDeployment } from '../config/choose-environment.ts';
import { withDefaults } from '../config/defaults.ts';
import { checkEnvironments, type EnvironmentView, originOf, viewsOf } from '../config/environments.ts';
import { expandFile, expandFleet } from '../config/expand.ts';
import { checkFleet } from '../config/fleet-checks.ts';
import { formatPath, type Mistake, valueAt } from '../config/mistake.ts';
import { checkRelations } from '../config/relation-checks.ts';
import type { FleetFile } from '../config/schema.ts';
import { checkShape } from '../config/shape.ts';
import { withWaits } from '../config/waits.ts';
import { readYamlFile } from '../config/yaml-file.ts';
import { InputError } from '../model/errors.ts';
import type { Deployment } from '../model/fleet.ts';
import { readUserDataFiles } from '../user-data/files.ts';

const MAX_REPORTED_MISTAKES = 100;

interface Review {
  /** One for each environment, or a single one if the file has no environments. */
  deployments: Deployment[];
  mistakes: Mistake[];
  templateErrors: string[];
}

/**
 * Builds and checks the deployment of one environment. `file` has that environment's overrides applied, and `value` is
 * the whole fleet file as it was written, to which the mistakes' paths refer.
 */
function reviewEnvironment(file: FleetFile, value: unknown, baseDir: string, view?: EnvironmentView): Review {
  const fleetMistakes: Mistake[] = [];
  const fleets = Object.entries(file.fleets).map(([name, own]) => {
    const entry = withDefaults(file.defaults, own);
    const fleet = expandFleet(name, entry);
    for (const mistake of checkFleet(entry, fleet)) {
      fleetMistakes.push({ ...mistake, path: ['fleets', name, ...mistake.path] });
    }
    // The environments that must prove an AMI before this fleet takes it.
    const afterEnvironments = (view?.after ?? []).flatMap(({ except, ...earlier }) =>
      except.includes(name) ? [] : earlier,
    );
    return afterEnvironments.length > 0 ? { ...fleet, afterEnvironments } : fleet;
  });
  const { files, mistakes: fileMistakes, templateErrors } = readUserDataFiles(fleets, baseDir);
  // An environment removes a fleet by overriding it with null.
  const isRemoved = (name: string): boolean =>
    view !== undefined && valueAt(value, ['environments', view.name, 'overrides', 'fleets', name]) === null;
  const names = Object.keys({ ...(valueAt(value, ['fleets']) as object), ...file.fleets }).filter(
    (name) => !isRemoved(name),
  );
  const mistakes = [...fleetMistakes, ...checkRelations(fleets, names), ...fileMistakes].map((mistake) => ({
    ...mistake,
    path: originOf(mistake.path, value, view?.name),
  }));
  const deployment = expandFile(file, fleets, files);
  if (view)
    deployment.environment = { name: view.name, account: view.account, region: view.region, followers: view.followers };
  return { deployments: [deployment], mistakes, templateErrors };
}

/** Checks a parsed fleet file, and collects every mistake instead of stopping at the first. */
function review(value: unknown, baseDir: string): Review {
  const { file, mistakes: schemaMistakes } = checkShape(value);
  if (!file) return { deployments: [], mistakes: schemaMistakes, templateErrors: [] };

  const views = viewsOf(file);
  const reviews =
    views.length > 0
      ? views.map((view) => reviewEnvironment(view.file, value, baseDir, view))
      : [reviewEnvironment(file, value, baseDir)];
  const messagesByEnvironment = reviews.map(({ mistakes }) => new Set(mistakes.map(describe)));
  const found = reviews.flatMap(({ mistakes }, index) =>
    mistakes.map((mistake) => {
      const needsNoEnvironmentName =
        mistake.path[0] === 'environments' || messagesByEnvironment.every((each) => each.has(describe(mistake)));
      return needsNoEnvironmentName
        ? mistake
        : { ...mistake, message: `(in ${views[index]?.name}) ${mistake.message}` };
    }),
  );
  const environmentMistakes = checkEnvironments(file, views, Object.keys(valueAt(value, ['environments']) ?? {}));

  // The schema check removes each invalid value, so a later check may find it `absent`. That is not reported again.
  const invalidPaths = new Set(
    schemaMistakes.flatMap(({ path }) => path.map((_, index) => formatPath(path.slice(0, index + 1)))),
  );
  return {
    // `withWaits` notes on each fleet how long a later environment may wait for its AMI.
    deployments: withWaits(reviews.flatMap(({ deployments }) => deployments)),
    mistakes: [
      ...schemaMistakes,
      ...[...found, ...environmentMistakes].filter(
        ({ absent, path }) => !(absent && invalidPaths.has(formatPath(path))),
      ),
    ],
    templateErrors: reviews.flatMap(({ templateErrors }) => templateErrors),
  };
}

function describe({ path, message }: Mistake): string {
  return `${formatPath(path) || 'the fleet file'} ${message}`;
}

/** Returns the deployments, or throws the messages as one InputError if there are any. */
function accept(deployments: Deployment[], messages: string[]): Deployment[] {
  if (deployments.length > 0 && messages.length === 0) return deployments;
  const lines = [...new Set(messages)];
  const rest = lines.length > MAX_REPORTED_MISTAKES ? [`… and ${lines.length - MAX_REPORTED_MISTAKES} more.`] : [];
  throw new InputError([...lines.slice(0, MAX_REPORTED_MISTAKES), ...rest].join('\n'));
}

/**
 * Reads a fleet file and its templates, for each of its environments. Throws one InputError that lists every problem
 * as `file:line`.
 */
export function loadDeployments(path: string): Deployment[] {
  const yaml = readYamlFile(path);
  const { deployments, mistakes, templateErrors } = review(yaml.value, dirname(path));
  const placed = [...yaml.mistakes, ...mistakes]
    .map((mistake) => ({ line: yaml.lineOf(mistake.path), text: describe(mistake) }))
    .sort((a, b) => a.line - b.line)
    .map(({ line, text }) => `${path}:${line}: ${text}`);
  return accept(deployments, [...placed, ...templateErrors]);
}

export function loadDeployment(path: string, choice?: Choice): Deployment {
  return chooseDeployment(loadDeployments(path), choice);
}

/** As `loadDeployment`, for an object in the fleet file's shape. Its paths are relative to `baseDir`. */
export function deploymentFrom(value: unknown, baseDir: string, choice?: Choice): Deployment {
  const { deployments, mistakes, templateErrors } = review(value, baseDir);
  return chooseDeployment(accept(deployments, [...mistakes.map(describe), ...templateErrors]), choice);
}
