import { describe, expect, it } from 'vitest';
import { checkTemplate, renderTemplate, renderWithVarsFile } from '../../core/user-data/template/index.ts';
import { render } from './render.ts';

const VARS = { cluster: 'prod', hosts: ['a'], token: 'hunter2', unset: null };

describe('a template mistake', () => {
  it.each([
    ['a\r\n😀 ${clustr}', '2:5: There is no variable "clustr". Available variables: cluster, hosts, token, unset.'],
    ['%{ if false }${try(gone, 1)}%{ endif }', '1:20: There is no variable "gone"'],
    ['\n${hosts} ', '2:3: Text cannot hold a tuple. Use join'],
    ['${unset} ', '1:3: A null cannot be put into text'],
    ['${hosts[1]}', '1:8: The index is out of range'],
    ['${uper(cluster)}', '1:3: There is no function "uper". Did you mean "upper"?'],
    ['\n ${join(",")}', '2:4: In join(): Expected at least 2 arguments'],
    ['\n${jsondecode("[1,")}', '2:3: In jsondecode(): This is not valid JSON'],
    ['a\n%{ for h in hosts }\n', '2:1: This %{ for } has no %{ endfor }'],
    ['%{ if true }\n%{ endfor }', '2:1: Unexpected %{ endfor }'],
    ['${"a\\d"}', '1:5: \\d is not a valid escape'],
    ['${<<E\na\n', '1:3: This heredoc needs E'],
  ])('%j is reported with its position and an explanation', (template, message) => {
    expect(() => render(template, VARS)).toThrow(`boot.tpl:${message}`);
  });

  it.each(['${HOME}', '${A:-x}', '${#list[@]}', '${list[@]}', '${f%%.*}', '${p//a/b}', '${!ref}', '%{http_code}'])(
    'in shell syntax, %s, gets the escaped spelling, which renders as it',
    (shell) => {
      const escaped = shell[0] + shell;
      expect(() => render(`#!/bin/sh\necho ${shell}\nexit 0\n`, VARS)).toThrow(/^boot\.tpl:2:/);
      expect(() => render(`echo ${shell}\nexit 0\n`, VARS)).toThrow(`write ${escaped} `);
      expect(render(escaped)).toBe(shell);
    },
  );

  it.each(['${token + 1}', '%{ if token }%{ endif }', '${{a = 1}[token]}', '${cidrhost(token, 1)}'])(
    'in %s does not show the value',
    (template) => {
      expect(() => render(template, VARS)).toThrow(/^boot\.tpl:(?!.*hunter2)/);
    },
  );

  it('in the encoding is reported with its position', () => {
    expect(() => renderTemplate(Buffer.from('a\ncaf\xe9', 'latin1'), 'a.tpl', {})).toThrow(/^a\.tpl:2:4: .*UTF-8/);
  });

  it.each([
    ['{\n "a": 1,\n}', /^a\.json:3:1: This is not valid JSON/],
    ['[]', /^a\.json:1:1: The variables must be a JSON object/],
    ['{"a b": 1}', /^a\.json:1:1: "a b" cannot be a variable name/],
  ])('in the variables file %j is reported with its position there', (vars, message) => {
    expect(() => renderWithVarsFile(Buffer.from(''), 'a.tpl', Buffer.from(vars), 'a.json')).toThrow(message);
  });
});

describe("a feature in which we cannot match Terraform's output", () => {
  it.each(['file("x")', 'timestamp()', 'uuid()', 'base64gzip("x")', 'provider::aws::arn_parse("x")', 'pow(8, 0.3)'])(
    '%s is refused by name, even inside try',
    (call) => {
      const name = call.slice(0, call.indexOf('('));
      expect(() => render(`\${try(${call}, "other")}`)).toThrow(new RegExp(`1:7: .*${name}\\(\\).*not supported`));
    },
  );
});

describe('checkTemplate', () => {
  const check = (template: string): string[] =>
    checkTemplate(Buffer.from(template), 'a.tpl', ['hosts']).map(({ message }) => message);

  it('reports each unknown name once, in order', () => {
    expect(check('${file(a)}\n${a}${nosuch(b)}')).toEqual([
      expect.stringMatching(/^a\.tpl:1:3: file\(\) is not supported/),
      expect.stringMatching(/^a\.tpl:1:8: .*"a".*hosts/),
      expect.stringMatching(/^a\.tpl:2:7: .*"nosuch"/),
      expect.stringMatching(/^a\.tpl:2:14: .*"b"/),
    ]);
  });

  it('reports bad syntax', () => {
    expect(check('\n${hosts')).toEqual([expect.stringMatching(/^a\.tpl:2:/)]);
  });

  it('knows loop variables, and evaluates nothing', () => {
    expect(check('%{ for h in hosts }${try(h.a, [][0])}%{ endfor }')).toEqual([]);
  });
});
