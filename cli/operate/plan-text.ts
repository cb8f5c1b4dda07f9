// Formats a plan for the terminal.

import { formatDuration } from '../../core/config/duration.ts';
import { abridgedList } from '../../core/config/wording.ts';
import type { Problem } from '../../core/model/errors.ts';
import type { Fleet } from '../../core/model/fleet.ts';
import { DEFAULT_BAKE_SECONDS } from '../../core/model/fleet.ts';
import type { GroupPlan, Plan, PlannedCheck } from '../../core/model/plan.ts';
import type { EstimateBasis } from '../../core/planning/estimate.ts';
import { hanging, indent, paint } from '../output.ts';

const LABEL_CHARACTERS = 10;

interface GroupChange extends GroupPlan {
  batches: number[];
  /** The launch template fields, other than user data, that differ from what the group's instances run. */
  fields: string[];
  userDataDiff: string;
}

export interface FleetPlan {
  fleet: string;
  problems: Problem[];
  /** Unset if a problem stopped the planning before the change was known. */
  change?: Omit<Plan, 'groups'> & {
    versions?: Record<string, number>;
    groups: GroupChange[];
    expectedSeconds: number;
    estimate: EstimateBasis;
  };
}

export function describePlan(fleet: Fleet, { problems, change }: FleetPlan): string[] {
  const notes = [
    ...(change?.warnings ?? []).map(({ code, message }) => `${paint('yellow', `warning (${code})`)}: ${message}`),
    ...problems.map(({ code, message }) => `${paint('red', `error (${code})`)}: ${message}`),
  ];
  const body = change?.hasWork ? describeChange(fleet, change) : [];
  return [
    `${paint('bold', fleet.name)}: ${verdictOf(problems, change)}`,
    ...indent([...body, ...notes.map(hanging)].join('\n')).filter((line) => line.trim()),
  ];
}

function verdictOf(problems: Problem[], change: FleetPlan['change']): string {
  if (problems.length > 0) return 'a refresh would be refused';
  return change?.hasWork ? 'ready to refresh' : `nothing to do, it runs ${change?.imageId} with this user data`;
}

function describeChange(fleet: Fleet, change: NonNullable<FleetPlan['change']>): string[] {
  const { imageId, imageName, previousImageId } = change;
  const { alarms, bakeTime } = fleet.rollout;
  const named = `${imageId}${imageName ? ` (${imageName})` : ''}`;
  const rows: [label: string, text: string | undefined][] = [
    ['AMI', previousImageId === imageId ? `${named}, as now` : `${previousImageId ?? 'none'} -> ${named}`],
    ...Object.entries(change.versions ?? {}).map(([id, number]): [string, string] => [
      'Version',
      `${number} of ${id}${fleet.follow ? ', as it is' : ''}`,
    ]),
    ...change.groups.flatMap((group): [string, string][] => [
      ['Group', `${group.name}: ${describeBatches(group)}`],
      ['Proof', group.proofs.map((proof) => describeCheck(fleet, proof)).join(', then ')],
      ...group.fields
        .filter((line) => line !== `ImageId: ${previousImageId} -> ${imageId}`)
        .map((line): [string, string] => ['Changes', line]),
      [
        'User data',
        group.userDataDiff
          ? ['changes', ...indent(group.userDataDiff.trimEnd()).map(paintDiff)].join('\n')
          : 'unchanged',
      ],
    ]),
    ['Trial', describeTrial(fleet)],
    ['Between', describeBetween(fleet)],
    ['Alarms', alarms.length > 0 ? alarms.join(', ') : undefined],
    ['Bake', describeBake(bakeTime)],
    ['Approval', fleet.approval && `needed within ${formatDuration(fleet.approval.timeout)}`],
    ['Duration', describeDuration(fleet, change.expectedSeconds, change.estimate)],
  ];
  return rows.flatMap(([label, text]) => (text ? [`${label.padEnd(LABEL_CHARACTERS)} ${text}`] : []));
}

function describeDuration({ steps }: Fleet, seconds: number, estimate: EstimateBasis): string {
  const about = `about ${formatDuration(Math.round(seconds / 60) * 60)}`;
  if (estimate.basis === 'history') {
    const { refreshes } = estimate;
    const which = refreshes === 1 ? 'the last refresh' : `the median of the last ${refreshes} refreshes`;
    return `${about}, going by ${which} of this size`;
  }
  const details = estimate.groups.map(({ name, bootSeconds, hasWarmup, deregistrationSeconds }) => {
    const boot = `${hasWarmup ? 'an instance warm-up' : 'an assumed boot'} of ${formatDuration(bootSeconds)}`;
    const drain =
      deregistrationSeconds > 0 ? `, and a deregistration delay of ${formatDuration(deregistrationSeconds)}` : '';
    return `each batch of ${name} has ${boot}${drain}`;
  });
  const hooks = new Set(estimate.groups.flatMap((group) => group.hooks));
  const leftOut = [...[...hooks].map((name) => `the hook ${name}`), ...steps.map(({ name }) => `the step ${name}`)];
  if (leftOut.length > 0) details.push(`not counted: the time taken by ${abridgedList(leftOut)}`);
  return [
    `${about}, going by the settings, with no past refresh to compare`,
    ...details.map((line) => `${' '.repeat(LABEL_CHARACTERS)} ${line}`),
  ].join('\n');
}

function paintDiff(line: string): string {
  if (line.startsWith('  +')) return paint('green', line);
  return line.startsWith('  -') ? paint('red', line) : line;
}

function describeBatches({ outdated, desired, batches }: GroupChange): string {
  if (outdated === 0) return 'no instance to replace; only its launch setting changes';
  const sizes =
    batches.length === 1 ? '1 batch' : `${batches.length} batches of ${batches[0] === 1 ? '' : 'up to '}${batches[0]}`;
  // A warm pool's instances are replaced too, and are no part of the desired capacity.
  return `${outdated}${outdated > desired ? '' : ` of ${desired}`} instances, in ${sizes}`;
}

function describeCheck({ cluster, steps }: Fleet, proof: PlannedCheck): string {
  const names = steps.flatMap((step) => (step.when === 'launch' ? [step.name] : []));
  const words: Record<PlannedCheck, string> = {
    'cloud-init': 'cloud-init ends cleanly, with every network mount',
    console: 'its console shows that cloud-init ended cleanly',
    'launch-agent': 'EC2Launch ends cleanly',
    ecs: `registered in ${cluster}`,
    steps: `passes ${names.join(', ')}`,
    targets: 'a healthy target',
    'status-checks': 'EC2 status checks',
  };
  return words[proof];
}

function describeBetween({ rollout: { pause }, steps }: Fleet): string | undefined {
  const waits = [
    ...(pause > 0 ? [formatDuration(pause)] : []),
    ...steps.flatMap(({ when, name }) => (when === 'batch' ? name : [])),
  ];
  return waits.length > 0 ? `each batch waits for ${waits.join(', then ')}` : undefined;
}

function describeBake(bakeTime: number | undefined): string | undefined {
  if (bakeTime === undefined) return `until ${formatDuration(DEFAULT_BAKE_SECONDS)} after new hosts first do work`;
  return bakeTime > 0 ? formatDuration(bakeTime) : undefined;
}

function describeTrial({ cluster, rollout: { trial } }: Fleet): string | undefined {
  if (!cluster) return undefined;
  if (trial.hosts === 0) return 'none';
  const hosts =
    trial.hosts === '100%' ? 'every old host' : `${trial.hosts} old ${trial.hosts === 1 ? 'host' : 'hosts'}`;
  return `the tasks of ${hosts} run on new ones for ${formatDuration(trial.duration)} before any old one goes`;
}
