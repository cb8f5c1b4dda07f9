// Reads Bottlerocket's TOML user data for the lint. It adds the ECS cluster that the settings name, and any mistakes,
// to `boot`, which is the lint's model of what the user data does.
import { parse, TomlError } from 'smol-toml';
import { valueAt } from '../../config/mistake.ts';
import { type Boot, linesOf, type SourceText, UNKNOWN_TEXT, withoutComments } from './boot.ts';
import { lintError, lintWarning } from './finding.ts';
import { checkPlainText } from './placeholders.ts';

export function readBottlerocket(source: SourceText, boot: Boot): void {
  boot.platform = 'bottlerocket';
  checkPlainText({ ...source, text: withoutComments(source.text) }, boot);
  try {
    const document = parse(source.text, { integersAsBigInt: 'asNeeded' });
    for (const key of Object.keys(document)
      .filter((name) => name !== 'settings')
      .slice(0, 5)) {
      const line = linesOf(source).find(({ text }) => text.replace(/^[\s["']+/, '').startsWith(key))?.line;
      const message = `Bottlerocket reads only what is under "settings". Move "${key}" there.`;
      boot.findings.push(lintWarning('cloud-config-invalid', line ?? source.lineOf(0), message));
    }
    const cluster = valueAt(document, ['settings', 'ecs', 'cluster']);
    if (cluster === undefined) return;
    const line = linesOf(source).find(({ text }) => /^[^#]*\bcluster["']? *=/.test(text))?.line ?? source.lineOf(0);
    boot.clusters.push({ value: String(cluster), line });
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    // The lines after the first quote the user data.
    const [reason] = cause.message.split('\n');
    const message = `${reason}. Bottlerocket does not boot with settings that it cannot read. Correct this line.`;
    boot.findings.push(lintError('cloud-config-invalid', source.lineOf(cause.line - 1), message));
    // Mark the settings as unreadable, so that no other rule reports the cluster as missing.
    boot.unread.push(UNKNOWN_TEXT);
  }
}
