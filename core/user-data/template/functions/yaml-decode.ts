// Terraform's `yamldecode`: turns parsed YAML into template values. `countWork` adds to the count of evaluation steps,
// which is limited so that no template can run for ever.
import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { fail, unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';
import { asString, convert } from '../values/convert.ts';
import { fromInteger, infinity } from '../values/number.ts';
import { parseNumber } from '../values/number-text.ts';
import { STRING } from '../values/types.ts';
import { normalize } from '../values/unicode.ts';
import { Mapping, NULL, object, tuple, typeOf, type Value } from '../values/value.ts';
import { formatTimestamp, timeFromFields } from './timestamps.ts';
import { parseYamlArgument } from './yaml-parse.ts';

/** Each anchor's value. It is undefined while that node is being decoded, so an alias inside the node is an error. */
type Anchors = Map<string, Value | undefined>;

const CORE_TAG = 'tag:yaml.org,2002:';
/** The Terraform type that each YAML tag stands for. `dynamic` is the type of a bare null. */
const TAG_KINDS = new Map(Object.entries({ int: 'number', float: 'number', bool: 'bool', null: 'dynamic' }));
const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt](?=.*(?:Z|[+-]\d\d:\d\d)$)| +(?!.*[Z+-]))(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)?)?$/;

/** Each scalar arrives as text, and is typed by Terraform's rules. */
export function decodeYaml(text: string): Value {
  return decodeNode(parseYamlArgument(text), new Map());
}

function decodeNode(node: ParsedNode | null, anchors: Anchors): Value {
  if (!node) return NULL;
  if (isAlias(node)) return anchors.get(checkAnchor(node.source)) ?? fail('An alias names no finished anchor.');
  if (node.anchor) anchors.set(checkAnchor(node.anchor), undefined);
  let value: Value;
  if (isScalar(node)) value = decodeScalar(node);
  else if (node.tag && node.tag !== CORE_TAG + (isMap(node) ? 'map' : 'seq')) fail('The YAML has an unknown tag.');
  else if (isMap(node)) value = decodeMap(node, anchors);
  else value = tuple(node.items.map((item) => decodeNode(item, anchors)));
  if (node.anchor) anchors.set(node.anchor, value);
  return value;
}

function checkAnchor(name: string): string {
  return /^[\w-]+$/.test(name)
    ? name
    : unsupported('A YAML anchor of more than letters, digits, _ and - is not supported.');
}

function decodeMap(node: YAMLMap.Parsed, anchors: Anchors): Value {
  const entries = new Map<string, Value>();
  for (const { key, value } of node.items) {
    if (!isScalar(key)) fail('A YAML key must be a string.');
    if (key.anchor) unsupported('An anchor on a YAML key is not supported.');
    const member = decodeNode(value, anchors);
    if (key.source !== '<<' || key.tag) {
      entries.set(asString(decodeScalar(key)), member);
    } else {
      if (!(member instanceof Mapping)) unsupported('Merging anything but one mapping with << is not supported.');
      countWork(member.entries.size);
      for (const [name, merged] of member.entries) entries.set(name, merged);
    }
  }
  return object(entries);
}

function decodeScalar({ source, tag, type }: Scalar.Parsed): Value {
  const text = normalize(source.replace(/\p{Surrogate}/u, () => fail('The YAML escapes half of a character.')));
  const isQuoted = type === 'QUOTE_DOUBLE' || type === 'QUOTE_SINGLE';
  if (tag === `${CORE_TAG}str` || (!tag && isQuoted)) return text;
  const value = resolve(text);
  // Terraform reads a `|` or `>` block as if it were unquoted, and converts the result back to a string. So a block
  // that holds "yes" becomes "true".
  if (!tag && type !== 'PLAIN') return convert(value, STRING);
  if (!tag || (!isQuoted && TAG_KINDS.get(tag.replace(CORE_TAG, '')) === typeOf(value).kind)) return value;
  if (!tag.startsWith(CORE_TAG)) fail('The YAML has an unknown tag.');
  return unsupported('A YAML tag that changes the type of a scalar is not supported, except !!str.');
}

/** The value that an unquoted scalar stands for: null, a bool, a number, a timestamp, or else its text. */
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
