// Whether the name of a variable, key, flag or header says that its value is a secret.

const MAY_BE_SECRET = /pass|pw|secret|token|key|auth|cred|cookie|code/i;
const SECRET =
  /(?:pass(?:word|wd|phrase|code)|secret|token|(?:api|app|auth|access|activation|license)key)s?\d*$|^(?:pass|pw)\d*$/;
/** Words that may name a secret, or just as well a setting. */
const POSSIBLY_SECRET = /^(?:auth|authorization|credentials?|creds|cookie)$|(?<!by|com)pass$|.pwd?$/;
const SECRET_KEY = /^(?:api|app|access|secret|private|licen[cs]e|auth|encryption|signing|master|account|activation)$/;
/** After a secret's name, these words make it the name of something else, as in PASSWORD_FILE or TOKEN_URL. */
const ABOUT_A_SECRET =
  /^(?:file|path|dir|ids?|arn|name|ur[il]|endpoint|host|port|region|ttl|length|min|max|policy|type|method|mode|user(?:name)?|stdin|expir\w*|authentication|enabled?|required|version|param(?:eter)?|manager|providers?|helpers?|source|exception|error|failures?|timeout|count|command|prompt)$/;
/** A name with one of these words says where secrets are kept. */
const PLACE = /^(?:buckets?|prefix|folder|directory|table|namespace|backend|plugin|location)$/;
const NO_SECRET =
  /(?:creation|client|next|idempotency|http)[_-]?tokens?$|^nopasswd$|^(?:proxy|fastcgi|uwsgi|grpc)_pass$|^oldpwd$|(?:public|kms|gpg|host|tag|parameter|s3|object)[_-]?key$/i;

function wordsOf(name: string): string[] {
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, '_')
    .toLowerCase()
    .split(/[_.-]+/)
    .filter(Boolean);
}

function isSecretWord(word: string, before: string | undefined): boolean {
  const isKey = word === 'key' || (word === 'code' && before === 'activation');
  return SECRET.test(word) || (before !== undefined && (word === 'pwd' || (isKey && SECRET_KEY.test(before))));
}

/** True of DB_PASSWORD. False of TOKEN_ISSUER, and of a plural such as MAX_TOKENS, which may name a setting. */
export function endsInSecretWord(name: string): boolean {
  const [last = '', before] = wordsOf(name).reverse();
  return isSecretWord(last, before) && !/[^s]s$/.test(last);
}

/** A `likely` secret is masked in output, and reported by the user data lint. A `possible` one is only masked. */
export function secrecyOf(name: string): 'likely' | 'possible' | undefined {
  if (name.length > 120 || !MAY_BE_SECRET.test(name) || NO_SECRET.test(name)) return undefined;
  const words = wordsOf(name);
  let secrecy: ReturnType<typeof secrecyOf>;
  for (const [index, word] of words.entries()) {
    const before = words[index - 1];
    if (isSecretWord(word, before)) secrecy = 'likely';
    else if (POSSIBLY_SECRET.test(word) || (before && word === 'key')) secrecy ??= 'possible';
    else if (ABOUT_A_SECRET.test(word)) secrecy = undefined;
    // It is still masked: SECRET_BUCKET_KEY may be a key.
    if (secrecy && (PLACE.test(word) || (word === 'secrets' && words.some((each) => PLACE.test(each)))))
      secrecy = 'possible';
  }
  // In Vault a secret ID is the secret itself, and in Secrets Manager it is only a name. So it is masked, but not
  // reported.
  return secrecy ?? (/(?<!^--)secret_id$/i.test(name) ? 'possible' : undefined);
}
