import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../cli/program.ts';

const pages = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];
const read = (page: string): string => readFileSync(page, 'utf8');
const prose = (page: string): string => read(page).replace(/^ *```.*?^ *```/gms, '');

const program = createProgram();
const flagsOf = new Map(program.commands.map((command) => [command.name(), command.options.map(({ long }) => long)]));

/** The anchors of a page's headings, as GitHub makes them. */
function anchorsOf(page: string): string[] {
  return [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** The words after `fleet-refresh`, where that begins a line of code, a code span or a stage of a pipe. */
function commandLinesOf(text: string): string[][] {
  const blocks = [...text.matchAll(/^ *```sh\n(.*?)^ *```/gms)].flatMap(([, code]) => code.split(/[\n|]|&&/));
  const spans = [...text.matchAll(/`([^`\n]+)`/g)].map(([, code]) => code);
  return [...blocks, ...spans].flatMap((code) => {
    const words = /^\s*(?:npx )?fleet-refresh ([^#]+)/.exec(code)?.[1];
    return words ? [words.trim().split(/\s+/)] : [];
  });
}

function isKnown([name, ...words]: string[]): boolean {
  if (['help', '--help', '--version'].includes(name)) return true;
  const flags = flagsOf.get(name);
  return flags !== undefined && words.every((word) => !word.startsWith('--') || [...flags, '--help'].includes(word));
}

test.each(pages)('the links of %s resolve', (page) => {
  const links = [...prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  const broken = links.filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('command lines in the docs and in --help use commands and flags that exist', () => {
  let help = '';
  for (const command of [program, ...program.commands])
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const lines = [...pages.map(read), `\`\`\`sh\n${help}\`\`\``].flatMap(commandLinesOf);
  expect(lines.length).toBeGreaterThan(80);
  expect(lines.filter((words) => !isKnown(words))).toEqual([]);
});

test('the reference names every command and flag, and the README links every page', () => {
  const names = [...flagsOf].flat(2);
  expect(names.filter((name) => !new RegExp(`\`${name}[ \`]`).test(read('docs/commands.md')))).toEqual([]);
  expect(pages.slice(1).filter((page) => !read('README.md').includes(`](${page}`))).toEqual([]);
});
