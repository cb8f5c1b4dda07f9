// Finds out whether a fleet's user data templates use a given variable. A part with `interpolate` is a template.
import type { Files, Fleet } from '../model/fleet.ts';
import { variableNames } from '../model/variables.ts';
import { checkTemplate } from './template/index.ts';

/** Whether any of the fleet's templates refers to the variable, which shows as an error when it is left out. */
export function usesVariable(name: string, fleet: Fleet, files: Files): boolean {
  const others = variableNames(fleet).filter((other) => other !== name);
  return fleet.userData.parts.some(
    ({ path, interpolate }) =>
      interpolate && checkTemplate(Buffer.from(files[path] ?? '', 'base64'), path, others).length > 0,
  );
}
