import fc from 'fast-check';
import { expressions, fill, numberLiteral, quoted, run, stringLiteral, verb, word } from './generate.ts';

// Calls to the functions that parse a small language of their own, which random strings would never satisfy.

type Text = fc.Arbitrary<string>;

const upTo = (max: number): Text => fc.nat(max).map(String);
const characters = (set: string, maxLength: number): Text => run(fc.constantFrom(...set), maxLength);

const atom = word(
  String.raw`a b c . \d \w \s \b ^ $ [ab] [^a] [[:upper:]] \pL é (a) (b|) (a|ab) (?:a|bc) (?P<x>\w) (?i) (?m) | \z (?=a)`,
);
const pattern = run(fill`${atom}${word('     * + ? *? {2} {0,2}')}`, 4);
const subject = quoted(characters('aaabbcAB1 \né😀', 9));
const replacement = quoted(run(word('- $1 $2 $0 ${1} ${x} $x $1x $$ $ $01 ${'), 3));

const address = fc.oneof(
  fill`${word('10 010 172 255 0')}.${upTo(255)}.${upTo(260)}.${upTo(255)}`,
  fill`${word('fd00 2001:DB8 0 1:0:0:1')}:${word(': 0:0:1:: 5::')}${word(' 1 ff:0')}`,
);
const network = fill`"${address}/${word('0 8 16 16 20 24 31 32 56 64 128')}"`;

const timestamp = fill`"${word('0001 1969 2024 2025 9999')}-${word('01 02 12')}-${word('01 09 29 31')}T${word('00 09 12 23')}:${word('00 59')}:${word('00 07.5 59.999999999')}${word('Z Z +00:00 -00:00 +05:30 -08:00 z')}"`;
const dateFormat = run(
  word("YYYY YY M MM MMM MMMM D DD EEE EEEE h hh H HH AA aa m mm s ss Z ZZZ ZZZZ ZZZZZ 'T' '' 'a''b' '"),
  4,
  ':',
);
const duration = fill`"${word('  - +')}${run(fill`${word('0 1 90 1.5 .25 0.000001 100000')}${word('h h m s ms us ns d')}`, 2)}"`;

const yamlScalar = fc.oneof(
  word(
    `a b yes No ~ null 1 -1 010 0x1F 0o17 1_000 1.50 1e3 .5 1. +1 2001-1-2 2001-01-02T03:04:05+01:00 "1" 'it''s' "\\u00e9\\n" a:b a#b http://x/y *x [] {} [a,1] {a:1} é`,
  ),
  fc.constantFrom('', 'a b', '&x 5', '!!str 1', 'a # note', '{a: 1, b: [x, y]}', '2001-01-02 03:04:05', '&x {k: v}'),
  fill`${word('| |- |+ > >- >+ |2')}\n${run(fill`${fc.constantFrom('', '    ', '    ', '      ')}${word(' a 1 #b')}\n`, 4)}`,
);
const yamlLine = fill`${fc.constantFrom('', '', '  ')}${fc.constantFrom('a: ', 'b: ', 'n: ', '1: ', '<<: ', '- ', '- a: ', '')}${yamlScalar}`;
const yamlSoup = characters('ab1  \n\n-:,[]{}"\'#|>?&*!\t\\', 8);
const longText = quoted(run(fc.constantFrom('word ', 'longer-word ', ' ', 'é', '"', '\t', 'x'.repeat(40), '\n'), 14));
const { yamlValue } = fc.letrec<{ yamlValue: string }>((tie) => ({
  yamlValue: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(longText, stringLiteral, word('1 null true')),
    fill`[${run(tie('yamlValue'), 2, ', ')}]`,
    fill`{${run(fill`${fc.oneof(word('a b'), longText)} = ${tie('yamlValue')}`, 2, ', ')}}`,
  ),
}));

const charset = word('"UTF-8" "UTF-16" "utf-16le" "UTF-16BE" "ISO-8859-1" "ISO-8859-15" "windows-1252" "US-ASCII"');
const base64 = fc.uint8Array({ maxLength: 4 }).map((bytes) => `"${Buffer.from(bytes).toString('base64')}"`);

/** Values of one depth, so that most pairs have a common type. */
function nested(shape: readonly ('list' | 'map')[]): Text {
  const [outer, ...rest] = shape;
  if (!outer) return word('1 2 1 "1" "a" true null tostring(null)');
  const inner = nested(rest);
  const value =
    outer === 'list'
      ? fill`${word('   tolist toset')}([${run(inner, 2, ', ')}])`
      : fill`${word('  tomap')}({${run(fill`${word('a b')} = ${inner}`, 2, ', ')}})`;
  return fc.oneof({ weight: 20, arbitrary: value }, word('null tags.gone'), fill`(no ? ${value} : null)`);
}

/** For the rules by which Terraform finds a common type. */
export const mixedTypes = fc
  .array(fc.constantFrom('list', 'map'), { minLength: 1, maxLength: 3 })
  .map(nested)
  .chain((value) =>
    fc.oneof(
      fill`${word('yes no')} ? ${value} : ${value}`,
      fill`${value} == ${value}`,
      fill`${word('tolist toset distinct flatten')}([${value}, ${value}])`,
      fill`tomap({a = ${value}, b = ${value}})`,
      fill`${word('coalesce concat merge setunion setproduct coalescelist')}(${value}, ${value})`,
      fill`lookup(tomap({a = ${value}}), "b", ${value})`,
      fill`yes ? ${value}${word('[*] [*].a [*][0]')} : ${value}`,
    ),
  );

export const specialCall = fc.oneof(
  fill`${word('regex regexall')}(${quoted(pattern)}, ${subject})`,
  fill`replace(${subject}, ${quoted(fill`/${pattern}/`)}, ${replacement})`,
  fill`format("${verb}", ${fc.oneof(numberLiteral, expressions.number, word('1/0 -1/0 -0'))})`,
  fill`format(${quoted(characters('%%%sdv[]12. a', 6))}${word(' ,1 ,1,2')})`,
  fill`${word('log pow')}(${numberLiteral}, ${word('2 10 0.5 -3 17 100')})`,
  fill`parseint(${quoted(characters('0019afFzZ-+_', 4))}, ${word('2 10 16 36 62')})`,
  fill`tostring(tonumber(${quoted(run(word('0 1 25 . e E p - + Inf _'), 4))}))`,
  fill`cidrhost(${network}, ${word('0 1 -1 -2 255 256 70000')})`,
  fill`cidrsubnet(${network}, ${word('0 1 4 8 40')}, ${word('0 1 3 15 255')})`,
  fill`cidrsubnets(${network}${run(word(',1 ,2 ,4 ,8'), 4)})`,
  fill`[cidrcontains(${network}, ${fc.oneof(network, fill`"${address}"`)}), try(cidrnetmask(${network}), 0)]`,
  fill`formatdate("${dateFormat}", ${timestamp})`,
  fill`[timeadd(${timestamp}, ${duration}), timecmp(${timestamp}, "2024-02-29T12:00:00Z")]`,
  fill`yamlencode(${yamlValue})`,
  fill`yamldecode(${quoted(fc.oneof(run(yamlLine, 3, '\n'), fill`a: ${yamlScalar}`, yamlSoup))})`,
  fill`jsondecode(${quoted(run(word('[ ] { } , : "a" "\\u00e9" 1 -0.50 1e2 01 true null \n'), 5))})`,
  fill`csvdecode(${quoted(fill`${word('a a,b ')}${run(fc.constantFrom(...'ab ,,"\n\n\r', '\r\n', '"x,""y"'), 7)}`)})`,
  fill`textencodebase64(${quoted(characters('aé€¤Ÿ😀', 3))}, ${charset})`,
  fill`textdecodebase64(${base64}, ${charset})`,
  fill`${word('base64decode urldecode')}(${quoted(run(word('YQ YW E= == %20 %c3%A9 % + \n'), 4))})`,
  fill`${word('dirname basename')}(${quoted(characters('//..ab', 7))})`,
  fill`uuidv5(${word('"dns" "url" "oid" "x500" "743ac3c0-3bf7-4a5b-9e6c-59360447c757" "x"')}, ${stringLiteral})`,
);
