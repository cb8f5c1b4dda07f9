// Parses YAML for the lint as cloud-init does. cloud-init reads YAML with PyYAML, which accepts some text that the
// standard does not, and the other way round.
import { type Document, isCollection, parseDocument, type Scalar, visit, type YAMLError } from 'yaml';
import { reasonOf } from '../../config/yaml-document.ts';
import { type Boot, type SourceText, sourceAt, sourceOn } from './boot.ts';

export interface YamlReader {
  /** The lint's model of the user data, to which commands and findings are added. */
  boot: Boot;
  lineOf(node: unknown): number;
  /** Follows an alias. */
  resolve(node: unknown): unknown;
}

/** A scalar's text, with its line numbers. Only a `|` block keeps its lines. Any other counts as being on one line. */
export function sourceOf(scalar: Scalar, { lineOf }: YamlReader): SourceText {
  const text = typeof scalar.value === 'string' ? scalar.value : (scalar.source ?? '');
  return scalar.type === 'BLOCK_LITERAL' ? sourceAt(text, lineOf(scalar) + 1) : sourceOn(text, lineOf(scalar));
}

interface YamlProblem {
  reason: string;
  offset: number;
  /** False where PyYAML may well read it. */
  isCertain: boolean;
}

/**
 * To PyYAML a lone dash between brackets is a word, unless a space follows. Our parser rejects it, so it is swapped for
 * a private character while parsing. That has the same length, so offsets stay right.
 */
const LONE_DASH = /(?<=[[,]\s{0,80})-(?=[,\]])/g;
const STAND_IN = '\uE000';

// PyYAML reads YAML 1.1, and lets a repeated key win.
const parse = (text: string): Document.Parsed =>
  parseDocument(text, { version: '1.1', uniqueKeys: false, prettyErrors: false });

/** Whether PyYAML may accept the text in spite of this error from our stricter parser. */
function mayPass({ message }: YAMLError, text: string): boolean {
  const count = (character: string): number => text.split(character).length - 1;
  // Brackets and quotes may run on over lines that are not indented, and a block's "|" may have a line to itself.
  if (/^Flow .* sufficiently indented/.test(message)) return count('[') === count(']') && count('{') === count('}');
  const quote = /^Missing closing (["'])quote/.exec(message)?.[1];
  return quote === undefined ? /^ *(?:[|>][-+]? *$|&)/m.test(text) : count(quote) % 2 === 0;
}

function whyNotPlain(word: string, isInFlow: boolean): string | undefined {
  if (word === '=') return 'a lone "=" needs quotes';
  return isInFlow && /^:|.\?/.test(word) ? 'between brackets, a "?" or a leading ":" needs quotes' : undefined;
}

/** The first thing that the YAML standard allows and PyYAML does not. */
function findPyYamlOnlyProblem(document: Document.Parsed, text: string): YamlProblem | undefined {
  const problems: YamlProblem[] = [];
  const add = (reason: string | undefined, offset = 0): void => {
    if (reason) problems.push({ reason, offset, isCertain: true });
  };
  const anchors = new Set<string>();
  let outsideQuotes = '';
  visit(document, {
    Alias: (_, { source, range }) => add(anchors.has(source) ? undefined : 'a leading "*" needs quotes', range?.[0]),
    Value(key, node, path) {
      const [start = 0, end = 0] = node.range ?? [];
      if (node.anchor) anchors.add(node.anchor);
      if (isCollection(node)) add(key === 'key' ? 'a value that starts with "{{" needs quotes' : undefined, start);
      else if (node.type !== 'PLAIN')
        outsideQuotes += text.slice(outsideQuotes.length, start) + ' '.repeat(end - start);
      else if (key === 'key' && start === end) add(text[start] === ':' ? 'a lone ":" needs quotes' : undefined, start);
      else if (!node.tag && key !== 'key') {
        const isInFlow = path.some((parent) => isCollection(parent) && parent.flow);
        add(whyNotPlain(text.slice(start, end), isInFlow), start);
      }
    },
  });
  const code = (outsideQuotes + text.slice(outsideQuotes.length)).replace(/#.*/g, (comment) =>
    ' '.repeat(comment.length),
  );
  if (code.includes('\t')) add('a tab outside quotes', code.indexOf('\t'));
  return problems[0];
}

export function parseLikePyYaml(text: string): { document: Document.Parsed; problem?: YamlProblem } {
  const document = parse(text.replace(LONE_DASH, STAND_IN));
  const problem =
    document.errors.find(({ message }) => !message.startsWith('Comments must be separated')) ??
    document.warnings.find(({ code, message }) => code === 'TAG_RESOLVE_FAILED' && !message.endsWith('python/unicode'));
  if (problem) {
    return {
      document,
      problem: { reason: reasonOf(problem), offset: problem.pos[0], isCertain: !mayPass(problem, text) },
    };
  }
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string') scalar.value = scalar.value.replaceAll(STAND_IN, '-');
    },
  });
  return { document, problem: findPyYamlOnlyProblem(document, text) };
}
