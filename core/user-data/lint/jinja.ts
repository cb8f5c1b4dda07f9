// Reads user data with a jinja header for the lint. cloud-init renders it on the instance, so what jinja fills in is
// unknown here, and may be any text. UNKNOWN_TEXT stands for it. Mistakes go into `boot.findings`, and text that the
// lint cannot follow into `boot.unread`.
import { type Boot, linesOf, locator, type SourceText, UNKNOWN_TEXT } from './boot.ts';
import { type LintFinding, lintError } from './finding.ts';

const TAG = /\{\{[\s\S]*?(?:\}\}+|$)|\{#[\s\S]*?(?:#\}|$)|\{%[\s\S]*?(?:%\}|$)/g;
const CLOSING: Record<string, string> = { '{{': '}}', '{#': '#}', '{%': '%}' };
const RAW = /\{%[-+]? *raw *-?%\}[\s\S]*?(?:\{%[-+]? *endraw *-?%\}|$)/g;
/** Findings of these rules are dropped where jinja fills in text, since that text may make the line valid. */
const ABOUT_FORM: LintFinding['rule'][] = [
  'cloud-config-invalid',
  'shell-syntax',
  'no-header',
  'unresolved-placeholder',
];

const lineBreaks = (text: string): string => text.replace(/[^\n]/g, '');

function whyNotRendered(text: string): { reason: string; offset: number } | undefined {
  const open: { word: string; offset: number }[] = [];
  const code = text.replace(RAW, (raw) => raw.replace(/[^\n]/g, ' '));
  for (const { 0: tag, index: offset } of code.matchAll(TAG)) {
    const opening = tag.slice(0, 2);
    if (!tag.endsWith(CLOSING[opening] ?? '')) return { reason: `this "${opening}" is never closed`, offset };
    if (/^\{\{-? *(?:json )?\.[A-Za-z]/.test(tag)) return { reason: "this is a Go template's tag", offset };
    const [, end, word] = /^\{%[-+]?\s*(end)?(if|for)\b/.exec(tag) ?? [];
    if (word && !end) open.push({ word, offset });
    else if (word && open.pop()?.word !== word) return { reason: `this "end${word}" ends no "${word}"`, offset };
  }
  const unclosed = open.pop();
  return unclosed && { reason: `this "${unclosed.word}" has no "end${unclosed.word}"`, offset: unclosed.offset };
}

/** `read` gets the text after the jinja header, with each expression unknown. */
export function readJinja(source: SourceText, boot: Boot, read: (rendered: SourceText) => void): void {
  const body = { text: source.text.slice(source.text.indexOf('\n') + 1), lineOf: (n: number) => source.lineOf(n + 1) };
  const mistake = whyNotRendered(body.text);
  if (mistake) {
    const message =
      `jinja cannot render this, since ${mistake.reason}, so cloud-init runs none of it. ` +
      'Correct it, or put text that is not for jinja between {% raw %} and {% endraw %}.';
    boot.findings.push(lintError('unresolved-placeholder', locator(body)(mistake.offset), message));
  }
  // With statements, any line may be left out or repeated.
  if (mistake || body.text.includes('{%')) {
    boot.unread.push(body.text);
    return;
  }
  const text = body.text.replace(TAG, (tag) => (tag.startsWith('{#') ? '' : UNKNOWN_TEXT) + lineBreaks(tag));
  const filled = linesOf({ ...body, text }).filter((line) => line.text.includes(UNKNOWN_TEXT));
  const mayAddLines = filled.some((line) => line.text.trim() === UNKNOWN_TEXT) || /\{\{[^}\n]{0,200}\n/.test(body.text);
  const lines = new Set(filled.map(({ line }) => line));
  const known = new Set(boot.findings);
  read({ ...body, text });
  if (mayAddLines) boot.unread.push(UNKNOWN_TEXT);
  boot.findings = boot.findings.filter(
    (finding) => known.has(finding) || !ABOUT_FORM.includes(finding.rule) || !(mayAddLines || lines.has(finding.line)),
  );
}
