// Puts a refresh record, the stored result of a refresh, into words, in the order that a person needs: what happened to
// the fleet, why, and what to do. A "try" is a refresh that ends after its trial.
import { abridgedList } from '../../config/wording.ts';
import type { CauseCode, RefreshRecord } from '../../model/record.ts';
import type { RefreshRequest } from '../../model/request.ts';

/** Turns arguments such as `start web` into the full command that the reader would type. */
export type CommandLine = (words: string) => string;

type Work = Pick<RefreshRecord, 'kind' | 'trialOnly'>;

export function kindOf({ kind, trialOnly }: Work): 'refresh' | 'rollback' | 'try' {
  return trialOnly ? 'try' : kind;
}

/** Such as `refresh to ami-…` or `try of ami-…`. */
export function describeWork(work: Work & { imageId?: string | null }): string {
  return `${kindOf(work)}${work.imageId ? ` ${work.trialOnly ? 'of' : 'to'} ${work.imageId}` : ''}`;
}

export function titleOf(work: RefreshRecord | RefreshRequest): string {
  const isRollback = 'kind' in work ? work.kind === 'rollback' : work.rollback;
  return `${isRollback ? 'Rollback' : work.trialOnly ? 'Try' : 'Refresh'} of ${work.fleet || 'no fleet'}`;
}

/**
 * These refusals are about the request and not the fleet. Shown as the fleet's last refresh, one would hide the failure
 * that someone is investigating.
 */
const REQUEST_REFUSALS: CauseCode[] = ['bad-input', 'busy', 'paused', 'image-quarantined'];

/** Whether `status` may show this record as the fleet's last refresh. */
export function countsAsLastRefresh({ outcome, cause, dryRun }: RefreshRecord): boolean {
  return (
    !dryRun && outcome !== 'planned' && outcome !== 'unchanged' && !(cause && REQUEST_REFUSALS.includes(cause.code))
  );
}

function keepsImage({ imageId, previousImageId }: RefreshRecord): boolean {
  return imageId !== null && imageId === previousImageId;
}

/**
 * Whether new-version instances stayed in service. Records of fleet-refresh 0.1.0 lack that field, so there any added
 * instance counts, whichever version it runs.
 */
const keptNewInstances = (record: RefreshRecord): boolean =>
  record.keptNewInstances ?? Boolean(record.instances?.added.length);

/** One sentence on what the fleet runs now, and how the refresh ended. */
export function whatHappened(record: RefreshRecord): string {
  const { fleet, outcome, imageId, previousImageId } = record;
  const kind = kindOf(record);
  const changes = abridgedList(record.changes ?? []);
  const settingsChange = changes ? `${kind} of ${changes}` : kind;
  const work = `the ${keepsImage(record) ? settingsChange : describeWork(record)}`;
  const before = keepsImage(record) ? 'its earlier launch settings' : (previousImageId ?? 'what it ran before');
  switch (outcome) {
    case 'succeeded':
      if (keepsImage(record)) return `${fleet} still runs ${imageId}, on new instances: ${work} succeeded.`;
      return kind === 'rollback' ? `${fleet} is back on ${imageId}.` : `${fleet} now runs ${imageId}.`;
    case 'unchanged':
      return `Nothing was changed: ${fleet} ${imageId ? `already runs ${imageId}` : 'has nothing to roll back'}.`;
    case 'planned':
      return `Nothing was changed in ${fleet}: ${work} passed its checks in a dry run.`;
    case 'trial-passed':
      return `${fleet} is back on ${before}: ${keepsImage(record) ? 'the change' : imageId} passed its trial.`;
    case 'refused':
      return `Nothing was changed${fleet && ` in ${fleet}`}: ${work} was refused${record.dryRun ? ' in a dry run' : ''}.`;
    case 'cancelled':
      if (kind === 'try') return `${fleet} is back on ${before}: ${work} was cancelled.`;
      if (!keptNewInstances(record)) return `${fleet} is still on ${before}: ${work} was cancelled.`;
      return `${fleet} keeps the new instances that were already in service: ${work} was cancelled.`;
    case 'rolled-back':
      // The stored cause code `ordered` means that a person asked for the rollback.
      if (record.cause?.code === 'ordered') return `${fleet} is back on ${before}: ${work} was rolled back on request.`;
      return `${fleet} is back on ${before}: ${work} did not work, and was undone.`;
    case 'failed':
      return `${fleet} needs a person: ${work} did not work, and could not be undone.`;
  }
}

/**
 * The flags that repeat this change. Without them, `start` would take the newest AMI on the group's own template
 * version.
 */
function flagsOf(record: RefreshRecord): { image: string; version: string } {
  const { imageId, version } = record;
  return {
    image: keepsImage(record) ? ' --keep-image' : imageId ? ` --image ${imageId}` : '',
    version: version ? ` --from-version ${version}` : '',
  };
}

/** What must change before a quarantined change is accepted, and the flags that then roll it. */
function fixForQuarantine(record: RefreshRecord): [condition: string, flags: string] {
  // With `follow`, the fleet rolls out the versions that another tool makes.
  if (record.follow) return ['Make a launch template version that fixes it. To roll that at once', ''];
  const kept = keepsImage(record) ? ' --keep-image' : '';
  if (record.version) return ['With a launch template version that fixes it', `${kept} --from-version NUMBER`];
  if (kept) return ['With new user data', kept];
  return [`With a new AMI, or with new user data and --image ${record.imageId}`, ''];
}

/** The next step for the operator, apart from the advice in the cause's own message. Undefined if there is none. */
export function whatToDo(record: RefreshRecord, commandLine: CommandLine): string | undefined {
  const { fleet, outcome, imageId } = record;
  const kind = kindOf(record);
  const { image, version } = flagsOf(record);
  const force = record.force ? ' --force' : '';
  const again = (flags: string): string =>
    commandLine(
      kind === 'rollback'
        ? `rollback ${fleet} --to ${imageId ?? 'AMI'}`
        : `${kind === 'try' ? 'try' : 'start'} ${fleet}${flags}${force}`,
    );
  if (outcome === 'trial-passed') return `To roll it now: ${commandLine(`start ${fleet}${image}${version}${force}`)}`;
  // The stored cause code `ordered` means that a person asked for the rollback.
  if (record.cause?.code === 'ordered') {
    const lift = commandLine(`quarantine ${imageId} --lift`);
    if (record.quarantined) return `The change is quarantined for ${fleet}. To let it be tried again: ${lift}`;
    return `The refresh had changed nothing, and is not repeated automatically. To start it again: ${again(`${image}${version}`)}`;
  }
  if (outcome === 'succeeded' && record.quarantined) {
    const undo = commandLine(`rollback ${fleet}`);
    return `A rollback was requested too late to stop this refresh. The change is quarantined, but ${fleet} still runs it. To undo it: ${undo}`;
  }
  if (outcome === 'rolled-back' && record.quarantined) {
    const [condition, flags] = fixForQuarantine(record);
    return [
      'There is nothing to undo. The change is quarantined, so it will not be tried again as it is.',
      `${condition}: ${again(flags)}`,
      `If the change was not the cause: ${again(`${image}${version} --ignore-quarantine`)}`,
    ].join('\n');
  }
  if (outcome === 'rolled-back') {
    const restart = again(`${keepsImage(record) ? image : ''}${version}`);
    if (!record.retryAt) return `There is nothing to undo. Once the cause is fixed: ${restart}`;
    const when = record.retryAt.replace(/\.\d+/, '');
    return [
      `There is nothing to undo. The service tries again by itself at ${when} or later, if this is still the fleet's next change.`,
      `To try sooner, once the cause is fixed: ${restart}`,
    ].join('\n');
  }
  if (outcome === 'failed') return `Follow the advice above, and check what runs: ${commandLine(`status ${fleet}`)}`;
  if (outcome !== 'cancelled' || kind === 'try') return undefined;
  const undo =
    kind === 'refresh' && keptNewInstances(record) ? `\nTo undo it: ${commandLine(`rollback ${fleet}`)}` : '';
  return `To finish it: ${again(`${image}${version}`)}${undo}`;
}

export function describePlace({ account, region }: { account: string; region: string }): string {
  return `account ${account}, ${region}`;
}

/** Which services were proven on the new hosts, which were not, and how the control (a fresh old-version host) did. */
export function describeEvidence({ evidence, control }: RefreshRecord): string[] {
  if (!evidence) return [];
  const { services, untried, counts } = evidence;
  return [
    ...(services.length > 0 ? [`Ran healthy on the new hosts: ${abridgedList(services, counts?.services)}`] : []),
    ...(untried.length > 0 ? [`Not proven on the new hosts: ${abridgedList(untried, counts?.untried)}`] : []),
    ...(control
      ? [`Control (the old version): ${control.result}${control.instanceId ? ` on ${control.instanceId}` : ''}`]
      : []),
  ];
}

/** One line for the instances added, and one for those removed. */
export function describeInstances({ instances }: RefreshRecord): string[] {
  return (['added', 'removed'] as const).flatMap((change) => {
    const ids = instances?.[change] ?? [];
    const count = instances?.counts?.[change] ?? ids.length;
    return count > 0 ? `Instances ${change}: ${abridgedList(ids, count)}` : [];
  });
}

export function describeOrigin({ trigger, requestedBy, approvedBy, reason }: RefreshRecord): string {
  const anonymous = { event: 'an event', schedule: 'the schedule' }[trigger as string];
  const starter = requestedBy
    ? `${requestedBy} (${trigger})`
    : (anonymous ?? 'a direct StartExecution, whose caller is in CloudTrail');
  const parts = [`Started by ${starter}`, approvedBy && `approved by ${approvedBy}`, reason && `reason: ${reason}`];
  return parts.filter(Boolean).join('; ');
}

/** The facts for an audit: what changed, the evidence, the instances, who asked, and where. */
export function describeFacts(record: RefreshRecord): string[] {
  return [
    ...(record.changes?.length ? [`Launch settings that differ: ${abridgedList(record.changes)}`] : []),
    ...describeEvidence(record),
    ...describeInstances(record),
    describeOrigin(record),
    `In ${describePlace(record)}: ${record.id}`,
  ];
}

/** The cause, the next step and the warnings, as paragraphs. The next step is left out without a `commandLine`. */
export function explain(record: RefreshRecord, commandLine?: CommandLine): string[] {
  const { cause, warnings } = record;
  const next = commandLine && whatToDo(record, commandLine);
  return [
    ...(cause ? [`Why (${cause.code}): ${cause.message}`] : []),
    ...(next ? [`Next: ${next}`] : []),
    ...warnings.map(({ code, message }) => `Warning (${code}): ${message}`),
  ];
}
