// The Terraform functions that a template may call, and the reason for each one that is left out.
import { nearest } from '../../../config/wording.ts';
import { TemplateFailure, Unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';
import { collectionFunctions } from './collections.ts';
import { conversionFunctions } from './conversion.ts';
import type { TemplateFunction } from './define.ts';
import { encodingFunctions } from './encoding.ts';
import { formatFunctions } from './format.ts';
import { mapFunctions } from './maps.ts';
import { networkFunctions } from './network.ts';
import { numericFunctions } from './numeric.ts';
import { patternFunctions } from './patterns.ts';
import { setFunctions } from './sets.ts';
import { stringFunctions } from './strings.ts';
import { timeFunctions } from './time.ts';

const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map(
  Object.entries({
    ...collectionFunctions,
    ...conversionFunctions,
    ...encodingFunctions,
    ...formatFunctions,
    ...mapFunctions,
    ...networkFunctions,
    ...numericFunctions,
    ...patternFunctions,
    ...setFunctions,
    ...stringFunctions,
    ...timeFunctions,
  }),
);

/** `try` and `can` take expressions, not values, so the evaluator handles them. */
const NAMES = [...FUNCTIONS.keys(), 'try', 'can'];

const REFUSED: readonly (readonly [RegExp, string])[] = [
  [/^(templatefile|file(|exists|set|base64|md5|sha1|(base64)?sha(256|512)))$/, 'a template here reads no file'],
  [/^(abspath|pathexpand)$/, 'its result depends on the machine'],
  [/^(timestamp|plantimestamp|uuid|bcrypt)$/, 'its result differs on every run'],
  [/^base64gzip$/, "its bytes depend on the compressor in Terraform's Go version"],
  [/^rsadecrypt$/, 'it would put a private key among the variables'],
  [/^issensitive$/, 'values here carry no sensitive mark'],
  [/^provider::/, 'it needs a Terraform provider'],
];

/** What the search for a similar name costs, against the template's limit on evaluation steps. */
const SUGGESTION_WORK_STEPS = 300;

export function shortName(name: string): string {
  return name.startsWith('core::') ? name.slice('core::'.length) : name;
}

export function functionNamed(name: string): TemplateFunction | undefined {
  return FUNCTIONS.get(name);
}

/** Why a function cannot be called, if it cannot. */
export function findFunctionProblem(fullName: string): TemplateFailure | undefined {
  const name = shortName(fullName);
  if (NAMES.includes(name)) return undefined;
  const [, why] = REFUSED.find(([names]) => names.test(name)) ?? [];
  if (why) return new Unsupported(`${name}() is not supported: ${why}. Pass the value in as a variable.`);
  countWork(SUGGESTION_WORK_STEPS);
  const meant = nearest(name, NAMES);
  const advice = meant ? ` Did you mean "${meant}"?` : '';
  return new TemplateFailure(`There is no function "${name}".${advice}`);
}
