// Runs the service's own discovery and preflight on the operator's credentials and the local fleet file.
import type { Aws } from '../../core/aws/connection.ts';
import { isDenied, unless } from '../../core/aws/errors.ts';
import { chooseDeployment } from '../../core/config/choose-environment.ts';
import { findFleet } from '../../core/config/find-fleet.ts';
import { Refusal } from '../../core/model/errors.ts';
import type { Deployment, Fleet } from '../../core/model/fleet.ts';
import { batchesOf } from '../../core/planning/batches.ts';
import { loadDeployments } from '../../core/planning/deployment.ts';
import { discover } from '../../core/planning/discover.ts';
import { estimateDuration } from '../../core/planning/estimate.ts';
import { inspect } from '../../core/planning/plan.ts';
import { checkPlan, readLedgerContext } from '../../core/workflow/ask-ledger.ts';
import { readHistory } from '../../core/workflow/documents/history.ts';
import { readInput } from '../../core/workflow/input.ts';
import { needsPick, pickImage } from '../../core/workflow/pick-image.ts';
import { connectAsOperator } from '../connect.ts';
import { EXIT_FAILED } from '../failure.ts';
import type { CommandOptions } from '../options.ts';
import { printJson, printLines } from '../output.ts';
import { describeFields } from './plan-fields.ts';
import { type DeployedLedger, findLedger } from './plan-ledger.ts';
import { describePlan, type FleetPlan } from './plan-text.ts';
import { diffUserData } from './user-data-diff.ts';

interface Options extends CommandOptions {
  config: string;
  image?: string;
  keepImage?: boolean;
  fromVersion?: number;
  force?: boolean;
}

/** How many of a fleet's latest records are searched for refreshes to estimate the duration from. */
const HISTORY_RECORDS_READ = 50;

const NO_DRY_RUN = {
  code: 'dry-run',
  message:
    'Your credentials may not make the dry run of a launch. "start --dry-run" makes it with those of the service.',
};

export async function plan(name: string | undefined, options: Options): Promise<void> {
  const deployments = loadDeployments(options.config);
  // A misspelt fleet name is reported before any call to AWS.
  if (name !== undefined) findFleet({ fleets: deployments.flatMap((each) => each.fleets) }, name);
  const operator = await connectAsOperator(options);
  const deployment = chooseDeployment(deployments, operator);
  const fleets = name === undefined ? deployment.fleets : [findFleet(deployment, name)];
  const ledger = await findLedger(operator);
  const plans: FleetPlan[] = [];
  for (const fleet of fleets) {
    const planned = withoutDenials(await planFleet(operator, deployment, ledger, fleet, options));
    if (!options.json) printLines([...(plans.length > 0 ? [''] : []), ...describePlan(fleet, planned)]);
    plans.push(planned);
  }
  if (options.json) printJson({ plans });
  if (plans.some(({ problems }) => problems.length > 0)) process.exitCode = EXIT_FAILED;
}

async function planFleet(
  aws: Aws,
  { files, fleets }: Deployment,
  { table, warnings: ofLedger }: DeployedLedger,
  fleet: Fleet,
  { image, keepImage, fromVersion, force = false }: Options,
): Promise<FleetPlan> {
  try {
    const { request } = readInput({ fleet: fleet.name });
    Object.assign(request, { imageId: image, keepImage, version: fromVersion, force });
    // Earlier environments are not asked, because only the service's roles may read their proofs.
    const knowledge = await readLedgerContext(aws, table, fleet, { asksEnvironments: false });
    const { passedOver, ...picked } = needsPick(fleet, request) ? await pickImage(aws, knowledge, fleet, request) : {};
    const discovery = await discover(aws, fleet, { ...request, ...picked, among: fleets });
    const { plan: found, problems, userData, fields } = await inspect(aws, fleet, files, discovery, { force });
    const verdict = await checkPlan(
      aws,
      table,
      { fleet, request, discovery, plan: found, passedOver },
      { asksEnvironments: false },
    );
    const groups = found.groups.map((group) => ({
      ...group,
      batches: batchesOf(group),
      fields: describeFields(fields.filter((change) => change.group === group.name)),
      userDataDiff: userData
        .filter((change) => change.group === group.name)
        .map(diffUserData)
        .join(''),
    }));
    const history = table && (await unless(isDenied, readHistory(table, fleet.name, HISTORY_RECORDS_READ)));
    const pastRefreshes = history?.map(({ record }) => record) ?? [];
    const { seconds: expectedSeconds, ...estimate } = await estimateDuration(aws, fleet, found, pastRefreshes);
    return {
      fleet: fleet.name,
      problems: [...problems, ...verdict.problems],
      change: {
        ...found,
        warnings: [...found.warnings, ...verdict.warnings, ...ofLedger],
        versions: discovery.versions?.numbers,
        groups,
        expectedSeconds,
        estimate,
      },
    };
  } catch (error) {
    if (error instanceof Refusal) return { fleet: fleet.name, problems: [...error.problems] };
    throw error;
  }
}

/**
 * Corrects preflight's findings about denied calls. Preflight blames the service's role for them, but here the
 * credentials are the operator's, and may be read-only. A denied dry run becomes a warning, and any other denial that
 * caused a problem is thrown.
 */
function withoutDenials(planned: FleetPlan): FleetPlan {
  const { problems, change } = planned;
  const deniedRead = problems.find(({ denial }) => denial?.of === 'read')?.denial;
  if (deniedRead) throw deniedRead.error;
  const others = problems.filter(({ denial }) => !denial);
  if (!change || others.length === problems.length) return planned;
  return { ...planned, problems: others, change: { ...change, warnings: [...change.warnings, NO_DRY_RUN] } };
}
