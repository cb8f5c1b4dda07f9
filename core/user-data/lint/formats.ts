// Detects the format of user data as the instance would, and hands it to that format's reader. The readers fill in a
// `Boot`: the commands that the user data runs, the files that it writes, the mistakes found, and under `unread` the
// code that could not be followed. UNKNOWN_TEXT there stands for code that the lint cannot see at all.
import { isGzip, textOf } from '../content.ts';
import {
  type Boot,
  emptyBoot,
  locator,
  type SourceText,
  type Stage,
  sourceAt,
  sourceOn,
  UNKNOWN_TEXT,
} from './boot.ts';
import { readBottlerocket } from './bottlerocket.ts';
import { readCloudConfig } from './cloud-config.ts';
import { isEc2Launch, readEc2Launch } from './ec2launch.ts';
import { lintError, lintWarning } from './finding.ts';
import { readJinja } from './jinja.ts';
import { type Entity, partsOf, readEntity } from './mime.ts';
import { isShellScript, readShell } from './shell.ts';
import { readWindows } from './windows.ts';

const MAX_MIME_DEPTH = 10;

/** cloud-init looks for these after any white space, in any letter case. */
const HEADERS: [RegExp, type: string][] = [
  [/^#!/, 'text/x-shellscript'],
  [/^#cloud-config(?!-)/i, 'text/cloud-config'],
  [/^#cloud-boothook/i, 'text/cloud-boothook'],
  [/^## *template: *jinja/i, 'text/jinja2'],
  [/^#include/i, 'text/x-include-url'],
  [/^#upstart-job/i, 'text/upstart-job'],
  [/^#(?:part-handler|cloud-config-)/i, 'text/part-handler'],
];
/** For a MIME part of one of these types, the first line of its content decides how it is read. */
const TYPED_BY_HEADER = /^(?:text\/(?:plain|x-not-multipart|x-shellscript)|application\/(?:x-)?gzip)$/;
/** MIME types that the lint cannot read, and that are no mistake. */
const UNREAD_TYPES = /^(?:application\/|text\/(?:jinja2|part-handler|cloud-config-))/;

const WINDOWS = /^\s*<(?:powershell|script|persist|powershellArguments|runAsLocalSystem|detach)>/i;
const BOTTLEROCKET = /^[ \t]*(?:\[{1,2} *["']?settings\b|["']?settings["']?(?:\.[\w."'-]+)? *=)/m;
/** Ignition, the node agents of EKS and Talos, and Cloudbase-Init. */
const FOR_ANOTHER_AGENT =
  /^\s*\{[\s\S]*"ignition"|^(?:#ps1|rem cmd)|(?:^|\n)(?:apiVersion: *["']?node\.eks\.aws|machine:\r?\n)/;

function typeByHeader(text: string): string | undefined {
  // Unlike Python's, JavaScript's white space includes the byte order mark.
  const start = text.replace(/^[ \t\r\n]+/, '');
  return HEADERS.find(([header]) => header.test(start))?.[1];
}

function isWindows(text: string): boolean {
  const hasBlock = (tag: string): boolean => [`<${tag}>`, `</${tag}>`].every((end) => text.toLowerCase().includes(end));
  return WINDOWS.test(text) || hasBlock('powershell') || hasBlock('script');
}

/** If the text is base64 of text or of gzip, returns what it decodes to. */
function decodedUserData(text: string): string | undefined {
  const packed = text.replace(/\s/g, '');
  if (packed.length < 8 || !/^[A-Za-z0-9+/]+={0,2}$/.test(packed)) return undefined;
  const bytes = Buffer.from(packed, 'base64');
  const decoded = textOf(bytes);
  return isGzip(bytes) || !/[^\t\n\r -\uFFFC]/.test(decoded) ? decoded : undefined;
}

function headerFix(text: string): string {
  if (text.startsWith('\uFEFF')) return 'A byte order mark comes first. Save the file as UTF-8 without one.';
  if (text.slice(0, 4).includes('\0')) return 'The file is in UTF-16. Save it as UTF-8.';
  if (text.startsWith('\x1f')) return 'It starts like gzip, but is damaged. Use the plain file, with "gzip: true".';
  if (/^content-type: *multipart/im.test(text)) {
    return 'Multipart needs "Content-Type: multipart/mixed" and "MIME-Version: 1.0" as its very first lines.';
  }
  if (/^#(?:!|cloud-config)/m.test(text)) return 'The header is further down. Move it to the first line.';
  return 'Make the first line exactly "#!/bin/bash" or "#cloud-config"; on Windows, use <powershell> tags.';
}

/**
 * Whether text without a header may be meant that way: comments, or settings that a program in the AMI reads itself.
 */
function mayBeData(text: string): boolean {
  const lines = text.split('\n').map((line) => line.trim());
  return /^\s*\{\s*"/.test(text) || lines.every((line) => /^(?:$|#(?!!)|(?:export )?(?!ECS_)[\w.]+=)/.test(line));
}

function readHeaderless(source: SourceText, boot: Boot, depth: number): void {
  const line = source.lineOf(0);
  const decoded = decodedUserData(source.text);
  if (decoded !== undefined) {
    const message =
      'This is already base64, and would be encoded a second time, so the instance would get text that it may not ' +
      'run. Use the decoded file.';
    boot.findings.push(lintError('already-base64', line, message));
    if (depth < MAX_MIME_DEPTH) readDocument(sourceOn(decoded, line), boot, depth + 1);
    return;
  }
  const message = `cloud-init finds no header here, so it runs none of this. ${headerFix(source.text)}`;
  boot.findings.push((mayBeData(source.text) ? lintWarning : lintError)('no-header', line, message));
  boot.unread.push(source.text);
}

/** `stage` is when cloud-init runs it: `early` for a boothook, `per-boot` at every boot, and `script` once. */
function readScript(source: SourceText, boot: Boot, stage: Stage): void {
  if (stage === 'script') boot.scripts++;
  if (/^#![^\r\n]*\r[^\n]/.test(source.text)) {
    const message = 'Lines end in a carriage return alone, so the whole script is one line. Save it with LF line ends.';
    boot.findings.push(lintError('shell-syntax', source.lineOf(0), message));
    boot.unread.push(source.text.replaceAll('\r', '\n'));
    return;
  }
  // cloud-init converts line ends only if the first line has a Windows one.
  const stray = /^[^\r\n]*\r\n/.test(source.text) ? -1 : source.text.indexOf('\r\n');
  if (stray >= 0) {
    const message =
      'This line ends in CRLF and the first does not, so cloud-init leaves a carriage return in the command. ' +
      'Save the file with one kind of line end.';
    boot.findings.push(lintWarning('shell-syntax', locator(source)(stray), message));
  }
  if (stage !== 'early' && !source.text.startsWith('#!')) {
    const message =
      'The script does not start with "#!" in its first column, so on most AMIs it fails with "Exec format error". ' +
      'Put "#!/bin/bash" first, with no blank line or space before it.';
    boot.findings.push(lintWarning('no-header', source.lineOf(0), message));
  }
  if (isShellScript(source.text)) readShell(source, boot, stage);
  else boot.unread.push(source.text);
}

function readPart(declared: string, source: SourceText, boot: Boot, depth: number, mergeType?: string): void {
  if (source.text.trim() === '') return;
  const type = (TYPED_BY_HEADER.test(declared) && typeByHeader(source.text)) || declared;
  const line = source.lineOf(0);
  if (type === 'text/plain' || (type.startsWith('text/x-shellscript') && decodedUserData(source.text))) {
    readHeaderless(source, boot, depth);
  } else if (type === 'text/x-shellscript-per-boot') readScript(source, boot, 'per-boot');
  else if (type.startsWith('text/x-shellscript')) readScript(source, boot, 'script');
  else if (type === 'text/cloud-boothook') readScript(source, boot, 'early');
  else if (type === 'text/cloud-config') readCloudConfig(source, boot, mergeType);
  else if (type === 'text/jinja2' && depth <= MAX_MIME_DEPTH)
    readJinja(source, boot, (rendered) => readPart('text/plain', rendered, boot, MAX_MIME_DEPTH + 1, mergeType));
  else if (type.startsWith('text/x-include')) boot.unread.push(UNKNOWN_TEXT);
  else {
    boot.unread.push(source.text);
    if (type === 'text/upstart-job') {
      const message = 'Current AMIs use systemd and never run an Upstart job. Write it as a systemd unit.';
      boot.findings.push(lintWarning('upstart-command', line, message));
    } else if (!UNREAD_TYPES.test(type)) {
      const message = `cloud-init skips a part of type ${type}. Use text/x-shellscript or text/cloud-config.`;
      boot.findings.push(lintWarning('no-header', line, message));
    }
  }
}

function readMime(entity: Entity, line: number, boot: Boot, depth: number): void {
  if (!entity.type.startsWith('multipart/') || depth >= MAX_MIME_DEPTH) {
    readPart(entity.type, entity.body, boot, depth, entity.mergeType);
    return;
  }
  const parts = partsOf(entity);
  for (const part of parts) readMime(readEntity(part), part.lineOf(0), boot, depth + 1);
  if (parts.length > 0) return;
  const message =
    'No line matches the boundary in the Content-Type header, so cloud-init finds no part and runs nothing. ' +
    'Start each part with "--" and that boundary, in the first column.';
  boot.findings.push(lintError('no-header', line, message));
  boot.unread.push(entity.body.text);
}

function readDocument(source: SourceText, boot: Boot, depth: number): void {
  const { text } = source;
  if (/^(?:[\w-]+:|From )/.test(text) && /mime-version:/i.test(text.slice(0, 4096))) {
    readMime(readEntity(source), source.lineOf(0), boot, depth);
  } else if (typeByHeader(text)) readPart('text/plain', source, boot, depth);
  else if (isWindows(text)) readWindows(source, boot);
  else if (isEc2Launch(text)) readEc2Launch(source, boot);
  else if (BOTTLEROCKET.test(text)) readBottlerocket(source, boot);
  else if (FOR_ANOTHER_AGENT.test(text)) boot.unread.push(UNKNOWN_TEXT);
  else readPart('text/plain', source, boot, depth);
}

export function readBoot(text: string): Boot {
  const boot = emptyBoot();
  readDocument(sourceAt(text, 1), boot, 0);
  return boot;
}
