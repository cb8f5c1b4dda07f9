// Terraform's encoding and hashing functions. `define` takes a checker for each argument, and then the implementation.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { fail, unsupported } from '../failure.ts';
import { countWork, MAX_BYTES } from '../limits.ts';
import { decodeJson, encodeJson } from '../values/json.ts';
import { charsetNamed } from './charsets.ts';
import { decodeCsv } from './csv.ts';
import { define, type Library, nullable, type TemplateFunction, textArgument } from './define.ts';
import { decodeYaml } from './yaml-decode.ts';
import { encodeYaml } from './yaml-encode.ts';

/** What a call to node:crypto costs in evaluation steps. `countWork` adds those up, and stops a template at a limit. */
const NATIVE_CALL_WORK_STEPS = 30;
const UUID_NAMESPACES: ReadonlyMap<string, string> = new Map([
  ['dns', '6ba7b810-9dad-11d1-80b4-00c04fd430c8'],
  ['url', '6ba7b811-9dad-11d1-80b4-00c04fd430c8'],
  ['oid', '6ba7b812-9dad-11d1-80b4-00c04fd430c8'],
  ['x500', '6ba7b814-9dad-11d1-80b4-00c04fd430c8'],
]);

export const encodingFunctions: Library = {
  jsonencode: define([nullable], encodeJson),
  // Terraform stops reading at a stray closing bracket.
  jsondecode: define([textArgument], (json) => decodeJson(json, ['', ']', '}'])),
  yamlencode: define([nullable], encodeYaml),
  yamldecode: define([textArgument], decodeYaml),
  csvdecode: define([textArgument], decodeCsv),
  base64encode: define([textArgument], (string) => Buffer.from(string).toString('base64')),
  base64decode: define([textArgument], (string) => {
    const bytes = decodeBase64(string);
    return isUtf8(bytes) ? bytes.toString() : fail('The decoded bytes are not UTF-8 text.');
  }),
  base64gunzip: define([textArgument], (string) => utf8Text(gunzip(decodeBase64(string)))),
  textencodebase64: define([textArgument, textArgument], (string, name) =>
    charsetNamed(name).encode(string).toString('base64'),
  ),
  textdecodebase64: define([textArgument, textArgument], (string, name) => {
    const decoded = charsetNamed(name).decode(decodeBase64(string));
    return decoded.includes('\uFFFD') ? fail('The bytes are not text in this encoding.') : decoded;
  }),
  urlencode: define([textArgument], encodeUrl),
  urldecode: define([textArgument], decodeUrl),
  md5: hasher('md5', 'hex'),
  sha1: hasher('sha1', 'hex'),
  sha256: hasher('sha256', 'hex'),
  sha512: hasher('sha512', 'hex'),
  base64sha256: hasher('sha256', 'base64'),
  base64sha512: hasher('sha512', 'base64'),
  uuidv5: define([textArgument, textArgument], nameBasedUuid),
};

function hasher(algorithm: string, encoding: 'hex' | 'base64'): TemplateFunction {
  return define([textArgument], (string) => {
    countWork(NATIVE_CALL_WORK_STEPS);
    return createHash(algorithm).update(string).digest(encoding);
  });
}

/** Terraform's decoder skips line ends and requires padding. Buffer.from accepts anything, so the text is checked. */
function decodeBase64(string: string): Buffer {
  const compact = string.replace(/[\r\n]/g, '');
  if (compact.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(compact)) fail('The text is not valid base64.');
  return Buffer.from(compact, 'base64');
}

function gunzip(bytes: Buffer): Buffer {
  countWork(10 * NATIVE_CALL_WORK_STEPS);
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_BYTES });
  } catch (error) {
    if (error instanceof RangeError) unsupported('The unpacked text is over the size limit of 1 MB.');
    return fail('The bytes are not valid gzip data.');
  }
}

function utf8Text(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : unsupported('A result that is not UTF-8 text is not supported.');
}

function encodeUrl(string: string): string {
  countWork(string.length / 4);
  return encodeURIComponent(string)
    .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');
}

function decodeUrl(string: string): string {
  countWork(string.length / 4);
  if (/%(?![\da-f]{2})/i.test(string)) fail('A % must be followed by two hexadecimal digits.');
  return string
    .replaceAll('+', ' ')
    .replace(/(?:%..)+/g, (run) => utf8Text(Buffer.from(run.replaceAll('%', ''), 'hex')));
}

function nameBasedUuid(namespace: string, name: string): string {
  countWork(NATIVE_CALL_WORK_STEPS);
  const uuid = UUID_NAMESPACES.get(namespace) ?? namespace.replace(/^urn:uuid:(.{36})$|^.(.{36}).$/i, '$1$2');
  if (!/^[\da-f]{8}(-?)(?:[\da-f]{4}\1){3}[\da-f]{12}$/i.test(uuid)) {
    fail('The namespace must be dns, url, oid, x500 or a UUID.');
  }
  const bytes = createHash('sha1').update(uuid.replaceAll('-', ''), 'hex').update(name).digest();
  // Set the UUID's version (5) and variant bits.
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
