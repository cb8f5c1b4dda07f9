export const LINT_RULES = [
  'no-header',
  'already-base64',
  'shell-syntax',
  'slash-comment',
  'cloud-config-invalid',
  'unresolved-placeholder',
  'cluster-missing',
  'cluster-mismatch',
  'cfn-signal-missing',
  'agent-deadlock',
  'upstart-command',
  'blocking-systemctl',
  'tmp-write',
  'mount-not-persistent',
  'secret',
] as const;
export type LintRule = (typeof LINT_RULES)[number];

export interface Finding {
  rule: LintRule;
  /** An error means that the instance cannot work. What may be intended is a warning. */
  severity: 'error' | 'warning';
  /** In the whole user data, after gunzip. */
  line: number;
  message: string;
}

export function error(rule: LintRule, line: number, message: string): Finding {
  return { rule, severity: 'error', line, message };
}

export function warning(rule: LintRule, line: number, message: string): Finding {
  return { rule, severity: 'warning', line, message };
}
