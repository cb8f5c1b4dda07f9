// Builds a fleet's user data from the templates and files that its fleet file names. `files` holds their content in
// base64, by path, and a part with `interpolate` is a Terraform template.
import { decodeText } from '../config/text.ts';
import { InputError, refusal } from '../model/errors.ts';
import type { Files, Fleet, Json, UserDataPart } from '../model/fleet.ts';
import { builtInVariables, type RenderFacts } from '../model/variables.ts';
import { compress, isGzip } from './content.ts';
import { joinParts } from './multipart.ts';
import { renderTemplate } from './template/index.ts';

const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

function sourceOf({ path }: UserDataPart, files: Files): Buffer {
  const encoded = Object.hasOwn(files, path) ? files[path] : undefined;
  if (encoded !== undefined) return Buffer.from(encoded, 'base64');
  throw refusal('config-changed', `${path} is no longer part of the deployed fleet file. Start the refresh again.`);
}

/**
 * Removes a byte order mark, behind which cloud-init would not see the `#!` line and would run nothing. It stays before
 * Windows' `<powershell>`, which works with one.
 */
function withoutByteOrderMark(bytes: Buffer): Buffer {
  const rest = bytes.subarray(BYTE_ORDER_MARK.length);
  const isMarked = bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK);
  return isMarked && rest.toString('latin1', 0, 1) !== '<' ? rest : bytes;
}

function renderPart(part: UserDataPart, files: Files, vars: Record<string, Json>): string {
  const source = sourceOf(part, files);
  try {
    // Terraform normalizes every string to Unicode NFC, so a plain file in a multipart document is normalized too.
    return part.interpolate ? renderTemplate(source, part.path, vars) : decodeText(source, part.path).normalize('NFC');
  } catch (error) {
    throw error instanceof InputError ? refusal('template-error', error.message, { cause: error }) : error;
  }
}

/** The bytes that instances get, before base64; undefined for a fleet that keeps its current user data. */
export function renderUserData(
  fleet: Fleet,
  files: Files,
  variables: Record<string, string>,
  facts: RenderFacts,
): Uint8Array | undefined {
  const { parts, multipart, gzip } = fleet.userData;
  const [first] = parts;
  if (!first) return undefined;
  const vars = { ...fleet.userData.vars, ...variables, ...builtInVariables(fleet, facts) };

  let bytes: Uint8Array;
  if (multipart)
    bytes = Buffer.from(joinParts(parts.map((part) => ({ ...part, content: renderPart(part, files, vars) }))));
  else if (first.interpolate) bytes = Buffer.from(renderPart(first, files, vars));
  else bytes = withoutByteOrderMark(sourceOf(first, files));
  return gzip && !isGzip(bytes) ? compress(bytes) : bytes;
}
