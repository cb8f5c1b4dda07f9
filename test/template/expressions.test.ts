import { describe, expect, it } from 'vitest';
import { render } from './render.ts';

/** Each expected value is what OpenTofu 1.11.5 gave for the expression. */
const CASES: Record<string, [expression: string, expected: unknown][]> = {
  strings: [
    ['[upper("straße ᾳ"), lower("İΣ"), title("ǆungla o\'neil a_b")]', ['STRAßE ᾼ', 'iσ', "ǅungla O'Neil A_b"]],
    [
      '[length("🇩🇪👩\u200d🚒"), length("क्षि"), strrev("a\\r\\nb"), substr("héllo", -4, 2), substr("abc", -2, 0)]',
      [2, 2, 'b\r\na', 'él', 'bc'],
    ],
    [
      '[trim("xxaxx", "x"), trimspace("\\u0085a\\ufeff"), chomp("a\\n\\r\\n"), indent(2, "a\\nb\\n")]',
      ['a', 'a\ufeff', 'a', 'a\n  b\n  '],
    ],
    [
      '[split("", "a😀"), split(",", ""), join("-", ["a"], [1, true]), sort(["😀", "～", "b", "B"])]',
      [['a', '😀'], [''], 'a-1-true', ['B', 'b', '～', '😀']],
    ],
    ['[dirname("a//b/../c/d"), dirname("a"), basename("/"), basename("a/b/")]', ['a/c', '.', '/', 'b']],
  ],
  patterns: [
    [
      '[replace("a.b", ".", "$0"), replace("k=v", "/(?P<k>.)=(.)/", "$2:$${k}$1x"), replace("xaay", "/a*/", "_")]',
      ['a$0b', 'v:k', '_x_y_'],
    ],
    [
      '[regex("(a)|(b)", "b"), regex("(?P<major>\\\\d+)", "v12"), regexall("\\\\b\\\\w", "one two"), can(regex("(?=a)", "a"))]',
      [[null, 'b'], { major: '12' }, ['o', 't'], false],
    ],
    ['can(regex("^(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"))', false],
  ],
  formats: [
    [
      'format("%-4s|%04d|%+.1f|%#x|%8.3e|%g|%q", "a", -7, 0.25, 255, 12345.678, 0.00001, "<")',
      'a   |-007|+0.2|0xff|1.235e+04|1e-05|"\\u003c"',
    ],
    [
      '[format("%[2]v %[1]v %v", 1e7, {a = [null]}), formatlist("%s:%d", ["a", "b"], 80), can(format("%d", 1.5))]',
      ['{"a":[null]} 1e+07 {"a":[null]}', ['a:80', 'b:80'], false],
    ],
  ],
  numbers: [
    [
      '"${0.1 * 3} ${2 / 3} ${length("a") / length("abc")} ${-7.5 % 2} ${0 * -1} ${1e25 + 1} ${-1 / 0}"',
      '0.3 0.6666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666667 0.33333333333333333334 -1.5 -0 10000000000000000000000001 -Inf',
    ],
    [
      '"${pow(2, 100)} ${pow(1.1, -7)} ${pow(2, 0.5)} ${log(1000, 10)} ${ceil(-0.5)} ${floor(-0.5)}"',
      '1267650600228229400000000000000 0.5131581182307065 1.4142135623730951 2.9999999999999996 0 -1',
    ],
    [
      '[parseint("-Zz", 62), sum(["1", 0.5]), max([1, 9, 3]...), signum(-4), range(3, 0), range(0, 1, 0.3)]',
      [-3817, 1.5, 9, -1, [3, 2, 1], [0, 0.3, 0.6, 0.9]],
    ],
  ],
  types: [
    [
      '[true ? 1 : "a${[][0]}", true ? 1 : upper([][0]), true ? [1] : ["a", "b"], false ? {a = "x"} : {b = 2}]',
      ['1', 1, ['1'], { b: '2' }],
    ],
    [
      '[false && [][0], [][0] || true, null && true, can(false || null), can([for v in [] : v if "x"])]',
      [false, true, false, false, false],
    ],
    [
      '[tolist([1]) == [1], toset([2, 1]) == toset([1, 2]), null == tostring(null), tomap({a = 1, b = "x"})]',
      [false, true, true, { a: '1', b: 'x' }],
    ],
    [
      '[toset([10, 9, null]), toset([true, false]), toset([[10], [9]]), toset([{a = "b"}, {a = "a"}])]',
      [
        [9, 10, null],
        [false, true],
        [[10], [9]],
        [{ a: 'a' }, { a: 'b' }],
      ],
    ],
  ],
  access: [
    [
      '[[{a = [1, 2]}, {a = [3]}][*].a[0], [{a = [1, 2]}, {a = [3]}].*.a[0], null[*], "a"[*]]',
      [[1, 3], [1, 2], [], ['a']],
    ],
    [
      '[{for v in ["b", "a", "b"] : v => upper(v)... if v != ""}, [for k, v in toset(["x"]) : "${k}${v}"]]',
      [{ a: ['A'], b: ['B', 'B'] }, ['xx']],
    ],
  ],
  collections: [
    [
      '[element(["a", "b"], -1), one([]), compact(["", null, "a"]), chunklist([1, 2, 3], 2), coalesce("", null, 1)]',
      ['b', null, ['a'], [[1, 2], [3]], '1'],
    ],
    [
      '[merge({a = 1}, null, {a = 2}), lookup(tomap({a = "x"}), "b", 1), transpose({a = ["x"], b = ["x", "y"]})]',
      [{ a: 2 }, '1', { x: ['a', 'b'], y: ['b'] }],
    ],
    [
      '[matchkeys(["i", "j"], [1, 2], ["2"]), alltrue(["true", null]), anytrue([]), flatten([toset([[1]]), null])]',
      [['j'], false, false, [1, null]],
    ],
    [
      '[setunion([1], ["a"]), setintersection([1, 2], [2, 3]), setsubtract([1, 2], [2]), setproduct(["a", "b"], [1])]',
      [
        ['1', 'a'],
        [2],
        [1],
        [
          ['a', 1],
          ['b', 1],
        ],
      ],
    ],
  ],
  encodings: [
    [
      '[jsonencode("<\\u2028"), tostring(jsondecode("[12345678901234567890.5]")[0]), csvdecode("a,b\\r\\n1,\\"x,\\"\\"y\\"\\r\\n")]',
      ['"\\u003c\\u2028"', '12345678901234567890.5', [{ a: '1', b: 'x,"y' }]],
    ],
    [
      '[urlencode("a b*é"), urldecode("a+%C3%A9"), can(base64decode("YQ")), textencodebase64("€", "windows-1252")]',
      ['a+b%2A%C3%A9', 'a é', false, 'gA=='],
    ],
    [
      '[textdecodebase64("//5hAA==", "UTF-16"), base64gunzip("H4sIAAAAAAAAA8vIBACsKpPYAgAAAA=="), uuidv5("dns", "example.com")]',
      ['a', 'hi', 'cfbff0d1-9375-5685-968c-48ce8b15ae17'],
    ],
    [
      '[md5("é"), base64sha256("")]',
      ['66ddcd97cfdeabb2f6fb8a999b4bc76f', '47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='],
    ],
    [
      '[yamlencode({a = [{b = [], c = "x\\ny"}, [1]], "k\\n" = " a\\n\\n"}), yamlencode(true), yamlencode("\\t😀")]',
      [
        '"a":\n- "b": []\n  "c": |-\n    x\n    y\n- - 1\n? |\n  k\n: |2+\n   a\n\n',
        'true\n...\n',
        '"\\t\\U0001F600"\n',
      ],
    ],
    [
      'yamldecode("base: &b {port: 0x50}\\nweb:\\n  <<: *b\\n  on: 010\\n  at: 2001-1-2\\n  run: |\\n    a")',
      { base: { port: 80 }, web: { at: '2001-01-02T00:00:00Z', port: 80, run: 'a', true: 10 } },
    ],
    ['[can(yamldecode("a: [")), templatestring("$${a}!", {a = 1}), core::upper("a")]', [false, '1!', 'A']],
  ],
  networks: [
    [
      '[cidrhost("010.0.0.9/24", -2), cidrnetmask("10.0.0.0/13"), cidrsubnet("fd00::/56", 8, 255), cidrsubnets("10.1.0.0/16", 4, 8, 4)]',
      ['10.0.0.254', '255.248.0.0', 'fd00:0:0:ff::/64', ['10.1.0.0/20', '10.1.16.0/24', '10.1.32.0/20']],
    ],
    [
      '[cidrcontains("10.0.0.0/8", "10.2.0.0/16"), cidrcontains("10.0.0.0/8", "11.0.0.1"), can(cidrhost("10.0.0.0/30", 4))]',
      [true, false, false],
    ],
  ],
  times: [
    [
      'formatdate("EEE, D MMMM YY \'at\' H:mm aa ZZZ", "2024-02-29T00:05:00+05:30")',
      'Thu, 29 February 24 at 12:05 am +0530',
    ],
    [
      '[timeadd("2023-12-31T23:00:00-08:00", "1.5h"), timecmp("2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00Z")]',
      ['2024-01-01T00:30:00-08:00', 0],
    ],
  ],
};

describe.each(Object.entries(CASES))('%s', (_, cases) => {
  it.each(cases)('%s', (expression, expected) => {
    expect(JSON.parse(render(`\${jsonencode(${expression})}`))).toEqual(expected);
  });
});
