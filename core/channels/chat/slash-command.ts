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

const FLAGS: { name: string; field: 'force' | 'ignoreQuarantine' | 'rollback' | 'lift'; actions: CommandAction[] }[] = [
  { name: 'force', field: 'force', actions: ['start', 'try', 'plan'] },
  { name: 'ignore-quarantine', field: 'ignoreQuarantine', actions: ['start', 'try', 'plan', 'rollback'] },
  { name: 'rollback', field: 'rollback', actions: ['quarantine'] },
  { name: 'lift', field: 'lift', actions: ['quarantine'] },
];

/** Options of the command line and the webhook that are not ordinary words. Chat supports only some of them. */
const OPTION_NAME = 'dry[-_ ]?run|ignore[-_ ]?quarantine|keep[-_]?image|from[-_]?version|await[-_]?turn|run[-_]?id';
/** A keyboard may turn two hyphens into a dash. */
const DASHED = String.raw`(?<!\S)(?:--|[–—])[a-z]\S*`;
const OPTION = new RegExp(String.raw`\b(?:ami-[0-9a-f]+|${OPTION_NAME})\b|${DASHED}`, 'i');
/** A reason may quote another program's option, so in the middle of one only these count. */
const OWN_DASHED_OPTION = new RegExp(String.raw`(?<!\S)(?:--|[–—])(?:${OPTION_NAME}|force|rollback|lift|to)\b`, 'i');
/** These are also ordinary words, as in "need to rollback", so they count only where an option would stand. */
const LEADING_OPTION = /^(?:(?:force|rollback|lift)(?!\S)|(?:--|-[a-z]|ami-)\S*)/i;
const PAUSE_END = /\b(?:for|until) \d\S*|(?<!\S)(?:(?:\d+[smhd])+|\d+ ?(?:[mhd]|min|minute|hr|hour|day|week)s?)\b/i;
/** A launch template version, or a long word with a digit in it, as the ID of a refresh is. */
const ROLLBACK_TARGET = /\b(?:version|to) v?\d+\b|\bv\d+\b|^\d+$|(?<![\w-])(?=[\w-]*\d)[\w-]{18,}/i;

/** Words in a reason that were probably meant as part of the command, and how to write that command. */
interface Misplaced {
  text: string;
  advice?: string;
}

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

  while (takeOption(input, words, now));
  const because = words.findIndex((word) => /^because$/i.test(word));
  const hasBecause = because === 0;
  const unmarked = because < 0 ? words : words.slice(0, because);
  const unknown =
    argumentInReason(input, unmarked, deployment) ??
    optionInProse(input, words.join(' ')) ??
    (NEEDS_BECAUSE.includes(action) && unmarked[0] ? { text: unmarked[0] } : undefined);
  if (unknown) {
    const sentences = [
      `Did not understand ${quoted(unknown.text)}.`,
      unknown.advice,
      unmarked.length > 0 && 'If it is part of the reason, put "because" before the reason.',
      `Use: ${action} ${USAGE[action][0]}`,
    ];
    throw new InputError(sentences.filter(Boolean).join(' '));
  }
  if (hasBecause) words.shift();
  input.reason = words.join(' ') || undefined;
  return parseCommandInput(input, deployment);
}

/** Moves one AMI ID, flag or end of a pause from the front of `words` into `input`. False if there is none. */
function takeOption(input: CommandInput, words: string[], now: number): boolean {
  const { action } = input;
  if (action === 'pause' && input.until === undefined) {
    input.until = takePauseEnd(words, now);
    if (input.until !== undefined) return true;
  }
  if (action === 'rollback' && /^(--)?to ami-/i.test(words.join(' '))) words.shift();
  const word = words[0]?.toLowerCase() ?? '';
  const flag = FLAGS.find(({ name, actions }) => word.replace(/^--/, '') === name && actions.includes(action));
  if (flag) input[flag.field] = true;
  else if (word.startsWith('ami-') && input.imageId === undefined) input.imageId = word;
  else return false;
  words.shift();
  return true;
}

/**
 * Checks the words of a reason that no "because" introduces. They may hold nothing that could be an argument, since
 * the command would run without it and do something other than what was asked.
 */
function argumentInReason(input: CommandInput, words: string[], { fleets }: Deployment): Misplaced | undefined {
  const find = (pattern: RegExp): string | undefined => pattern.exec(words.join(' '))?.[0];
  const otherFleet = words
    .flatMap((word) => word.match(/[\w-]+/g) ?? [])
    .find((word) => input.fleet && word !== input.fleet && fleets.some(({ name }) => name === word));
  const candidates = [
    { text: find(LEADING_OPTION) ?? find(OPTION) },
    { text: input.action === 'pause' && find(PAUSE_END), advice: 'Give one duration, such as 1h30m, after the fleet.' },
    { text: input.action === 'resume' && find(PAUSE_END) },
    {
      text: input.action === 'rollback' && find(ROLLBACK_TARGET),
      advice: 'Name the AMI to go back to, or nothing to undo the last refresh.',
    },
    { text: otherFleet, advice: 'Send one command for each fleet.' },
  ];
  return candidates.find((candidate): candidate is typeof candidate & Misplaced => Boolean(candidate.text));
}

/**
 * Checks the whole reason, also after "because". There the words are prose, so an option counts only if it has its
 * dashes or ends the command.
 */
function optionInProse({ action, until }: CommandInput, reason: string): Misplaced | undefined {
  const endings = [
    OPTION_NAME,
    DASHED,
    ...FLAGS.filter(({ actions }) => actions.includes(action)).map(({ name }) => name),
    ...(action === 'pause' && until === undefined ? [String.raw`(?:for|until) \d\S*`] : []),
  ];
  const atEnd = new RegExp(String.raw`(?<!\S)(?:${endings.join('|')})$`, 'i');
  const text = (OWN_DASHED_OPTION.exec(reason) ?? atEnd.exec(reason))?.[0];
  return text ? { text, advice: 'Put options before the reason, or reword the reason.' } : undefined;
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
