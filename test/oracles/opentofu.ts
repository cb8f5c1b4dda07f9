// Compares the template evaluator with OpenTofu on generated templates. It is not part of `npm test`.
//
//   npx tsx test/oracles/opentofu.ts [count] [seed]
//
// It needs `tofu` on PATH, and no provider or network. It prints each disagreement and exits with 1 if there is one.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { renderWithVarsFile, TemplateError } from '../../core/user-data/template/index.ts';
import { mixedTypes, specialCall } from '../template/function-inputs.ts';
import { expressionTemplate, fill, layout, tokenSoup, VARS_JSON } from '../template/generate.ts';

/** `range` makes at most 1,024 numbers. */
const BATCH_SIZE = 1000;

const anyTemplate = fc.oneof(
  { weight: 8, arbitrary: expressionTemplate },
  { weight: 7, arbitrary: fill`\${jsonencode(${specialCall})}` },
  { weight: 4, arbitrary: fill`\${jsonencode(${mixedTypes})}` },
  { weight: 4, arbitrary: layout },
  tokenSoup,
);

/** Gives null for each template that OpenTofu rejects. The answer travels as base64, which the console leaves alone. */
function renderWithTofu(templates: readonly string[]): (string | null)[] {
  const directory = mkdtempSync(join(tmpdir(), 'fleet-refresh-oracle-'));
  try {
    for (const [index, template] of templates.entries()) writeFileSync(join(directory, `${index}.tpl`), template);
    writeFileSync(join(directory, 'vars.json'), VARS_JSON);
    writeFileSync(join(directory, 'tofurc'), '');
    const render = 'base64encode(templatefile("${i}.tpl", jsondecode(file("vars.json"))))';
    const output = execFileSync('tofu', ['console'], {
      cwd: directory,
      input: `base64encode(jsonencode([for i in range(${templates.length}) : try(${render}, null)]))`,
      env: { PATH: process.env.PATH, TF_CLI_CONFIG_FILE: join(directory, 'tofurc') },
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    const decode = (base64: string): string => Buffer.from(base64, 'base64').toString();
    const results: (string | null)[] = JSON.parse(decode(JSON.parse(output)));
    return results.map((result) => result && decode(result));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

function renderHere(template: string): string | TemplateError {
  try {
    return renderWithVarsFile(Buffer.from(template), 'a.tpl', Buffer.from(VARS_JSON), 'vars.json');
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw new Error(`Crashed on ${JSON.stringify(template)}`, { cause: error });
  }
}

function verdict(ours: string | TemplateError, theirs: string | null): keyof typeof counts {
  if (typeof ours === 'string') return ours === theirs ? 'same bytes' : 'disagreed';
  if (theirs === null) return 'both rejected';
  return ours.message.includes('not supported') ? 'refused as not supported' : 'disagreed';
}

const [count = 5000, seed = 1] = process.argv.slice(2).map(Number);
const templates = [...new Set(fc.sample(anyTemplate, { numRuns: count, seed, unbiased: true }))];
const counts = { 'same bytes': 0, 'both rejected': 0, 'refused as not supported': 0, disagreed: 0 };

for (let start = 0; start < templates.length; start += BATCH_SIZE) {
  const batch = templates.slice(start, start + BATCH_SIZE);
  const expected = renderWithTofu(batch);
  for (const [index, template] of batch.entries()) {
    const [ours, theirs = null] = [renderHere(template), expected[index]];
    const outcome = verdict(ours, theirs);
    counts[outcome]++;
    if (outcome === 'disagreed' || outcome === 'refused as not supported') {
      console.log(JSON.stringify({ outcome, template, theirs, ours: typeof ours === 'string' ? ours : ours.message }));
    }
  }
}

console.log(`${templates.length} different templates:`, counts);
process.exitCode = counts.disagreed > 0 ? 1 : 0;
