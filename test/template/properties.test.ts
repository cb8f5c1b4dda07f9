import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  checkTemplate,
  escapeTemplate,
  renderWithVarsFile,
  TemplateError,
} from '../../core/user-data/template/index.ts';
import { specialCall } from './function-inputs.ts';
import { expressionTemplate, fill, layout, run, tokenSoup, VARS_JSON } from './generate.ts';
import { render } from './render.ts';

const SETTINGS = { seed: 3, numRuns: 600 };
const NAMES = Object.keys(JSON.parse(VARS_JSON));

function outcome(source: Uint8Array): string | TemplateError {
  try {
    return renderWithVarsFile(source, 'a.tpl', Buffer.from(VARS_JSON), 'vars.json');
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
}

const withGap = fc
  .tuple(fc.oneof(layout, expressionTemplate), fc.nat(60), fc.nat(4))
  .map(([template, at, length]) => template.slice(0, at) + template.slice(at + length));

describe('any input renders or gives an error with a place inside the file', () => {
  it.each<[string, fc.Arbitrary<string | Uint8Array>]>([
    ['bytes', fc.uint8Array()],
    ['tokens in any order', tokenSoup],
    ['layouts', layout],
    ['expressions', expressionTemplate],
    ['calls', fill`\${jsonencode(${specialCall})}`],
    ['templates with a piece missing', withGap],
  ])('%s', (_, inputs) => {
    const isPlaced = (input: string | Uint8Array): void => {
      const source = Buffer.from(input);
      const result = outcome(source);
      const checked = checkTemplate(source, 'a.tpl', NAMES);
      const lines = source.toString().split('\n');
      for (const { message, line, column } of typeof result === 'string' ? checked : [result, ...checked]) {
        expect(message).toMatch(new RegExp(`^a\\.tpl:${line}:${column}: \\S`));
        expect(column).toBeLessThanOrEqual((lines[line - 1]?.length ?? -1) + 1);
      }
    };
    fc.assert(fc.property(inputs, isPlaced), SETTINGS);
  });
});

it('renders escaped text as that text', () => {
  const text = run(fc.constantFrom(...'$$%%{{}~a"\\\n\r\uFEFF'), 10);
  fc.assert(
    fc.property(text, (original) => render(escapeTemplate(original)) === original),
    { ...SETTINGS, numRuns: 5000 },
  );
});

it('computes with whole numbers exactly, far past 2^53', () => {
  const whole = fc.bigInt({ min: 1n, max: 2n ** 200n });
  fc.assert(
    fc.property(whole, whole, (a, b) => {
      expect(render(`\${${a} * ${b} - ${a}} \${${a} % ${b}}`)).toBe(`${a * b - a} ${a % b}`);
    }),
    SETTINGS,
  );
});

it('reads back what it writes as JSON and as YAML', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 3 }), (json) => {
      const vars = { value: JSON.parse(JSON.stringify(json)) };
      expect(render('${jsondecode(jsonencode(value)) == value} ${yamldecode(yamlencode(value)) == value}', vars)).toBe(
        'true true',
      );
    }),
    SETTINGS,
  );
});
