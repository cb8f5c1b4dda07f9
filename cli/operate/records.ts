// A refresh's record, in words.
import { formatDuration } from '../../core/config/duration.ts';
import { failsExecution, type Outcome, type RefreshRecord } from '../../core/record.ts';
import { EXIT_FAILED } from '../failure.ts';
import { type Colour, indent, paint, printable, printJson, printLines } from '../output.ts';

function colourOf(outcome: Outcome): Colour {
  if (failsExecution(outcome)) return 'red';
  return outcome === 'cancelled' ? 'yellow' : 'green';
}

export function describeRecord(record: RefreshRecord): string[] {
  const { id, kind, fleet, outcome, cause, trigger, requestedBy, approvedBy, reason, startedAt } = record;
  const took = formatDuration((Date.parse(record.endedAt) - Date.parse(startedAt)) / 1000);
  const images = [...new Set([record.previousImageId, record.imageId])].filter(Boolean).join(' -> ');
  const origin = [
    `${trigger}${requestedBy ? ` by ${requestedBy}` : ''}`,
    approvedBy && `approved by ${approvedBy}`,
    reason && `reason: ${reason}`,
  ];
  const details = [
    [images, id].filter(Boolean).join('  '),
    origin.filter(Boolean).join('; '),
    ...(cause ? [`${cause.code}: ${cause.message}`] : []),
    ...record.warnings.map(({ code, message }) => `warning (${code}): ${message}`),
  ];
  const when = startedAt.replace('T', ' ').replace(/\.\d+/, '');
  return [
    `${when}  ${printable(fleet)}  ${kind} ${paint(colourOf(outcome), outcome)} after ${took}`,
    ...details.flatMap((text) => indent(printable(text))),
  ];
}

/** Prints the record as a command's result, and sets the exit status from its outcome. */
export function reportRecord(record: RefreshRecord, { json }: { json?: boolean }): void {
  if (json) printJson(record);
  else printLines(describeRecord(record));
  if (failsExecution(record.outcome) || record.outcome === 'cancelled') process.exitCode = EXIT_FAILED;
}
