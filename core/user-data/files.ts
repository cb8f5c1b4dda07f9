// Reads the user data files and templates that a fleet file names, and checks their syntax. A template, which is a part
// with `interpolate`, has variables to fill in.
import { isAbsolute, join } from 'node:path';
import { readInputFile } from '../config/input-file.ts';
import type { Mistake, Path } from '../config/mistake.ts';
import { decodeText } from '../config/text.ts';
import { InputError } from '../model/errors.ts';
import type { Files, Fleet, UserDataPart } from '../model/fleet.ts';
import { variableNames } from '../model/variables.ts';
import { checkTemplate } from './template/index.ts';

export interface UserDataFiles {
  files: Files;
  mistakes: Mistake[];
  /** Errors whose file and line are in a template, and not in the fleet file. */
  templateErrors: string[];
}

function pathInFleetFile(fleet: Fleet, part: UserDataPart, index: number): Path {
  const within = fleet.userData.multipart ? ['parts', index] : [];
  return ['fleets', fleet.name, 'userData', ...within, part.interpolate ? 'template' : 'file'];
}

/** Reads each file once, and checks each template once for each set of variables. */
export function readUserDataFiles(fleets: Fleet[], baseDir: string): UserDataFiles {
  const contents = new Map<string, Buffer>();
  const checked = new Set<string>();
  const mistakes: Mistake[] = [];
  const templateErrors: string[] = [];

  for (const fleet of fleets) {
    const names = variableNames(fleet);
    for (const [index, part] of fleet.userData.parts.entries()) {
      const file = isAbsolute(part.path) ? part.path : join(baseDir, part.path.replaceAll('\\', '/'));
      const checkKey = JSON.stringify([part.path, part.interpolate && names, fleet.userData.multipart]);
      try {
        const bytes = contents.get(part.path) ?? readInputFile(file);
        contents.set(part.path, bytes);
        if (checked.has(checkKey)) continue;
        checked.add(checkKey);
        if (part.interpolate) for (const { message } of checkTemplate(bytes, file, names)) templateErrors.push(message);
        else if (fleet.userData.multipart) decodeText(bytes, file);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        mistakes.push({ path: pathInFleetFile(fleet, part, index), message: `cannot use ${error.message}` });
      }
    }
  }
  const files = Object.fromEntries([...contents].map(([path, bytes]) => [path, bytes.toString('base64')]));
  return { files, mistakes, templateErrors };
}
