import { describe, expect, it } from 'vitest';
import { renderWithVarsFile } from '../../core/user-data/template/index.ts';
import { render } from './render.ts';

const VARS = { name: 'web', ports: [80, 443], on: true };

// Each expected text is what OpenTofu 1.11.5 gave.
describe('text and directives', () => {
  it.each([
    ['escapes', '$${A:-b} %%{c} $$$${d} $$ 5% \\n$', '${A:-b} %{c} $$${d} $$ 5% \\n$'],
    ['if and else', '%{ if !on }a%{ else }b%{ endif }', 'b'],
    [
      'a loop variable that hides another',
      '%{ for i, name in ports }${i}=${name} %{ endfor }${name}',
      '0=80 1=443 web',
    ],
    ['~ on indented directives', 'p:\n  %{~ for p in ports ~}\n  - ${p}\n  %{~ endfor ~}\n', 'p:\n  - 80\n  - 443\n'],
    ['~ within one line only', 'a\n\n${~ name ~} \n\n b', 'a\nweb\n b'],
    ['~ after a percent sign', '5% \n${~ name}', '5% web'],
    ['a Windows file', '\uFEFFa\r\n%{ if on ~}\r\nb\r\n%{ endif ~}\r\n', 'a\r\nb\r\n'],
    ['a lone carriage return', '${name}\r${name}', 'web\r${name}'],
    ['an indented heredoc', '${<<-E\n    a\n\n     ${name}\n  E\n}', 'a\n\n web\n'],
    ['comments', '${ # one }\n name /* two */ }', 'web'],
    ['composed output', 'e${"\\u0301"}', '\u00e9'],
    ['a failure in an untaken branch', '%{ if !on }${file("x")}${ports[9]}%{ endif }ok', 'ok'],
  ])('%s', (_, template, expected) => {
    expect(render(template, VARS)).toBe(expected);
  });
});

describe('variables', () => {
  it('keeps every digit of a number in a Windows-saved variables file', () => {
    const vars = Buffer.from('\uFEFF{\r\n"id": 123456789012345678901, "share": 0.10}\r\n');
    expect(renderWithVarsFile(Buffer.from('${id + 1} ${share}'), 'a.tpl', vars, 'a.json')).toBe(
      '123456789012345678902 0.1',
    );
  });

  it('reads a JavaScript number as the digits that it prints as', () => {
    expect(render('${a + b} ${c}', { a: 0.1, b: 0.2, c: 1e21 })).toBe('0.3 1000000000000000000000');
  });

  it('does not read a value as a template', () => {
    expect(render('${a}.', { a: '${b} %{ if' })).toBe('${b} %{ if.');
  });

  it.each(['${constructor}', '${tags.constructor}', '${tags["__proto__"]}', '${toString()}', '${ports.length}'])(
    'gives %s no way into JavaScript',
    (template) => {
      expect(() => render(template, { tags: {}, ports: [] })).toThrow(/^boot\.tpl:1:\d+: /);
    },
  );
});
