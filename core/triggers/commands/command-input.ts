// Validates the input of an operator's command, such as `start` or `rollback`. It uses no schema library, because
// loading one would slow the cold start of the Lambda function that serves Slack and the webhook.

import { findFleet } from '../../config/find-fleet.ts';
import { isTime } from '../../config/time.ts';
import { quoted, suggest } from '../../config/wording.ts';
import { InputError } from '../../model/errors.ts';
import { ACTIONS, type CommandAction, type Deployment, IMAGE_ID } from '../../model/fleet.ts';
import type { CommandInput } from './types.ts';

type Field = Exclude<keyof CommandInput, 'action'>;

const MAX_REASON_CHARS = 500;

const START_FIELDS: Field[] = ['fleet', 'imageId', 'keepImage', 'version', 'force', 'ignoreQuarantine', 'reason'];
/** The fields that each action accepts. Any other field is rejected. */
const FIELDS: Record<CommandAction, Field[]> = {
  start: [...START_FIELDS, 'awaitTurn'],
  try: [...START_FIELDS, 'awaitTurn'],
  plan: START_FIELDS,
  status: ['fleet', 'imageId'],
  approve: ['fleet', 'imageId', 'runId', 'reason'],
  reject: ['fleet', 'imageId', 'runId', 'reason'],
  cancel: ['fleet', 'runId', 'reason'],
  rollback: ['fleet', 'imageId', 'runId', 'dryRun', 'ignoreQuarantine', 'reason'],
  quarantine: ['imageId', 'rollback', 'lift', 'reason'],
  pause: ['fleet', 'until', 'reason'],
  resume: ['fleet', 'reason'],
};

const matches =
  (pattern: RegExp) =>
  (value: unknown): boolean =>
    typeof value === 'string' && pattern.test(value);
const FLAG = { accepts: (value: unknown): boolean => typeof value === 'boolean', wanted: 'true or false' };

const FIELD_RULES: Record<Field, { accepts(value: unknown): boolean; wanted: string }> = {
  fleet: { accepts: matches(/./), wanted: "a fleet's name" },
  imageId: { accepts: matches(IMAGE_ID), wanted: 'an AMI ID, such as ami-0123456789abcdef0' },
  runId: { accepts: matches(/^\S{1,80}$/), wanted: 'the ID of a refresh' },
  keepImage: FLAG,
  version: {
    accepts: (value) => Number.isSafeInteger(value) && Number(value) > 0,
    wanted: "a launch template version's number",
  },
  force: FLAG,
  ignoreQuarantine: FLAG,
  awaitTurn: FLAG,
  dryRun: FLAG,
  rollback: FLAG,
  lift: FLAG,
  until: { accepts: isTime, wanted: 'a time with its zone, such as 2030-01-31T08:00Z' },
  reason: {
    accepts: (value) => typeof value === 'string' && value.length <= MAX_REASON_CHARS,
    wanted: `text of at most ${MAX_REASON_CHARS} characters`,
  },
};

export function mayMeanEveryFleet(action: CommandAction): boolean {
  return action === 'status' || action === 'pause' || action === 'resume';
}

export function readAction(value: unknown): CommandAction {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new InputError('Expected a JSON object, such as {"action": "start", "fleet": "web"}.');
  }
  const given = 'action' in value ? value.action : undefined;
  const action = ACTIONS.find((action) => action === given);
  if (action) return action;
  const problem = given === undefined ? 'missing' : `${quoted(given)} is unknown`;
  throw new InputError(`action: ${problem}. ${suggest(typeof given === 'string' ? given : '', ACTIONS)}`);
}

/** Throws an InputError that names the field and the fix. */
export function parseCommandInput(value: unknown, deployment: Deployment): CommandInput {
  const action = readAction(value);
  const input = value as CommandInput;
  for (const [key, given] of Object.entries(input)) {
    if (key === 'action' || given === undefined) continue;
    const field = FIELDS[action].find((field) => field === key);
    if (!field) throw new InputError(`${action} takes no ${quoted(key)}. ${suggest(key, FIELDS[action])}`);
    if (!FIELD_RULES[field].accepts(given)) {
      throw new InputError(`${field}: expected ${FIELD_RULES[field].wanted}, but got ${quoted(given)}.`);
    }
  }
  if (action === 'rollback' && input.imageId && input.runId)
    throw new InputError('A rollback goes to an AMI, or undoes one refresh. Name only one of them.');
  if (action === 'quarantine') {
    if (!input.imageId) throw new InputError('imageId: missing. Name the AMI to quarantine.');
    if (input.rollback && input.lift) throw new InputError('quarantine takes either rollback or lift. Keep one.');
  } else if (input.fleet !== undefined) findFleet(deployment, input.fleet);
  else if (!mayMeanEveryFleet(action)) throw new InputError(`fleet: missing. Name the fleet to ${action}.`);
  return input;
}
