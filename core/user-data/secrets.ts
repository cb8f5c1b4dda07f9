// Finds credentials in text. Every repeat is bounded or cannot backtrack, since the text may be a whole console log.

export interface Secret {
  /** With its article, as in "a private key". */
  kind: string;
  /** Where the name or header that gives it away begins. */
  at: number;
  start: number;
  end: number;
  /** False for what is masked to be safe, but may as well be prose or the name of a secret. */
  isLikely: boolean;
}

const MASK = '****';

/** In each pattern the first group is the secret itself. */
const FORMATS: [kind: string, pattern: RegExp][] = [
  [
    'a private key',
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?!(?:\s|\\n){0,80}[$%])(?:\s|\\n){0,80}((?:Proc-Type|[A-Za-z0-9+/]{8})(?:(?!-----)[\s\S]){0,8000}|)/dg,
  ],
  ['an AWS access key', /\b((?:AKIA|ASIA)[A-Z0-9]{16})\b/dg],
  ['a GitHub token', /\b(gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{30,255})/dg],
  ['a GitLab token', /\b(gl(?:pat|rt)-[\w-]{20,255})/dg],
  ['a Slack token', /\b(xox[abeprs]-[\w-]{10,255})/dg],
  ['a Slack webhook URL', /hooks\.slack\.com\/services\/([A-Z0-9]{1,20}\/[A-Z0-9]{1,20}\/\w{16,255})/dg],
  ['an API key', /\b((?:whsec_|sk_live_|npm_|hvs\.|dckr_pat_|tskey-)[A-Za-z0-9][\w+/=-]{23,255})/dg],
  ['a JSON web token', /(?<![\w-])(eyJ[\w-]{10,2000}\.eyJ[\w-]{10,4000}\.[\w-]{10,2000})/dg],
  ['a password in a URL', /:\/\/[^\s/:@[]{0,200}:(?![$%<{*])([^\s/@'"]{1,200})@/dg],
  ['an authorization header', /\bAuthorization["']?: {0,4}["']?(?:Bearer|Basic|token) {1,4}([\w.~+/=-]{8,4000})/dgi],
  ['a signed URL', /[?&]X-Amz-(?:Signature|Security-Token)=([\w%+/=-]{16,4000})/dgi],
  ['a registry login', /"auth\\?": {0,4}\\?"([A-Za-z0-9+/=]{12,4000})/dg],
  ['a password', /\bdocker login [^\n|;&]{0,200}?(?<= )-p {1,4}["']?(?![$`-])([^\s"']{1,500})/dg],
  ['a password', /\bsshpass {1,4}-p {0,4}["']?(?![$`])([^\s"']{1,200})/dg],
  ['a password', /\bcurl [^\n|;&]{0,300}?(?<= )(?:-u|--user) {1,4}["']?[^\s:]{1,200}:(?![$`])([^\s"']{1,500})/dg],
  ['a password', /\bmysql\w{0,8} [^\n|;&]{0,200}?(?<= )-p["']?(?![$`])([^\s"']{1,200})/dg],
  ['a password', /\becho {1,4}["']?[\w-]{1,32}:(?![$`])([^\s"']{1,200})["']? {0,4}\| {0,4}(?:sudo )?chpasswd/dg],
];

const SECRET_NAME =
  'pass(?:word|wd|phrase)|_pass|_pwd|(?<!\\d:)secret|(?<!creation.?|client.?)token|(?:api|app|access|secret|private|license|auth|encryption)[_-]?key(?:_base)?';
const VALUE = `(?:\\\\?"([^"\\n]{1,4000})"|'([^'\\n]{1,4000})'|([^\\s"',;&]{1,4000}))`;
const ASSIGNMENT = new RegExp(`(?:${SECRET_NAME})\\\\?["']?[ \\t]{0,8}[=:][ \\t]{0,8}${VALUE}`, 'dgi');
const ARGUMENT = new RegExp(
  `(?:--(?:[a-z]{1,20}-){0,3}(?:password|token|secret|api-?key)|aws_secret_access_key) {1,4}${VALUE}`,
  'dgi',
);

/** A variable, a switch or a pointer to where the secret is kept. */
const NOT_A_VALUE =
  /^(?:\\*["']?[$`%<{[(|>=*]|\.\.?\/|\\*$|arn:|https?:|file:|ssm:|(?:true|false|yes|no|none|null|required|optional|enabled|disabled|all)$)/i;

function* matches(text: string, kind: string, pattern: RegExp): Generator<Secret> {
  for (const match of text.matchAll(pattern)) {
    const [start, end] = match.indices?.slice(1).find(Boolean) ?? [0, 0];
    yield { kind, at: match.index, start, end, isLikely: true };
  }
}

/** An expression, a PowerShell command, the path of a secret, a YAML tag, an option or a phrase. */
const UNLIKELY_VALUE =
  /^\\*["']?[!/~-]|\$[{(]|^[\w.]+[([]|^[A-Z][A-Za-z]+-[A-Z][A-Za-z]+$|^[a-z-]+(?:\/[a-z0-9_.-]+)+$|^[a-z]+ [a-z ]+$/;

function isLikelyValue(text: string, { start, end }: Secret): boolean {
  const value = text.slice(start, end);
  const before = text.slice(Math.max(0, start - 40), start);
  const isProse = /(?:[a-z] |# *)\w+: $/i.test(before) && /^[A-Za-z]+\.?$/.test(value);
  return !isProse && value.length >= 6 && !UNLIKELY_VALUE.test(value);
}

/** In order of position, without overlaps. */
export function findSecrets(text: string): Secret[] {
  const known = FORMATS.flatMap(([kind, pattern]) => [...matches(text, kind, pattern)]);
  const named = [ASSIGNMENT, ARGUMENT]
    .flatMap((pattern) => [...matches(text, 'a password or key', pattern)])
    .filter(({ start, end }) => !NOT_A_VALUE.test(text.slice(start, end)))
    .map((secret) => ({ ...secret, isLikely: isLikelyValue(text, secret) }));
  const secrets: Secret[] = [];
  for (const secret of [...known, ...named].sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1);
    if (last && secret.start < last.end) last.end = Math.max(last.end, secret.end);
    else secrets.push(secret);
  }
  return secrets;
}

/** Replaces each secret, and keeps the line breaks within it so that line numbers hold. */
export function maskSecrets(text: string): string {
  let masked = '';
  let position = 0;
  for (const { start, end } of findSecrets(text)) {
    masked += text.slice(position, start) + text.slice(start, end).replace(/[^\r\n]+/g, MASK);
    position = end;
  }
  return masked + text.slice(position);
}
