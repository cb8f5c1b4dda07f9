// The names of the checks that a refresh makes of user data before it replaces any host. Users list them in
// `userData.ignoreLint` to switch one off, so renaming one breaks their fleet files.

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
  'load-balancer-deadlock',
  'upstart-command',
  'blocking-systemctl',
  'tmp-write',
  'mount-not-persistent',
  'settings-invalid',
  'interactive-command',
  'cut-short',
  'secret',
] as const;
export type LintRule = (typeof LINT_RULES)[number];
