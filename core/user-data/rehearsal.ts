// For `validate`: renders user data without AWS, using placeholders for the values that a fleet's `discover` looks up,
// such as EFS IDs and SSM parameters. That finds what a syntax check cannot: an expression that fails, user data that
// is too large, and lint findings.

import { Refusal } from '../model/errors.ts';
import type { Files, Fleet, Lookup } from '../model/fleet.ts';
import { sizeProblem } from './content.ts';
import { lintUserData } from './lint/index.ts';
import { renderUserData } from './render.ts';
import { usesVariable } from './variables.ts';

const PLACEHOLDER_ID = '0123456789abcdef0';
const PLACEHOLDER_FACTS = { region: 'us-east-1', imageId: `ami-${PLACEHOLDER_ID}` };

export interface Rehearsal {
  errors: string[];
  warnings: string[];
}

function placeholderFor(lookup: Lookup): string {
  if ('parameter' in lookup) return 'value';
  if (!('efs' in lookup)) return `${'accessPoint' in lookup ? 'fsap' : 'sg'}-${PLACEHOLDER_ID}`;
  return lookup.efs.attribute === 'id'
    ? `fs-${PLACEHOLDER_ID}`
    : `fs-${PLACEHOLDER_ID}.efs.${PLACEHOLDER_FACTS.region}.amazonaws.com`;
}

/**
 * Whether a render error may be due to a placeholder. A template may decode a parameter's value, or index a map by the
 * region, and work with the real value.
 */
function mayFailOnPlaceholder(fleet: Fleet, files: Files): boolean {
  const parameters = Object.entries(fleet.discover).flatMap(([name, lookup]) => ('parameter' in lookup ? name : []));
  return ['region', ...parameters].some((name) => usesVariable(name, fleet, files));
}

function warningsOn(bytes: Uint8Array, { cluster, userData }: Fleet): string[] {
  const tooLarge = sizeProblem(bytes);
  if (tooLarge) return [tooLarge.message];
  return lintUserData(bytes, { cluster, ignore: userData.ignoreLint }).map(({ severity, rule, line, message }) => {
    const consequence = severity === 'error' ? ' A refresh that changes the user data will refuse this.' : '';
    return `${rule} at line ${line} of the rendered user data: ${message}${consequence}`;
  });
}

export function rehearse(fleet: Fleet, files: Files): Rehearsal {
  const variables = Object.fromEntries(
    Object.entries(fleet.discover).map(([name, lookup]) => [name, placeholderFor(lookup)]),
  );
  try {
    const bytes = renderUserData(fleet, files, variables, PLACEHOLDER_FACTS);
    return { errors: [], warnings: bytes ? warningsOn(bytes, fleet).map((text) => `${fleet.name}: ${text}`) : [] };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { errors: mayFailOnPlaceholder(fleet, files) ? [] : [error.message], warnings: [] };
  }
}
