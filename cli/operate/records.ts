// Formats a refresh's record for the terminal.
import { formatDuration } from '../../core/config/duration.ts';
import { failsExecution, type Outcome, type RefreshRecord } from '../../core/model/record.ts';
import {
  type CommandLine,
  describeFacts,
  explain,
  kindOf,
  whatHappened,
} from '../../core/triggers/commands/outcome.ts';
import type { BanLogEntry } from '../../core/workflow/documents/ban-log.ts';
import { EXIT_FAILED } from '../failure.ts';
import { type CommandOptions, commandLine } from '../options.ts';
import { type Colour, hanging, indent, paint, printJson, printLines } from '../output.ts';

export function colourOf(outcome: Outcome): Colour {
  if (failsExecution(outcome)) return 'red';
  return outcome === 'cancelled' ? 'yellow' : 'green';
}

export function describeImages(change: { previousImageId?: string | null; imageId: string | null }): string {
  return [...new Set([change.previousImageId, change.imageId])].filter(Boolean).join(' -> ');
}

function describeTime(time: string): string {
  return time.replace('T', ' ').replace(/\.\d+/, '');
}

function headlineOf(record: RefreshRecord): string {
  const { fleet, outcome, startedAt, endedAt } = record;
  const took = formatDuration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000);
  return `${describeTime(startedAt)}  ${fleet}  ${kindOf(record)}${record.dryRun ? ' (dry run)' : ''} ${paint(colourOf(outcome), outcome)} after ${took}`;
}

function factsOf(record: RefreshRecord): string[] {
  const images = describeImages(record);
  return [...(images ? [`AMI: ${images}`] : []), ...describeFacts(record)];
}

const indentParagraphs = (paragraphs: string[]): string[] => paragraphs.map(hanging).flatMap(indent);

/** A record as an entry of `history`. It suggests no next step, since later refreshes may have made that obsolete. */
export function describeRecord(record: RefreshRecord): string[] {
  return [headlineOf(record), ...indentParagraphs([...explain(record), ...factsOf(record)])];
}

/** A `quarantine` command as an entry of `history`. */
export function describeQuarantine({ action, imageId, at, by, reason }: BanLogEntry): string[] {
  const what = action === 'lifted' ? `quarantine of ${imageId} lifted` : `${imageId} ${paint('red', 'quarantined')}`;
  return [
    `${describeTime(at)}  every fleet  ${what}`,
    ...indentParagraphs([`Ordered by ${by}${reason ? `; reason: ${reason}` : ''}`]),
  ];
}

/** A refresh that has just ended: what happened to the fleet, why, and what to do. */
export function describeOutcome(record: RefreshRecord, commandLine: CommandLine): string[] {
  return [
    paint(colourOf(record.outcome), whatHappened(record)),
    ...indentParagraphs(explain(record, commandLine)),
    '',
    headlineOf(record),
    ...indentParagraphs(factsOf(record)),
  ];
}

/** Prints the record as a command's result, and sets the exit status from its outcome. */
export function reportRecord(record: RefreshRecord, options: CommandOptions): void {
  if (options.json) printJson(record);
  else printLines(describeOutcome(record, (words) => commandLine(words, options)));
  setExitCode(record);
}

export function isFine({ outcome }: RefreshRecord): boolean {
  return !failsExecution(outcome) && outcome !== 'cancelled';
}

export function setExitCode(record: RefreshRecord): void {
  if (!isFine(record)) process.exitCode = EXIT_FAILED;
}
