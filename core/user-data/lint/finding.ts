// What a user data lint rule reports.
import type { LintRule } from '../../model/lint-rules.ts';

export interface LintFinding {
  rule: LintRule;
  /** An error means that the instance cannot work, or would newly lose data or leak a secret. */
  severity: 'error' | 'warning';
  /** In the whole user data, after gunzip. */
  line: number;
  message: string;
}

export function lintError(rule: LintRule, line: number, message: string): LintFinding {
  return { rule, severity: 'error', line, message };
}

export function lintWarning(rule: LintRule, line: number, message: string): LintFinding {
  return { rule, severity: 'warning', line, message };
}
