// Keeps secrets out of a deploy. The user data files and `userData.vars` are uploaded as written, to the assets bucket
// and the Lambda layer, before any refresh lints them.
import { InputError } from '../model/errors.ts';
import type { Deployment, Files, Fleet } from '../model/fleet.ts';
import { textOf } from './content.ts';
import { findCertainSecrets } from './lint/secrets.ts';

function findingsOf({ name, userData }: Fleet, files: Files): string[] {
  if (userData.ignoreLint.includes('secret')) return [];
  const inFiles = userData.parts.flatMap(({ path }) => {
    const text = textOf(Buffer.from(files[path] ?? '', 'base64'));
    const lineOf = (offset: number): number => text.slice(0, offset).split('\n').length;
    return findCertainSecrets(text).map(({ kind, at }) => `line ${lineOf(at)} of ${path} looks like ${kind}`);
  });
  const inVars = Object.entries(userData.vars).flatMap(([key, value]) =>
    findCertainSecrets(JSON.stringify({ [key]: value })).map(({ kind }) => `userData.vars.${key} looks like ${kind}`),
  );
  return [...inFiles, ...inVars].map((finding) => `${name}: ${finding}.`);
}

/** Throws an InputError that says where each secret is, and never quotes one. */
export function refuseToUploadSecrets({ fleets, files }: Pick<Deployment, 'fleets' | 'files'>): void {
  const findings = new Set(fleets.flatMap((fleet) => findingsOf(fleet, files)));
  if (findings.size === 0) return;
  const advice =
    "A deploy would upload this for anyone who can read the stack's assets. Fetch it at boot from Secrets Manager or " +
    'Parameter Store. If you mean it, add secret to userData.ignoreLint.';
  throw new InputError([...findings, advice].join('\n'));
}
