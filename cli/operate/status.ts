import { describeFleet, describeImage, summarizeFleet } from '../../core/triggers/commands/describe.ts';
import { describePlace } from '../../core/triggers/commands/outcome.ts';
import type { FleetStatus, StatusReport } from '../../core/triggers/commands/types.ts';
import { EXIT_FAILED } from '../failure.ts';
import type { CommandOptions } from '../options.ts';
import { indent, paint, printJson, printLines, printNotes, printWarnings } from '../output.ts';
import { openSession, type Session, send } from './service.ts';

/** More fleets than this get one row each. */
const MAX_FLEETS_IN_DETAIL = 2;

interface Options extends CommandOptions {
  image?: string;
  check?: boolean;
}

export async function status(fleet: string | undefined, options: Options): Promise<void> {
  const session = await openSession(options);
  const report = await send<'status'>(session, { action: 'status', fleet, imageId: options.image });
  const { result: _, message: __, ...document } = report;
  if (options.json) printJson(document);
  else {
    printLines([
      paint('dim', `In ${describePlace(session.aws)}`),
      ...describeFleets(report.fleets, session),
      ...(report.instances ? ['', ...describeImage(report)] : []),
    ]);
    printWarnings(report.fleets.flatMap(({ warnings = [] }) => warnings));
  }

  const faults = options.check
    ? [...report.fleets.flatMap(checkFailuresOf), ...checkFailuresOfImage(report, options.image)]
    : [];
  if (faults.length === 0) return;
  printNotes(faults);
  process.exitCode = EXIT_FAILED;
}

function describeFleets(fleets: FleetStatus[], { commandLine }: Session): string[] {
  if (fleets.length <= MAX_FLEETS_IN_DETAIL)
    return fleets.flatMap((each) => [paint('bold', each.fleet), ...indent(describeFleet(each).join('\n'))]);
  const rows = [['FLEET', 'RUNS', 'NOTES', 'NEXT'], ...fleets.map(summarizeFleet)];
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = [0, 1, 2].map(widthOf);
  const [header = '', ...lines] = rows.map((row) =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '),
  );
  return [paint('bold', header), ...lines, paint('dim', `For one fleet in detail: ${commandLine('status FLEET')}`)];
}

/**
 * The reasons for which `--check` fails on this fleet, including that it could not be read. `barred` lists the group's
 * quarantined, withdrawn or excluded AMIs, and an older stack does not send it.
 */
function checkFailuresOf({ fleet, overdue, blocker, groups }: FleetStatus): string[] {
  const isUnknown = blocker?.code === 'unknown' || blocker?.code === 'no-group';
  return [
    ...(overdue ? [`${fleet} runs an AMI older than its maxAge.`] : []),
    ...(isUnknown ? [`${fleet} could not be checked.`] : []),
    ...groups.flatMap(({ name, barred = [] }) =>
      barred.map(({ use, imageId, message }) => `${name} of ${fleet} ${use} ${imageId}: ${message}.`),
    ),
  ];
}

function checkFailuresOfImage({ instances = [], image }: StatusReport, imageId: string | undefined): string[] {
  const running = new Set(instances.map(({ fleet, group }) => fleet ?? `The group ${group}, outside the fleet file,`));
  return [
    ...[...running].map((who) => `${who} still runs ${imageId}.`),
    ...(image?.launchedBy ?? []).flatMap((fleet) => (running.has(fleet) ? [] : `${fleet} would launch ${imageId}.`)),
    ...(image?.known === false
      ? [`${imageId} is unknown here, so this shows nothing. Check the ID and the region.`]
      : []),
  ];
}
