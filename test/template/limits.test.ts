import { describe, expect, it } from 'vitest';
import { render } from './render.ts';

const MEGABYTE = 1024 * 1024;

const wrap = (open: string, inner: string, close: string, times: number): string =>
  open.repeat(times) + inner + close.repeat(times);
const loops = (times: number, body: string): string => wrap('%{ for i in range(1000) }', body, '%{ endfor }', times);
const doubling = (next: string): string => wrap(`%{ for a in [${next}] }`, '', '%{ endfor }', 40);

describe('size', () => {
  it('allows a file of 1 MB and no more', () => {
    expect(render('a'.repeat(MEGABYTE))).toHaveLength(MEGABYTE);
    expect(() => render('a'.repeat(MEGABYTE + 1))).toThrow(/^boot\.tpl:1:1: .*1 MB/);
  });

  it.each([
    ['a loop', loops(3, 'text')],
    ['a loop of wide characters', loops(2, 'é')],
    ['a string that doubles', doubling('"${a}${a}"')],
    ['a value that shares its halves', doubling('[a, a]')],
    ['a width', '${try(format("%9999999999d", 1), "")}'],
    ['an indent', '${indent(9999999999, "\\n")}'],
    ['a product', '${length(setproduct(range(1000), range(1000), range(1000)))}'],
    ['a replacement', '${replace(format("%9000s", a), " ", format("%9000s", a))}'],
  ])('refuses %s that makes over 1 MB', (_, template) => {
    expect(() => render(template, { a: 'x' })).toThrow(/^boot\.tpl:1:\d+: .*1 MB/);
  });
});

describe('nesting', () => {
  it.each<[string, (depth: number) => string]>([
    ['directives', (depth) => wrap('%{ if true }', '1', '%{ endif }', depth)],
    ['parentheses', (depth) => `\${${wrap('(', '1', ')', depth)}}`],
    ['calls', (depth) => `\${${wrap('abs(', '1', ')', depth)}}`],
    ['strings', (depth) => `\${${wrap('"${', '1', '}"', depth)}}`],
    ['signs', (depth) => `\${${'-'.repeat(depth)}1}`],
    ['JSON', (depth) => `\${length(jsondecode("${wrap('[', '1', ']', depth)}"))}`],
    ['YAML', (depth) => `\${length(yamldecode("${'- '.repeat(depth)}1"))}`],
  ])('allows 100 levels of %s, and refuses far more without running out of stack', (_, make) => {
    expect(render(make(100))).toBe('1');
    for (const depth of [102, 20_000]) expect(() => render(make(depth))).toThrow(/^boot\.tpl:1:\d+: .*100 levels/);
  });

  it('does not count a long chain of operators', () => {
    expect(render(`\${0${' + 1'.repeat(50_000)}}`)).toBe('50000');
  });
});

describe('work', () => {
  it('refuses a loop that makes nothing, and starts afresh for the next template', () => {
    expect(() => render(loops(3, ''))).toThrow(/^boot\.tpl:1:\d+: .*work limit/);
    expect(render(loops(1, 'a'))).toHaveLength(1000);
  });

  it('refuses a pattern that reads the rest of the text for every match, but not one that has as many matches', () => {
    const text = `${'a'.repeat(2000)} b`;
    expect(() => render('${replace(text, "/c{500}|a*b|a/", "")}', { text })).toThrow(/work limit/);
    expect(render('${replace(text, "/c{500}|a|b+/", "")}', { text })).toBe(' ');
  });

  it('refuses a number that outgrows the range', () => {
    expect(() => render(doubling('a * a'), { a: 10 })).toThrow(/not supported/);
  });

  it('stays within the limit when a loop looks things up in a large list', () => {
    const hosts = Array.from({ length: 20_000 }, (_, index) => `h${index}`);
    const template = '%{ for i, h in hosts }${contains(hosts, h) && i < length(hosts) ? "." : hosts[i]}%{ endfor }';
    expect(render(template, { hosts })).toBe('.'.repeat(hosts.length));
  });
});
