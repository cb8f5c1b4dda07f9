import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { replaceGenerated } from '../../cli/stack/generated.ts';
import { folderWith, runCli } from '../support/cli.ts';
import { Scenario } from '../support/scenario.ts';

function filesIn(folder: string): Record<string, string> {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path.slice(folder.length + 1), readFileSync(path, 'latin1')]));
}

test('a module has the same bytes in any folder and time zone, however its fleet file was saved', async () => {
  const fleetFile = JSON.stringify(new Scenario().config, null, 2);
  const saved = { UTC: fleetFile, 'Pacific/Auckland': `\uFEFF${fleetFile.replaceAll('\n', '\r\n')}` };
  const [first, second] = await Promise.all(
    Object.entries(saved).map(async ([TZ, text]) => {
      const folder = folderWith(new Scenario());
      writeFileSync(join(folder, 'fleets.yaml'), text);
      const exit = await runCli(folder, ['synth', '--format', 'terraform', '--out', 'module'], { TZ });
      expect(exit).toMatchObject({ status: 0, stdout: expect.stringContaining('source = "./module"') });
      return filesIn(join(folder, 'module'));
    }),
  );
  expect(Object.keys(first).filter((name) => first[name] !== second[name])).toEqual([]);
  expect(first['main.tf']).toMatch(/"\$\{path.module\}\/\.\.\/fleets.yaml".*\/boot.sh.tpl" = "[0-9a-f]{64}"/s);
  expect(
    Object.keys(first).filter(
      (name) => /\.tf$/.test(name) && /\d{12}"|us-east-1/.test(first[name].replace(/"\w{64}"/g, '')),
    ),
  ).toEqual([]);
});

describe('the output folder', () => {
  const bundle = (...names: string[]) => new Map(names.map((name) => [name, 'generated']));

  test("loses what an earlier run wrote and this one does not, and keeps the user's files", () => {
    const folder = folderWith();
    writeFileSync(join(folder, 'own.tf'), 'own');
    replaceGenerated(folder, bundle('main.tf', 'api.tf', 'assets/old.zip'));
    replaceGenerated(folder, bundle('main.tf', 'assets/new.zip'));
    expect(Object.keys(filesIn(folder)).sort()).toEqual(['assets/new.zip', 'generated-files.txt', 'main.tf', 'own.tf']);
  });

  test("is left as it is when a file of the user's is in the way", () => {
    const folder = folderWith();
    writeFileSync(join(folder, 'main.tf'), 'own');
    expect(() => replaceGenerated(folder, bundle('api.tf', 'main.tf'))).toThrow('synth did not make main.tf');
    expect(() => replaceGenerated(join(folder, 'main.tf'), bundle())).toThrow('is a file');
    expect(filesIn(folder)).toEqual({ 'main.tf': 'own' });
  });

  test('is the only place from which generated-files.txt can have a file deleted', () => {
    const folder = folderWith();
    mkdirSync(join(folder, 'out'));
    writeFileSync(join(folder, 'own.tf'), 'own');
    writeFileSync(join(folder, 'out', 'generated-files.txt'), '../own.tf\n');
    replaceGenerated(join(folder, 'out'), bundle('main.tf'));
    expect(existsSync(join(folder, 'own.tf'))).toBe(true);
  });
});
