// The lint rule `secret`. Whatever is likely to be a secret gets a warning. It is an error, which refuses the refresh,
// only if it surely is one and the present user data lacks it: refusing one that is there would not take it back. A
// `Secret` has three offsets: `at` for the name or header that marks it, and `start` and `end` around its value. Its
// kind is NAMED_KIND if only its name gives it away.
import { MASK_WORD } from '../secrets/encoded.ts';
import { findSecrets, NAMED_KIND, type Secret } from '../secrets/index.ts';
import { endsInSecretWord } from '../secrets/names.ts';
import { locator, sourceAt } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';

/** A value with a variable or a pattern in it. */
const NOT_LITERAL = /\$[A-Za-z_{(]|\.[*+]/;
/** A value that is filled in later. It starts with a symbol, as `__key__` and `$KEY` do, or is like CHANGE_ME_1. */
const PLACEHOLDER = /^(?:$|[^A-Za-z\d]|[A-Z][A-Z_@]*\d*$)/;
/** A setting that holds the secret half of an AWS access key, which may have no digits at all. */
const AWS_SECRET_KEY = /secret_?access_?key\W+[A-Za-z\d/+]{40}$/i;

const literalOf = (text: string, { start, end }: Secret): string => text.slice(start, end);
const lineBefore = (text: string, at: number): string =>
  /[^\n]*$/.exec(text.slice(Math.max(0, at - 80), at))?.[0] ?? '';

/**
 * True if the value starts with a long word that has digits or symbols in two places, as `s3cr3tvalue` and
 * `Summer2024!` do. Code, and the name of a secret, start with a plain word: `args.password`, `regcred1`, `prod-db-v2`.
 */
function looksLikePassword(value: string): boolean {
  const [firstWord = ''] = /^[A-Za-z\d!@#$%^+?~]{8,}/.exec(value) ?? [];
  return (firstWord.match(/\d+|[^A-Za-z\d]+/g) ?? []).length >= 2;
}

/** A false refusal blocks a patch, so a value that may be code, a name or a placeholder is not certain. */
function isCertain(text: string, secret: Secret): boolean {
  const { kind, at, start } = secret;
  const value = literalOf(text, secret);
  const introduction = text.slice(at, start);
  if (introduction === '' || AWS_SECRET_KEY.test(introduction + value)) return true;
  if (PLACEHOLDER.test(value)) return false;
  // The shell expands nothing in single quotes.
  if (NOT_LITERAL.test(introduction.endsWith("'") ? value.replaceAll('$', '') : value)) return false;
  // A known format is certain, except in prose such as "Bearer tokens".
  if (kind !== NAMED_KIND) return !/^bearer +[a-z]+\.?$/i.test(introduction + value);
  if (findSecrets(value).some((inner) => inner.kind !== NAMED_KIND)) return true;

  const [name = ''] = /^[\w.-]+/.exec(introduction) ?? [];
  return endsInSecretWord(name) && looksLikePassword(value);
}

/** What tells a secret from others when its value changes: its name, or else the word before it. */
function labelOf(text: string, { at, start }: Secret): string {
  return at < start ? text.slice(at, start) : (/\S*\s*$/.exec(lineBefore(text, at))?.[0] ?? '');
}

/** The secrets that are neither in `current`, nor a new value for one that the change takes out of it. */
function addedSecrets(text: string, secrets: Secret[], current: string): Secret[] {
  const before = findSecrets(current);
  const oldValues = new Set(before.map((secret) => literalOf(current, secret)));
  const newValues = new Set(secrets.map((secret) => literalOf(text, secret)));
  const takenOut = before.flatMap((secret) =>
    newValues.has(literalOf(current, secret)) ? [] : labelOf(current, secret),
  );
  return secrets.filter((secret) => {
    const label = labelOf(text, secret);
    // In an account that the `snapshot` command copied for a simulation, the present user data has MASK_WORD in place
    // of each value.
    if (oldValues.has(literalOf(text, secret)) || current.includes(label + MASK_WORD)) return false;
    const replaced = takenOut.indexOf(label);
    if (replaced >= 0) takenOut.splice(replaced, 1);
    return replaced < 0;
  });
}

/** The secrets that are sure enough to refuse user data for. */
export function findCertainSecrets(text: string): Secret[] {
  return findSecrets(text).filter((secret) => secret.isLikely && isCertain(text, secret));
}

export function checkSecrets(text: string, current: string | undefined): LintFinding[] {
  const lineAt = locator(sourceAt(text, 1));
  const secrets = findSecrets(text).filter(({ isLikely }) => isLikely);
  const added = new Set(current === undefined ? [] : addedSecrets(text, secrets, current));
  return secrets.map((secret) => {
    const message =
      `This looks like ${secret.kind}. Any process on the instance, and anyone who may describe the launch template, ` +
      'can read user data. Fetch it at boot from Secrets Manager or Parameter Store.';
    const isError = added.has(secret) && isCertain(text, secret);
    return (isError ? lintError : lintWarning)('secret', lineAt(secret.at), message);
  });
}
