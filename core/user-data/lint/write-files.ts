// Reads the items of cloud-config's write_files for the lint: what each writes, and mistakes in its keys. Both go into
// `boot`, the lint's model of what the user data does. UNKNOWN_TEXT stands for content that only the instance knows.
import { isMap, isScalar, isSeq, type YAMLMap } from 'yaml';
import { textOf } from '../content.ts';
import { type SourceText, sourceOn, UNKNOWN_TEXT } from './boot.ts';
import { lintError, lintWarning } from './finding.ts';
import { checkFileContent, checkSetting, isLiteralFile } from './placeholders.ts';
import { sourceOf, type YamlReader } from './pyyaml.ts';

const RULE = 'cloud-config-invalid';
const KEYS = ['path', 'content', 'source', 'owner', 'permissions', 'encoding', 'append', 'defer', '<<'];

function likelyMistakeIn(file: YAMLMap): string | undefined {
  const stray = file.items.map(({ key }) => String(key)).find((key) => !KEYS.includes(key) && !key.includes('<<'));
  if (stray) return `cloud-init ignores "${stray}" in a write_files item. Check its spelling and its indentation.`;
  const mode = file.get('permissions', true);
  if (isScalar(mode) && typeof mode.value === 'number' && /^[67][0-7][0-7]$/.test(mode.source ?? ''))
    return `YAML reads ${mode.source} as a decimal number, which gives the file another mode. Write '0${mode.source}'.`;
  const content = file.get('content');
  if (/b(?:ase)?64/i.test(String(file.get('encoding'))) && typeof content === 'string' && /[^\w+/=\s\0]/.test(content))
    return 'The encoding says base64, and the content is not. Encode it, or leave the encoding out.';
  return undefined;
}

function contentToWrite(file: YAMLMap, reader: YamlReader): SourceText {
  const content = reader.resolve(file.get('content', true));
  if (!isScalar(content)) return sourceOn(file.has('source') ? UNKNOWN_TEXT : '', reader.lineOf(file));
  const source = sourceOf(content, reader);
  if (content.value instanceof Uint8Array || /b(?:ase)?64/i.test(String(file.get('encoding')))) {
    return sourceOn(textOf(Buffer.from(source.text, 'base64')), reader.lineOf(content));
  }
  // Look for placeholders that nothing has filled in. In a file that no program expands, a shell variable is one too.
  const check = isLiteralFile(String(file.get('path')), source.text) ? checkSetting : checkFileContent;
  check(source, reader.boot);
  return source;
}

export function readFile(file: unknown, reader: YamlReader): void {
  const { boot, lineOf } = reader;
  const path = isMap(file) ? reader.resolve(file.get('path', true)) : undefined;
  if (!isMap(file) || !isScalar(path)) {
    if (isMap(file) && file.has('<<')) return;
    const message = 'This write_files item has no path, so cloud-init cannot write it. Give it "path" and "content".';
    boot.findings.push(lintError(RULE, lineOf(file), message));
    return;
  }
  const content = reader.resolve(file.get('content', true));
  if (isMap(content) || isSeq(content) || (isScalar(content) && typeof content.value === 'number')) {
    const message = 'This content is not text, so cloud-init fails to write the file. Start it with "content: |".';
    boot.findings.push(lintError(RULE, lineOf(content), message));
  }
  const mistake = likelyMistakeIn(file);
  if (mistake) boot.findings.push(lintWarning(RULE, lineOf(file), mistake));
  const write = { path: String(path.value), conditional: false, stage: 'write_files' } as const;
  // Recorded as a shell redirection is: one write opens the file, and may empty it, and a second adds the content.
  boot.writes.push(
    { ...write, source: sourceOn('', lineOf(path)), replaces: file.get('append') !== true },
    { ...write, source: contentToWrite(file, reader), replaces: false },
  );
}
