// Lints user data: finds the mistakes that would keep an instance from working, lose data or leak a secret. It runs
// nothing. `readBoot` lists the commands and file writes of the user data, and each rule checks that list.
import { textOf } from '../content.ts';
import { maskSecrets } from '../secrets/index.ts';
import { withoutQuotedSecrets } from '../secrets/quotes.ts';
import { type Boot, UNKNOWN_TEXT } from './boot.ts';
import { checkClusterSetting, namesCluster } from './cluster.ts';
import { checkCommands } from './commands.ts';
import type { LintFinding } from './finding.ts';
import { readBoot } from './formats.ts';
import { checkLoadBalancerWaits } from './load-balancer.ts';
import { checkSecrets } from './secrets.ts';
import { checkServices } from './services.ts';
import { checkSettings } from './settings.ts';
import { checkSignal } from './signal.ts';
import { checkStorage } from './storage.ts';

export interface LintOptions {
  /** The cluster that instances must join. */
  cluster?: string;
  /** The user data that this replaces. */
  current?: Uint8Array;
  ignore?: readonly string[];
}

/** One finding for each rule and line, the most severe, in the order of the lines. */
function deduplicated(findings: LintFinding[]): LintFinding[] {
  const kept = new Map<string, LintFinding>();
  for (const finding of findings) {
    const key = `${finding.rule} ${finding.line}`;
    const other = kept.get(key);
    if (!other || (other.severity === 'warning' && finding.severity === 'error')) kept.set(key, finding);
  }
  return [...kept.values()]
    .sort((a, b) => a.line - b.line)
    .map((finding) => ({ ...finding, message: maskSecrets(finding.message).replaceAll(UNKNOWN_TEXT, '…') }));
}

/** Checks user data as an instance gets it: after rendering, gzipped or not, and before base64. */
export function lintUserData(bytes: Uint8Array, { cluster, current, ignore = [] }: LintOptions = {}): LintFinding[] {
  const text = textOf(bytes);
  const before = current && readBoot(textOf(current));
  const findings = [
    // The rules' messages may quote the user data, so any word that comes from a secret is masked.
    ...withoutQuotedSecrets(text, (each) => checkBoot(readBoot(each), cluster, before)),
    ...checkSecrets(text, current && textOf(current)),
  ];
  return deduplicated(findings.filter(({ rule }) => !ignore.includes(rule)));
}

function checkBoot(boot: Boot, cluster: string | undefined, before: Boot | undefined): LintFinding[] {
  return [
    ...boot.findings,
    ...checkClusterSetting(boot, cluster, before),
    // The signal is CloudFormation's cfn-signal.
    ...checkSignal(boot, before),
    ...checkServices(boot, cluster !== undefined || namesCluster(boot)),
    ...checkLoadBalancerWaits(boot),
    ...checkStorage(boot, before),
    ...checkSettings(boot),
    ...checkCommands(boot),
  ];
}
