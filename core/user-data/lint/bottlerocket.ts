import { parse, TomlError } from 'smol-toml';
import { valueAt } from '../../config/mistake.ts';
import { type Boot, linesOf, type Source, UNKNOWN, withoutComments } from './boot.ts';
import { error } from './finding.ts';
import { checkPlainText } from './placeholders.ts';

export function readBottlerocket(source: Source, boot: Boot): void {
  boot.platform = 'bottlerocket';
  checkPlainText({ ...source, text: withoutComments(source.text) }, boot);
  try {
    const cluster = valueAt(parse(source.text, { integersAsBigInt: 'asNeeded' }), ['settings', 'ecs', 'cluster']);
    if (cluster === undefined) return;
    const line = linesOf(source).find(({ text }) => /^[^#]*\bcluster["']? *=/.test(text))?.line ?? source.lineOf(0);
    boot.clusters.push({ value: String(cluster), line });
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    // The lines after the first quote the user data.
    const [reason] = cause.message.split('\n');
    const message = `${reason}. Bottlerocket does not boot with settings that it cannot read. Correct this line.`;
    boot.findings.push(error('cloud-config-invalid', source.lineOf(cause.line - 1), message));
    boot.unread.push(UNKNOWN);
  }
}
