// Validates the input of a refresh execution. Anyone with StartExecution can send it, so every mistake is reported.
import { quoted, suggest } from '../config/wording.ts';
import { IMAGE_ID } from '../model/fleet.ts';
import { TRIGGERS } from '../model/record.ts';
import type { ExecutionInput, RefreshRequest } from '../model/request.ts';

const MAX_TEXT_CHARS = 1000;

interface FieldRule {
  accepts(value: unknown): boolean;
  /** Ends the sentence "It must be". */
  expected: string;
}

const text: FieldRule = {
  accepts: (value) => typeof value === 'string' && value.length <= MAX_TEXT_CHARS,
  expected: `text of at most ${MAX_TEXT_CHARS} characters`,
};
const flag: FieldRule = { accepts: (value) => typeof value === 'boolean', expected: 'true or false, without quotes' };
const image: FieldRule = {
  accepts: (value) => typeof value === 'string' && IMAGE_ID.test(value),
  expected: 'an AMI ID such as ami-0123456789abcdef0',
};

const FIELD_RULES: Record<keyof ExecutionInput, FieldRule> = {
  fleet: { accepts: (value) => typeof value === 'string' && /^[\w.-]{1,100}$/.test(value), expected: "a fleet's name" },
  imageId: image,
  keepImage: flag,
  version: {
    accepts: (value) => Number.isSafeInteger(value) && Number(value) > 0,
    expected: "a launch template version's number, without quotes",
  },
  pinOnly: flag,
  pointBack: flag,
  leaveImageId: image,
  dryRun: flag,
  force: flag,
  ignoreQuarantine: flag,
  reason: text,
  rollback: flag,
  undoes: text,
  awaitTurn: flag,
  trialOnly: flag,
  trigger: {
    accepts: (value) => TRIGGERS.some((trigger) => trigger === value),
    expected: `one of ${TRIGGERS.join(', ')}`,
  },
  requestedBy: text,
  takeOver: text,
};

const CONFLICTS: [keyof ExecutionInput, keyof ExecutionInput, why: string][] = [
  ['trialOnly', 'rollback', 'a rollback has no trial'],
  ['awaitTurn', 'rollback', 'a rollback never waits'],
  ['keepImage', 'imageId', 'each chooses the AMI'],
  ['keepImage', 'rollback', 'a rollback restores the AMI too'],
  ['version', 'rollback', 'a rollback goes to the version that ran before'],
];

/**
 * Each of these keys asks for one repair in place of a refresh: to clean up after a dead execution, to pin groups to a
 * version number, or to point them away from a quarantined change. A repair does nothing unless the account needs it.
 * An option beside one, such as `dryRun` or `rollback`, would be ignored, so it is refused.
 */
const REPAIRS: (keyof ExecutionInput)[] = ['takeOver', 'pinOnly', 'pointBack'];
/** These only say which fleet, who asked and why, so they may go with a repair. */
const LABEL_KEYS = ['fleet', 'trigger', 'requestedBy', 'reason'];

export interface ReadInput {
  /** Holds only the valid fields, so that even a refusal's record says who asked for what. */
  request: RefreshRequest;
  /** The ID of a refresh whose execution has died. This execution then only cleans up after it. */
  takeOver?: string;
  mistakes: string[];
}

export function readInput(input: unknown): ReadInput {
  const isObject = typeof input === 'object' && input !== null && !Array.isArray(input);
  const valid: Partial<ExecutionInput> = {};
  const mistakes: string[] = [];
  for (const [key, value] of Object.entries(isObject ? input : {})) {
    const rule = Object.hasOwn(FIELD_RULES, key) ? FIELD_RULES[key as keyof ExecutionInput] : undefined;
    if (!rule)
      mistakes.push(`The execution input has an unknown key ${quoted(key)}. ${suggest(key, Object.keys(FIELD_RULES))}`);
    else if (!rule.accepts(value))
      mistakes.push(`The execution input's "${key}" is ${quoted(value)}. It must be ${rule.expected}.`);
    else Object.assign(valid, { [key]: value });
  }
  if (!isObject || !('fleet' in input))
    mistakes.push('The execution input names no fleet. Start with {"fleet": "<name>"}.');
  for (const [one, other, why] of CONFLICTS.filter(([one, other]) => valid[one] && valid[other]))
    mistakes.push(`The execution input has both "${one}" and "${other}", and ${why}. Keep one.`);
  const repair = REPAIRS.find((key) => valid[key]);
  const [option] =
    Object.entries(valid).find(([key, value]) => value && key !== repair && !LABEL_KEYS.includes(key)) ?? [];
  if (repair && option)
    mistakes.push(
      `The execution input has both "${repair}" and "${option}", and "${repair}" takes no options. Keep one.`,
    );
  if (valid.undoes && (!valid.rollback || valid.imageId))
    mistakes.push('The execution input\'s "undoes" goes with "rollback": true, and without "imageId".');
  if (valid.leaveImageId && (!valid.rollback || valid.imageId || valid.undoes))
    mistakes.push(
      'The execution input\'s "leaveImageId" goes with "rollback": true, and without "imageId" or "undoes".',
    );
  const { takeOver, ...given } = valid;
  const defaults = {
    fleet: '',
    dryRun: false,
    force: false,
    ignoreQuarantine: false,
    rollback: false,
    trialOnly: false,
    trigger: 'manual',
  } as const;
  return { request: { ...defaults, ...given }, takeOver, mistakes };
}
