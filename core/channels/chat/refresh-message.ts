// Builds the Slack message of a refresh. It is posted once, and edited as the refresh goes on. A `Run` is the stored
// state of a refresh, its `plan` is what it set out to change, and a `RefreshRecord` is its final result.
import type { Button, KnownBlock } from '@slack/types';
import type { Plan } from '../../model/plan.ts';
import type { Outcome, RefreshRecord, Warning } from '../../model/record.ts';
import { type RunView, viewOf } from '../../rollout/view.ts';
import { describePhase } from '../../triggers/commands/describe.ts';
import {
  describeEvidence,
  describeInstances,
  titleOf,
  whatHappened,
  whatToDo,
} from '../../triggers/commands/outcome.ts';
import type { CommandInput } from '../../triggers/commands/types.ts';
import type { Run } from '../../workflow/documents/runs.ts';
import { escapeText, type Message, mrkdwn, quotation, section } from './markup.ts';

const BAR_CELLS = 20;

const ENDINGS: Record<Outcome, { icon: string; words: string }> = {
  succeeded: { icon: ':white_check_mark:', words: 'succeeded' },
  'trial-passed': { icon: ':white_check_mark:', words: 'passed its trial, and everything was put back' },
  unchanged: { icon: ':white_check_mark:', words: 'had nothing to do' },
  planned: { icon: ':clipboard:', words: 'planned, and nothing was changed' },
  cancelled: { icon: ':black_square_for_stop:', words: 'cancelled' },
  refused: { icon: ':no_entry:', words: 'refused' },
  'rolled-back': { icon: ':leftwards_arrow_with_hook:', words: 'rolled back' },
  failed: { icon: ':rotating_light:', words: 'failed, and needs a person' },
};

export interface MessageContext {
  /**
   * Slack user IDs of the operators. Only they are shown as mentions, so a caller cannot make us mention anyone else.
   */
  operators: readonly string[];
  /** The execution's page in the AWS console. */
  link: string;
  /** The account and region. */
  place: string;
}

export function progressMessage(run: Run, context: MessageContext): Message {
  const view = viewOf(run);
  const { plan, request } = run;
  const awaitsApproval = view.phase === 'awaiting-approval';
  const text = escapeText(`${titleOf(request)}: ${describePhase(view.phase)}`);
  const about = { fleet: request.fleet, runId: run.id };
  const buttons = awaitsApproval
    ? [
        button('Approve', { action: 'approve', ...about, imageId: plan?.imageId }, 'primary'),
        button('Reject', { action: 'reject', ...about, imageId: plan?.imageId }, 'danger'),
      ]
    : [
        withConfirmation(
          button('Cancel', { action: 'cancel', ...about }),
          'New instances that are in service stay, and those that have not passed their checks are terminated.',
        ),
      ];

  const lines = [`${awaitsApproval ? ':raised_hand:' : ':arrows_counterclockwise:'} *${text}*`];
  if (plan) lines.push(imageLine(plan.previousImageId, plan.imageId, plan.imageName));
  if (awaitsApproval && plan) lines.push(...planLines(plan));
  if (awaitsApproval && run.approvalDeadline) lines.push(`Expires ${localTime(run.approvalDeadline)}.`);
  if (!awaitsApproval) lines.push(...progressLines(view));

  const blocks: KnownBlock[] = [section(lines.join('\n'))];
  if (awaitsApproval) blocks.push(...warningBlocks(plan?.warnings ?? []));
  // A refresh with an `ending` has had its outcome decided and is only cleaning up, so it gets no buttons.
  if (run.ending?.cause) blocks.push(quotation(run.ending.cause.message));
  blocks.push(footer({ ...request, id: run.id, approvedBy: run.approvedBy }, context));
  if (!run.ending) blocks.push({ type: 'actions', elements: buttons });
  return { text, blocks };
}

export function recordMessage(record: RefreshRecord, plan: Plan | undefined, context: MessageContext): Message {
  const { fleet, outcome, cause } = record;
  const { icon, words } = ENDINGS[outcome];
  const code = cause && cause.code !== outcome ? ` (${cause.code})` : '';
  const text = escapeText(`${titleOf(record)} ${words}${code}`);

  const lines = [`${icon} *${text}*`, escapeText(whatHappened(record))];
  if (record.imageId) lines.push(imageLine(record.previousImageId, record.imageId, plan?.imageName));
  if (outcome === 'planned' && plan) lines.push(...planLines(plan));

  const blocks: KnownBlock[] = [section(lines.join('\n'))];
  if (cause) blocks.push(quotation(cause.message));
  const next = whatToDo(record, (words) => `\`fleet-refresh ${words}\``);
  const details = [...(next ? [next] : []), ...describeEvidence(record), ...describeInstances(record)];
  if (details.length > 0) blocks.push(section(escapeText(details.join('\n'))));
  blocks.push(...warningBlocks(record.warnings), footer(record, context));
  if (outcome === 'succeeded' && record.kind === 'refresh') {
    const rollBack = button('Roll back', { action: 'rollback', fleet, runId: record.id }, 'danger');
    blocks.push({
      type: 'actions',
      elements: [
        withConfirmation(
          rollBack,
          'Every instance is replaced by what ran before, and this change is quarantined for the fleet.',
        ),
      ],
    });
  }
  return { text, blocks };
}

export function stallMessage(run: Run, since: number): Message {
  const { waitingFor } = viewOf(run);
  const title = escapeText(titleOf(run.request));
  const wait = waitingFor ? ` It is waiting for ${escapeText(waitingFor)}.` : '';
  const blocks = [section(`:hourglass: *${title} has made no progress* since ${localTime(since)}.${wait}`)];
  return { text: `${title} has made no progress`, blocks };
}

export function failureMessage(record: RefreshRecord): Message {
  const { words, icon } = ENDINGS[record.outcome];
  const text = escapeText(`${titleOf(record)} ${words}`);
  return {
    text,
    blocks: [section(`${icon} *${text}*. The first message of this thread says what to do.`)],
  };
}

function imageLine(from: string | null | undefined, to: string, name: string | undefined): string {
  return escapeText(`${from && from !== to ? `\`${from}\` → ` : ''}\`${to}\`${name ? ` (${name})` : ''}`);
}

function planLines({ groups, changes = [], userDataChanges, userDataDigest }: Plan): string[] {
  const others = changes.filter((field) => field !== 'ImageId' && field !== 'UserData');
  return [
    // `proofs` names the checks that each new host of the group is expected to go through.
    ...groups.map(
      ({ name, outdated, batchSize, proofs }) =>
        `${name}: ${outdated} to replace, ${batchSize} at a time, proven by ${proofs.join(', ')}`,
    ),
    ...(others.length > 0 ? [`The launch template changes in ${others.join(', ')}.`] : []),
    userDataChanges
      ? `The user data changes (digest \`${userDataDigest.slice(0, 12)}\`).`
      : 'The user data stays the same.',
  ].map(escapeText);
}

function progressLines({ group, replaced, total, waitingFor }: RunView): string[] {
  // With a total of 0 this is NaN, and the bar is not shown.
  const filled = Math.floor(Math.min(1, replaced / total) * BAR_CELLS);
  const bar = `\`${'█'.repeat(filled || 0).padEnd(BAR_CELLS, '░')}\``;
  return [
    ...(total > 0 ? [`${bar} ${replaced} of ${total} replaced${group ? `, now in ${group}` : ''}`] : []),
    ...(waitingFor ? [`Waiting for ${waitingFor}`] : []),
  ].map(escapeText);
}

function warningBlocks(warnings: readonly Warning[]): KnownBlock[] {
  if (warnings.length === 0) return [];
  return [section(warnings.map(({ message }) => `:warning: ${escapeText(message)}`).join('\n'))];
}

function footer(
  {
    id,
    trigger,
    requestedBy,
    approvedBy,
    reason,
  }: Pick<RefreshRecord, 'id' | 'trigger' | 'requestedBy' | 'approvedBy' | 'reason'>,
  { operators, link, place }: MessageContext,
): KnownBlock {
  const person = (name: string): string => (operators.includes(name) ? `<@${name}>` : escapeText(name));
  const parts = [
    `<${link}|${escapeText(id)}>`,
    place,
    requestedBy ? `asked by ${person(requestedBy)}` : `trigger: ${trigger}`,
    approvedBy && `approved by ${person(approvedBy)}`,
    reason && escapeText(reason),
  ];
  return { type: 'context', elements: [mrkdwn(parts.filter(Boolean).join(' · '))] };
}

/** Formats a time so that Slack shows it in each reader's own time zone. */
function localTime(at: number): string {
  return `<!date^${Math.floor(at / 1000)}^{date_short_pretty} {time}|${new Date(at).toISOString()}>`;
}

function button(label: string, input: CommandInput, style?: Button['style']): Button {
  const text = { type: 'plain_text', text: label } as const;
  return { type: 'button', action_id: input.action, text, value: JSON.stringify(input), style };
}

function withConfirmation(plain: Button, consequence: string): Button {
  return {
    ...plain,
    confirm: {
      title: { type: 'plain_text', text: `${plain.text.text}?` },
      text: { type: 'plain_text', text: consequence },
      confirm: { type: 'plain_text', text: 'Yes' },
      deny: { type: 'plain_text', text: 'No' },
    },
  };
}
