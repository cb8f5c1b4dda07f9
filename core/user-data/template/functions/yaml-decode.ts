import { isAlias, isMap, isScalar, type ParsedNode, parseAllDocuments, type Scalar, type YAMLMap } from 'yaml';
import { fail, refuse } from '../failure.ts';
import { checkNesting, spend } from '../limits.ts';
import { asString } from '../values/convert.ts';
import { fromInteger, infinity } from '../values/number.ts';
import { parseNumber } from '../values/number-text.ts';
import { normalize } from '../values/unicode.ts';
import { Mapping, NULL, object, tuple, type Value } from '../values/value.ts';
import { formatTimestamp, timeFromFields } from './timestamps.ts';

type Anchors = Map<string, Value | undefined>;

const CORE_TAG = 'tag:yaml.org,2002:';
const STEPS_PER_CHARACTER = 8;
const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt](?=.*(?:Z|[+-]\d\d:\d\d)$)| +(?!.*[Z+-]))(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)?)?$/;
// Terraform's parser follows YAML 1.1, and ours 1.2. These are read differently by the two.
const DISPUTED = /[^\t\n\r -~\xa0-\u2027\u202a-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]|\r(?!\n)|^%|^[ ?:-]*\t/mu;

/** The library reads the structure and leaves each scalar as text, which is then typed by Terraform's rules. */
export function decodeYaml(text: string): Value {
  spend(200 + STEPS_PER_CHARACTER * text.length);
  const source = text.replace(/^\uFEFF/, '');
  if (DISPUTED.test(source)) refuse('YAML with a directive, a tab as indent or a control character is not supported.');
  const [document, second] = parseAllDocuments(source, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  if (!document || second) fail('Expected exactly one YAML document.');
  const [error] = document.errors;
  // Terraform's parser forgives some mistakes, so `try` must not take this for a failure there.
  if (error) refuse(`The YAML is not valid (${error.code}, at character ${error.pos[0] + 1}).`);
  return decodeNode(document.contents, new Map(), 0);
}

function decodeNode(node: ParsedNode | null, anchors: Anchors, depth: number): Value {
  checkNesting(depth);
  if (!node) return NULL;
  if (isAlias(node)) return anchors.get(checkAnchor(node.source)) ?? fail('An alias names no finished anchor.');
  if (node.anchor) anchors.set(checkAnchor(node.anchor), undefined);
  let value: Value;
  if (isScalar(node)) value = decodeScalar(node);
  else if (node.tag && node.tag !== CORE_TAG + (isMap(node) ? 'map' : 'seq')) fail('The YAML has an unknown tag.');
  else if (isMap(node)) value = decodeMap(node, anchors, depth + 1);
  else value = tuple(node.items.map((item) => decodeNode(item, anchors, depth + 1)));
  if (node.anchor) anchors.set(node.anchor, value);
  return value;
}

function checkAnchor(name: string): string {
  return /^[\w-]+$/.test(name) ? name : refuse('YAML anchors may hold only letters, digits, _ and -.');
}

function decodeMap(node: YAMLMap.Parsed, anchors: Anchors, depth: number): Value {
  const entries = new Map<string, Value>();
  for (const { key, value } of node.items) {
    if (!isScalar(key)) fail('A YAML key must be a string.');
    if (key.anchor) refuse('An anchor on a YAML key is not supported.');
    const member = decodeNode(value, anchors, depth);
    if (key.source !== '<<' || key.tag) {
      entries.set(asString(decodeScalar(key)), member);
    } else {
      if (!(member instanceof Mapping)) refuse('Merging anything but one mapping with << is not supported.');
      spend(member.entries.size);
      for (const [name, merged] of member.entries) entries.set(name, merged);
    }
  }
  return object(entries);
}

function decodeScalar({ source, tag, type }: Scalar.Parsed): Value {
  const text = normalize(source.replace(/\p{Surrogate}/u, () => fail('The YAML escapes half of a character.')));
  const isQuoted = type === 'QUOTE_DOUBLE' || type === 'QUOTE_SINGLE';
  if (tag === `${CORE_TAG}str` || (!tag && isQuoted)) return text;
  if (tag) refuse('The only YAML tag supported on a scalar is !!str.');
  // Terraform types a block scalar like a plain one.
  return resolve(text);
}

function resolve(text: string): Value {
  if (/^(|~|null|Null|NULL)$/.test(text)) return NULL;
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (/^[+-]?\.(inf|Inf|INF)$/.test(text)) return infinity(text.startsWith('-'));
  if (/^\.(nan|NaN|NAN)$/.test(text)) fail('The YAML holds a NaN.');
  if (/^(0o[0-7]+|0x[\da-fA-F]+)$/.test(text)) {
    return BigInt(text) < 2n ** 64n ? fromInteger(BigInt(text)) : fail('A number in the YAML is too large.');
  }
  const time = timeFromFields(TIMESTAMP.exec(text));
  if (time) return formatTimestamp(time);
  return (/^(\.|[+-]?[\d.]+([eE]|$))/.test(text) && parseNumber(text)) || text;
}
