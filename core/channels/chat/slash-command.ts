// Parses the text of a slash command, such as `pause web for 2h`.
import { parseDuration } from '../../config/duration.ts';
import { quoted } from '../../config/wording.ts';
import { InputError } from '../../model/errors.ts';
import type { CommandAction, Deployment } from '../../model/fleet.ts';
import { mayMeanEveryFleet, parseCommandInput, readAction } from '../../triggers/commands/command-input.ts';
import type { CommandInput } from '../../triggers/commands/types.ts';
import { escapeText } from './markup.ts';

const USAGE: Record<CommandAction, [string, string]> = {
  status: ['[FLEET] [ami-…]', 'show what runs and what blocks the next refresh, or which instances run an AMI'],
  plan: ['FLEET [ami-…] [force] [ignore-quarantine]', 'check a refresh, and change nothing'],
  start: ['FLEET [ami-…] [force] [ignore-quarantine] [because REASON]', 'refresh now'],
  try: [
    'FLEET [ami-…] [force] [ignore-quarantine] [because REASON]',
    'test an AMI on real tasks, then restore the fleet',
  ],
  approve: ['FLEET [ami-…] [because REASON]', 'let a waiting refresh go ahead'],
  reject: ['FLEET [ami-…] [REASON]', 'reject a waiting refresh'],
  cancel: ['FLEET [REASON]', 'stop the refresh that is under way'],
  rollback: [
    'FLEET [ami-…] [ignore-quarantine] [REASON]',
    'undo the last refresh or the one under way, or go back to that AMI',
  ],
  quarantine: [
    'ami-… [rollback | lift] [because REASON]',
    'keep an AMI out of every fleet; rollback also takes them off it, and lift ends the quarantine',
  ],
  pause: ['FLEET|all [for 2h | until 2030-01-31T08:00Z] [REASON]', 'keep refreshes from starting'],
  resume: ['FLEET|all', 'end a pause'],
};

/**
 * These actions take a reason only after the word "because". Otherwise an AMI's name or a mistyped flag would be read
 * as the reason, and the command would act on a different AMI.
 */
const NEEDS_BECAUSE: CommandAction[] = ['start', 'try', 'plan', 'approve', 'status', 'quarantine'];

export function helpText(slashCommand: string): string {
  const lines = Object.entries(USAGE).map(
    ([action, [words, does]]) => `\`${slashCommand} ${action} ${words}\`  ${does}`,
  );
  return escapeText([...lines, 'Anyone may use status and plan. The rest are for operators.'].join('\n'));
}

/** Throws an InputError with a one-line message if the text is not a valid command. */
export function parseSlashCommand(text: string, deployment: Deployment, now: number): CommandInput | 'help' {
  const [verb = 'help', ...words] = text.match(/\S+/g) ?? [];
  if (verb.toLowerCase() === 'help') return 'help';
  const action = readAction({ action: verb.toLowerCase() });
  const namesNoFleet = action === 'quarantine' || (action === 'status' && /^ami-/i.test(words[0] ?? ''));
  const input: CommandInput = {
    action,
    fleet: namesNoFleet ? undefined : words.shift(),
  };
  const isFleet = deployment.fleets.some((fleet) => fleet.name === input.fleet);
  if (mayMeanEveryFleet(action) && !isFleet && input.fleet?.toLowerCase() === 'all') input.fleet = undefined;

  const take = (pattern: RegExp): string | undefined => (pattern.test(words[0] ?? '') ? words.shift() : undefined);
  // Skip the "to" of `rollback web to ami-…`. Otherwise those words become the reason, and the AMI is ignored.
  if (action === 'rollback' && /^(--)?to ami-/i.test(words.join(' '))) words.shift();
  input.imageId = take(/^ami-/i)?.toLowerCase();
  if (action === 'pause') input.until = takePauseEnd(words, now);
  if (action === 'quarantine' && take(/^(--)?rollback$/i)) input.rollback = true;
  if (action === 'quarantine' && take(/^(--)?lift$/i)) input.lift = true;
  if (action === 'rollback' && take(/^(--)?ignore-quarantine$/i)) input.ignoreQuarantine = true;
  while (action === 'start' || action === 'try' || action === 'plan') {
    if (take(/^(--)?force$/i)) input.force = true;
    else if (take(/^(--)?ignore-quarantine$/i)) input.ignoreQuarantine = true;
    else break;
  }
  if (!take(/^because$/i) && words[0] && (NEEDS_BECAUSE.includes(action) || words[0].startsWith('--'))) {
    throw new InputError(`Did not understand ${quoted(words[0])}. Use: ${action} ${USAGE[action][0]}`);
  }
  input.reason = words.join(' ') || undefined;
  return parseCommandInput(input, deployment);
}

/**
 * Removes `2h`, `for 2h` or `until <time>` from the front of `words`, and returns when the pause ends. A duration or
 * time must start with a digit, so that "for the release" stays a reason.
 */
function takePauseEnd(words: string[], now: number): string | undefined {
  const keyword = /^(for|until) \d/i.exec(words.slice(0, 2).join(' '))?.[1]?.toLowerCase();
  if (keyword) words.shift();
  const word = /^\d/.test(words[0] ?? '') ? words.shift() : undefined;
  if (word === undefined || keyword === 'until') return word;
  const end = new Date(now + (parseDuration(word.toLowerCase()) ?? Number.NaN) * 1000);
  if (Number.isNaN(end.getTime())) throw new InputError(`${quoted(word)} is not a duration. Write 90m, 2h or 3d.`);
  return end.toISOString();
}
