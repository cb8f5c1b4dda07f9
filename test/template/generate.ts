import fc from 'fast-check';

/** Every generated template is rendered with these. */
export const VARS_JSON = String.raw`{
  "s": "web-01", "blank": "", "digits": "12", "lines": "a\n  b\r\n", "accent": "e\u0301 \ud83d\ude00",
  "n": 3, "half": 0.5, "big": 12345678901234567890123, "yes": true, "no": false, "nothing": null,
  "names": ["b", "a", "b", "C"], "ports": [80, 443, 9], "empty": [], "mixed": [1, "a", true, null],
  "tags": {"b": "x", "a": "y", "10": "z"},
  "hosts": [{"name": "a", "port": 1, "ips": ["x"]}, {"name": "b", "port": 2, "ips": []}]
}`;

type Text = fc.Arbitrary<string>;

/** Picks one of the space-separated words. */
export const word = (words: string): Text => fc.constantFrom(...words.split(' '));

export const run = (piece: Text, maxLength: number, separator = ''): Text =>
  fc.array(piece, { maxLength, size: 'max' }).map((pieces) => pieces.join(separator));

/** Fills each hole of a template literal with a generated text. */
export const fill = (fixed: TemplateStringsArray, ...holes: Text[]): Text =>
  fc.tuple(...holes).map((texts) => String.raw({ raw: fixed }, ...texts));

export const quoted = (text: Text): Text =>
  text.map((raw) => JSON.stringify(raw).replace(/[$%]\{/g, (opener) => opener[0] + opener));

const character = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...'abcAB01  ,./-_\n') },
  fc.constantFrom(...'\t\r"\\<&$%{}#:+~\'\x01\x7f\x85\xa0éßİǆ\u0301\u2028\ufeff～😀\u200d🇬한', 'क्षि'),
);
export const stringLiteral = quoted(run(character, 8));

const smallInteger = fc.integer({ min: -3, max: 6 }).map(String);
export const numberLiteral = fc.oneof(
  smallInteger,
  fill`${fc.nat(2000).map(String)}.${fc.nat(999).map(String)}`,
  word('0 0.1 0.5 2.5 1e3 1e21 1e-7 1.5e300 007 1000000 9007199254740993 18446744073709551616'),
);

const flags = run(fc.constantFrom(...'-+#0 '), 2);
export const verb = fill`%${flags}${word('  1 7 12')}${word('   . .0 .2 .11')}${word('v v s q t d d x X o b e E f f g G')}`;

/** Mostly well typed, so that most templates render, with some of any type to try the conversions and errors. */
export const expressions = fc.letrec<Record<'any' | 'text' | 'number' | 'bool' | 'list' | 'map', string>>((tie) => {
  const any = tie('any');
  const mostly = (kind: Text): Text => fc.oneof({ weight: 14, arbitrary: kind }, any);
  const [text, number, bool, list, map] = [
    mostly(tie('text')),
    mostly(tie('number')),
    mostly(tie('bool')),
    mostly(tie('list')),
    mostly(tie('map')),
  ];
  const kind = (leaf: Text, ...branches: Text[]): Text =>
    fc.oneof({ maxDepth: 3, depthIdentifier: 'expression' }, { weight: branches.length, arbitrary: leaf }, ...branches);
  const ofItem = fc.oneof(word('v v k [k,v] v.name v.ips v[0] upper(v) v*2'), any);
  const filter = fc.oneof(word('   if(v!=null) if(k!=0) if(v>9) if(can(v.name))'), fill`if ${bool}`);
  const step = word('.a .name .ips .0 [0] [1] ["a"] ["1"] [n] [*] [*] .* .port');
  return {
    any: fc.oneof(
      { weight: 8, arbitrary: fc.oneof(tie('text'), tie('number'), tie('bool'), tie('list'), tie('map')) },
      word('null nothing tostring(null) tolist(null) tags.gone'),
      {
        weight: 4,
        arbitrary: kind(
          word('s n names tags'),
          fill`(${bool} ? ${any} : ${any})`,
          fill`(${bool} ? ${list} : ${list})`,
          fill`(${bool} ? ${map} : ${map})`,
          fill`${fc.oneof(list, map)}${run(step, 3)}`,
          fill`${word('try coalesce')}(${any}, ${any})`,
          fill`element(${list}, ${smallInteger})`,
          fill`lookup(${map}, ${word('"a" "b" "z"')}, ${any})`,
          fill`one(${list})`,
        ),
      },
    ),
    text: kind(
      fc.oneof(stringLiteral, word('s blank digits lines accent')),
      fill`${word('upper lower title chomp trimspace strrev basename dirname tostring urlencode urldecode')}(${text})`,
      fill`${word('base64encode md5 sha1 sha256 sha512 base64sha256 base64sha512')}(${text})`,
      fill`${word('trim trimprefix trimsuffix')}(${text}, ${text})`,
      fill`${word('jsonencode yamlencode')}(${any})`,
      fill`replace(${text}, ${quoted(run(character, 1))}, ${text})`,
      fill`substr(${text}, ${smallInteger}, ${smallInteger})`,
      fill`indent(${smallInteger}, ${text})`,
      fill`join(${text}, ${list})`,
      fill`format("${verb}", ${fc.oneof(number, any)})`,
      fill`"${word(' a')}\${${text}}${word(' $ \\n')}"`,
      fill`(${bool} ? ${text} : ${number})`,
    ),
    number: kind(
      fc.oneof(numberLiteral, word('n half big length(names)')),
      fill`(${number} ${word('+ - * / %')} ${number})`,
      fill`(${number} ${word('+ - * / %')} ${number} ${word('+ - * / %')} ${number})`,
      fill`${word('abs ceil floor signum tonumber -')}(${number})`,
      fill`${word('min max log')}(${number}, ${number})`,
      fill`pow(${number}, ${smallInteger})`,
      fill`length(${fc.oneof(text, list, map)})`,
      fill`sum(${list})`,
      fill`max(${list}...)`,
      fill`index(${list}, ${any})`,
    ),
    bool: kind(
      word('true false yes no'),
      fill`(${any} ${word('== !=')} ${any})`,
      fill`(${number} ${word('< <= > >= ==')} ${number})`,
      fill`(${bool} ${word('&& ||')} ${bool} ${word('&& ||')} ${word('true false null tags.gone')})`,
      fill`${word('! tobool')}(${bool})`,
      fill`can(${any})`,
      fill`contains(${list}, ${any})`,
      fill`${word('startswith endswith strcontains')}(${text}, ${text})`,
      fill`${word('alltrue anytrue')}([${run(bool, 3, ', ')}])`,
    ),
    list: kind(
      word('names ports empty mixed hosts toset(names) tolist(ports) tolist(hosts) tolist([])'),
      fill`[${run(any, 3, ', ')}]`,
      fill`[${fc.oneof(run(text, 3, ', '), run(number, 3, ', '), run(list, 3, ', '), run(map, 3, ', '))}]`,
      fill`[for k, v in ${fc.oneof(list, map)} : ${ofItem} ${filter}]`,
      fill`${word('tolist toset tolist toset distinct compact flatten reverse sort')}(${list})`,
      fill`${word('concat coalescelist setunion setintersection setsubtract setproduct')}(${list}, ${list})`,
      fill`${word('keys values')}(${map})`,
      fill`split(${quoted(run(character, 1))}, ${text})`,
      fill`slice(${list}, ${word('0 0 1')}, ${word('0 1 2')})`,
      fill`chunklist(${list}, ${smallInteger})`,
      fill`range(${smallInteger}${word(' ,4 ,7,2 ,4,0.7 ,-5,-1')})`,
      fill`formatlist("%v=${verb}", ${list}, ${any})`,
      fill`matchkeys(names, ${word('names mixed')}, ${list})`,
    ),
    map: kind(
      word('tags hosts[0] {} tomap(tags) tomap({})'),
      fill`{${run(fill`${word('a a b "c" (s) 1 null')} ${word('= :')} ${any}`, 3, ', ')}}`,
      fill`{for k, v in ${fc.oneof(list, map)} : ${word('k k v "a"')} => (${ofItem})${word(' ...')} ${filter}}`,
      fill`tomap(${map})`,
      fill`merge(${map}, ${map})`,
      fill`zipmap(names, ${word('names mixed tolist(mixed) ports')})`,
      fill`transpose({a = ${list}, b = ${list}})`,
      fill`jsondecode(jsonencode(${map}))`,
      fill`yamldecode(yamlencode(${map}))`,
    ),
  };
});

const plainText = run(fc.constantFrom(...'ab   \t\n\n\n$%{}~"\\é', '\r\n', '$${', '%%{', '$${~', '\u0301', '\xa0'), 6);
const strip = word(' ~');

/** Text, interpolations, directives and heredocs, with strip markers everywhere. */
export const { layout } = fc.letrec<Record<'layout' | 'part', string>>((tie) => {
  const inner = tie('layout');
  const directive = (words: Text | string): Text =>
    fill`%{${strip} ${typeof words === 'string' ? fc.constant(words) : words} ${strip}}`;
  const opensIf = directive(fill`if ${word('yes no')}`);
  return {
    layout: fill`${plainText}${run(fill`${tie('part')}${plainText}`, 2)}`,
    part: fc.oneof(
      { maxDepth: 2 },
      { weight: 3, arbitrary: fill`\${${strip}${word('s n blank lines')}${strip}}` },
      fill`${opensIf}${inner}${directive('endif')}`,
      fill`${opensIf}${inner}${directive('else')}${inner}${directive('endif')}`,
      fill`${directive(fill`for i, s in ${word('ports tags empty')}`)}${inner}${directive('endfor')}`,
      fill`\${<<${word(' - -')}END\n${run(
        fill`${run(
          word(' \t  ').map((c) => c || ' '),
          4,
        )}${inner}\n`,
        3,
      )}  END\n}`,
    ),
  };
});

/** Tokens in any order. Few of these are valid. */
export const tokenSoup = run(
  fc.oneof(
    word('${ ${ %{ } } ~} ${~ ( ) [ ] { " , . : ? = => ... * - ! && == # /* */ <<A <<-A A $ % \\ ::'),
    word('if else endif for in endfor s n names tags upper try null true 0 1.5 1e'),
    fc.constantFrom(' ', ' ', '\n', '\r\n', '\r'),
  ),
  12,
);

export const expressionTemplate = fill`\${jsonencode(${expressions.any})}`;
