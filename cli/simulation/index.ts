import { InputError } from '../../core/model/errors.ts';
import { WorldError } from '../../simulator/aws/world/index.ts';
import type { Simulated } from '../../simulator/runner/index.ts';
import { EXIT_FAILED } from '../failure.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { pageOfSimulation } from '../page/simulation.ts';
import { writePage } from '../page/write.ts';
import { caveatsOf } from './caveats.ts';
import { type Chapter, chaptersOf } from './chapters.ts';
import { BROKEN_AMI, isDemo, placeOf, readSetups, type Setup } from './files.ts';
import { absentEnvironmentsOf, strayRecordsOf, unplacedTasksOf } from './mismatches.ts';
import { checkOptions, type Flags, type Options } from './options.ts';
import { overviewsOf, type Played } from './overview.ts';
import { rehearse, withFaults, withoutService } from './rehearsal.ts';
import { joinReports } from './report.ts';
import { tellDemo, tellSimulation } from './story.ts';

export async function simulate(flags: Flags): Promise<void> {
  const options = checkOptions(flags);
  try {
    if (options.serve !== undefined) await (await import('./serve.ts')).serveAccount(options, options.serve);
    else if (isDemo(options) && !asksForOneRun(options)) await showDemo(options);
    else await showOneRun(options);
  } catch (error) {
    throw error instanceof WorldError ? new InputError(error.message, { cause: error }) : error;
  }
}

function asksForOneRun({ json, baseline, fleet, image, faults }: Options): boolean {
  return Boolean(json || baseline || fleet || image || faults.length > 0);
}

async function showDemo(options: Options): Promise<void> {
  const [good] = readSetups(options);
  const broken = withFaults(good, [BROKEN_AMI]);
  const chapters: Chapter[] = [];
  for (const setup of [broken, good]) chapters.push(...(await compare(await run([setup], options), options)));
  if (options.html) writePage(options.html, pageOfSimulation({ chapters }));
  printLines([tellDemo(chapters.toReversed(), Boolean(options.html))]);
}

async function showOneRun(options: Options): Promise<void> {
  const [first, ...others] = readSetups(options);
  const setups = [rehearse(first, options), ...others];
  const played = await run(setups, options);
  const results = played.map(({ result }) => result);
  const report = joinReports(results);
  const caveats = played.flatMap((part) =>
    caveatsOf(part.world, { ...part.result, faults: part.result.extras.faults }).map((caveat) =>
      others.length === 0 ? caveat : { ...caveat, message: `In ${placeOf(part)}: ${caveat.message}` },
    ),
  );
  const warnings = caveats.map(({ message }) => message);
  const needsStory = options.html || !options.json;
  const story = needsStory
    ? { caveats: warnings, overviews: overviewsOf(played), chapters: await compare(played, options) }
    : { chapters: [] };
  if (options.html) writePage(options.html, pageOfSimulation(story));

  const problems = results.flatMap(unrecordedFailures);
  printNotes([
    ...(options.json ? warnings : []),
    ...setups.flatMap(({ world }) => strayRecordsOf(world)),
    ...played.flatMap(({ world, result }) => unplacedTasksOf(world, result.timeline)),
    ...absentEnvironmentsOf(setups),
    ...results.flatMap(({ extras }) => [...extras.rejections, ...extras.denials]),
    ...problems,
  ]);
  if (options.json) printJson({ ...report, caveats }, 0);
  else printLines([tellSimulation(story, report.usage, results[0]?.extras.seconds ?? 0)]);

  const allWell = report.refreshes.every(({ outcome }) =>
    ['succeeded', 'trial-passed', 'unchanged', 'planned'].includes(outcome),
  );
  // An example may include a broken AMI on purpose, so its rollback does not fail the command.
  const isExampleRun = options.example !== undefined && !asksForOneRun(options);
  if (!isExampleRun && (!allWell || problems.length > 0)) process.exitCode = EXIT_FAILED;
}

// The simulator is imported only here, because CDK and the SDK are slow to load and a mistake in a file should be
// reported at once.
async function run(setups: Setup[], { seed, baseline }: Pick<Options, 'seed' | 'baseline'>): Promise<Played[]> {
  const results = await (await import('../../simulator/runner/index.ts')).simulateAll(setups, { seed, baseline });
  return setups.map((setup, index) => ({ ...setup, result: results[index] as Simulated }));
}

/** Plays the same worlds with AWS's plain instance refresh, and pairs each result with the service's own refresh. */
async function compare(played: Played[], { seed, baseline }: Options): Promise<Chapter[]> {
  const without = played.map((part) => withoutService(part, part.result.refreshes));
  const plains = baseline ? played : await run(without, { seed, baseline: 'native' });
  return played
    .flatMap((part, index) => {
      const reports = { ours: baseline ? undefined : part.result, plain: (plains[index] as Played).result };
      return chaptersOf(part, reports).map((chapter) =>
        played.length > 1 ? { ...chapter, place: placeOf(part) } : chapter,
      );
    })
    .sort((a, b) => a.record?.startedAt.localeCompare(b.record?.startedAt ?? '') ?? 0);
}

/** Describes executions that failed without leaving a record, which happens when the input names no fleet. */
function unrecordedFailures({ refreshes, extras }: Simulated): string[] {
  if (refreshes.length > 0) return [];
  const failed = extras.executions.filter(({ status }) => status === 'FAILED');
  return failed.map(({ name, error, cause }) => `The execution ${name} failed: ${error}: ${cause}`);
}
