import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../core/model/errors.ts';
import type { Bundle } from '../../infra/portable/service.ts';

/** This file lists what synth wrote. The next run may replace or delete only those files. */
const MANIFEST_FILE = 'generated-files.txt';
const WITHIN_FOLDER = /^(?:[\w-]+\/)?[\w-]+\.\w+$/;

export function replaceGenerated(folder: string, bundle: Bundle): void {
  if (existsSync(folder) && !statSync(folder).isDirectory()) {
    throw new InputError(`--out: ${folder} is a file. Name a folder.`);
  }
  const listPath = join(folder, MANIFEST_FILE);
  const listed = existsSync(listPath) ? readFileSync(listPath, 'utf8').split(/\r?\n/) : [];
  const earlier = listed.filter((name) => WITHIN_FOLDER.test(name));
  const names = [...bundle.keys()];
  const foreign = names.filter((name) => !earlier.includes(name) && existsSync(join(folder, name)));
  if (foreign.length > 0) {
    throw new InputError(
      `Nothing was written: synth did not make ${foreign.join(', ')} in ${folder}. Give --out a folder of its own.`,
    );
  }

  const write = (name: string, content: string | Uint8Array): void => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  };
  const list = (files: string[]): void => write(MANIFEST_FILE, `${[...new Set(files)].sort().join('\n')}\n`);
  // List the old and the new files before writing any, so that an interrupted run can be repeated.
  list([...earlier, ...names]);
  for (const [name, content] of bundle) write(name, content);
  for (const name of earlier) if (!bundle.has(name)) rmSync(join(folder, name), { force: true });
  list(names);
}
