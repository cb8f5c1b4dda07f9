import type { LintRule } from '../../model/lint-rules.ts';

export interface LintFinding {
  rule: LintRule;
  /** An error means that the instance cannot work. What may be intended is a warning. */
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
