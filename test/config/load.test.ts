import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../core/config/duration.ts';
import { InputError } from '../../core/model/errors.ts';
import { deploymentFrom } from '../../core/planning/deployment.ts';
import { type Files, load, shop } from './support.ts';

/** The reported problems, with the folder taken out of their paths. */
function problems(fleetFile: string | Uint8Array, files?: Files): string[] {
  try {
    load(fleetFile, files);
    return [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message.replace(/\S*fleet-refresh-test-\w+[/\\]/g, '').split('\n');
  }
}

test('a group and an image are enough', () => {
  expect(load(shop())).toStrictEqual({
    maxConcurrent: 1,
    files: {},
    fleets: [
      {
        name: 'shop',
        group: { name: 'shop-hosts' },
        image: { name: 'shop-*', owners: ['self'], minAge: 0, exclude: [] },
        automatic: true,
        instanceRoles: [],
        discover: {},
        userData: { parts: [], multipart: false, gzip: false, vars: {}, ignoreLint: [] },
        rollout: {
          minHealthyPercentage: 100,
          maxHealthyPercentage: 125,
          pause: 0,
          trial: { hosts: 1, duration: 120 },
          drainTimeout: 1800,
          standaloneTasks: 'wait',
          acceptWeakProof: false,
          alarms: [],
        },
        steps: [],
        after: [],
      },
    ],
  });
});

test('shorthands expand, and defaults follow what was chosen', () => {
  const { fleets, notify, webhook } = load(`${shop(
    'cluster: shop',
    'instanceRole: host',
    'rollout: { minHealthyPercentage: 50, trial: 0 }',
    'steps: [{ name: smoke, task: "smoke:3" }]',
    'after: [first, { fleet: first, soak: 1d12h }]',
    'window: { cron: "0 2 * * MON", duration: 4h }',
    'approval: true',
  )}  first: { group: { tags: { tier: 1.10, live: true } }, image: { parameter: /ami } }
notify: { topic: "arn:aws:sns:us-east-1:111122223333:pager" }
webhook: { secret: hooks/fleet }`);
  expect(fleets).toMatchObject([
    {
      instanceRoles: ['host'],
      rollout: { maxHealthyPercentage: 100, trial: { hosts: 0 } },
      steps: [{ task: 'smoke:3', roles: [], when: 'launch', timeout: 300, onFailure: 'fail' }],
      after: [{ soak: 0 }, { soak: 129_600 }],
      window: { duration: 14_400, timezone: 'UTC' },
      approval: { timeout: 259_200 },
    },
    { group: { tags: { tier: '1.10', live: 'true' } }, image: { owners: ['self', 'amazon'] } },
  ]);
  expect(notify?.outcomes).toEqual(['refused', 'rolled-back', 'failed']);
  expect(webhook?.actions).toEqual(['start', 'plan', 'status']);
});

test('an account ID keeps its leading zero without quotes', () => {
  const [fleet] = load('fleets: { a: { group: a, image: { name: a, owners: [012345678901, 111122223333] } } }').fleets;
  expect(fleet?.image.owners).toEqual(['012345678901', '111122223333']);
});

test('defaults merge by key; lists and sources are replaced', () => {
  const text = `
defaults:
  image: { name: base-*, minAge: 3d }
  rollout: { alarms: [a], trial: { duration: 5m } }
  userData: { template: base.tpl, vars: { env: prod, tier: web } }
  approval: { timeout: 1h }
fleets:
  plain: { group: a, approval: false }
  own:
    group: b
    image: { parameter: /ami }
    rollout: { alarms: [b], trial: { hosts: 100% } }
    userData: { file: own.sh, vars: { env: test } }
    approval: true`;
  const [plain, own] = load(text, { 'base.tpl': '${env}', 'own.sh': '${HOME}' }).fleets;
  expect(plain).toMatchObject({ image: { name: 'base-*' }, userData: { parts: [{ path: 'base.tpl' }] } });
  expect(plain?.approval).toBeUndefined();
  expect(own?.image).toEqual({ parameter: '/ami', minAge: 259_200, owners: ['self', 'amazon'], exclude: [] });
  expect(own).toMatchObject({
    rollout: { alarms: ['b'], trial: { hosts: '100%', duration: 300 } },
    userData: { parts: [{ path: 'own.sh', interpolate: false }], vars: { env: 'test', tier: 'web' } },
    approval: { timeout: 3600 },
  });
});

test("a fleet's own way to size its batches replaces the default one", () => {
  const inheriting = (inherited: string, own: string) =>
    load(`${shop(`rollout: { ${own} }`)}defaults: { rollout: { ${inherited}, pause: 10m } }`).fleets[0]?.rollout;
  expect(inheriting('maxHealthyPercentage: 150', 'batchSize: 2')).toMatchObject({ batchSize: 2, pause: 600 });
  expect(inheriting('batchSize: 2', 'maxHealthyPercentage: 150')).not.toHaveProperty('batchSize');
});

test.each([
  ['rollout: { batchSize: 1, maxHealthyPercentage: 150 }', 'batchSize cannot be used together with maxHealthy'],
  ['rollout: { batchSize: 0 }', 'batchSize must be a whole number from 1'],
  ['rollout: { trial: { hosts: 0, required: true } }', 'required contradicts hosts: 0'],
  ['steps: [{ name: quorum, when: batch, task: check }]', 'task cannot be a batch step'],
])('%s is refused', (line, message) => {
  expect(problems(shop(line))).toEqual([expect.stringContaining(message)]);
});

test('a file saved on Windows loads as the clean one does', () => {
  const clean = shop('steps:', '  - name: check', '    run: |', '      a', '      b', 'userData: { file: a\\b.sh }');
  const files = { 'a/b.sh': '#!/bin/sh' };
  expect(load(`\uFEFF\r\n${clean.replaceAll('\n', '\r\n')}`, files)).toEqual(load(clean, files));
  expect(problems(Buffer.from(`\uFEFF${clean}`, 'utf16le'))).toEqual([expect.stringContaining('UTF-16')]);
});

test.each([
  ['clustr: shop', 'Did you mean "cluster"?'],
  ['instance_role: host', 'Did you mean "instanceRole"?'],
  ['cluster:', 'is empty'],
  ['cluster: shop-*', "a cluster's name"],
  ['instanceRole: [host, "*"]', 'without wildcards'],
  ['publish: /fleets/*', 'exact name'],
  ['publish: /aws/ami', 'not starting with aws'],
  ['cluster: 2026', 'Put it in quotes'],
  ['rollout: { maxFailures: "2" }', 'Remove the quotes'],
  ['cluster:\u00A0shop', 'non-breaking space'],
  ['automatic: no', 'true or false'],
  ['rollout: { readyTimeout: 10 minutes }', 'such as 90s'],
  ['rollout: { drainTimeout: 3d }', 'from 1s to 2d'],
  ['rollout: { minHealthyPercentage: 101 }', 'from 0 to 100'],
  ['rollout: { minHealthyPercentage: 50, maxHealthyPercentage: 200 }', 'Lower it to 150'],
  ['rollout: { trial: { hosts: 50% } }', 'a number of hosts or 100%'],
  ['steps: [{ name: a }]', 'Add run or invoke or task'],
  ['steps: [{ run: a }]', 'steps[0].name is missing'],
  ['steps: [{ name: a, task: smoke }]', 'needs an ECS cluster'],
  ['steps: [{ name: a, run: a }, { name: a, run: b }]', 'repeats "a"'],
  ['steps: [{ name: a, invoke: "arn:aws:lambda:us-east-1:111122223333:function:*" }]', "function's ARN"],
  ['after: [shoop]', 'Did you mean "shop"?'],
  ['after: [shop]', 'shop -> shop'],
  ['window: { cron: "0 2 ? * MON *", duration: 1h }', 'five fields'],
  ['window: { cron: "0 2 * * *", duration: 9m }', '10m'],
  ['window: { cron: "0 25 * * *", duration: 1h }', 'window.cron cannot be'],
  ['window: { cron: "0 2 30 2 *", duration: 1h }', 'never comes'],
  ['window: { cron: "0 2 * * *", duration: 1h, timezone: Europe/Berln }', 'Did you mean "Europe/Berlin"?'],
  ['discover: { a: { efs: { id: fs-12345678, creationToken: a } } }', 'Keep one of them'],
  ['discover: { region: { parameter: /region } }', 'sets itself'],
  ['userData: { vars: { mode: 0755 } }', 'Put it in quotes'],
  ['userData: { template: gone.tpl }', 'gone.tpl: there is no such file'],
  ['userData: { ignoreLint: [tmp-writes] }', 'Did you mean "tmp-write"?'],
  ['userData: { vars: { __proto__: a } }', 'reserved'],
  ['userData: { vars: { release: 1.10 } }', 'would become 1.1. Put it in quotes to keep it as 1.10'],
  ['userData: { vars: { release: [{ of: 2.0 }] } }', 'keep it as 2.0'],
  ['userData: { vars: { commit: 12e3456 } }', 'keep it as 12e3456'],
  ['userData: { vars: { commit: 1e3 } }', 'keep it as 1e3'],
  ['userData: { vars: { mask: 0x1F } }', 'keep it as 0x1F'],
  ['userData: { vars: { phone: +4930123 } }', 'keep it as +4930123'],
  ['steps: [{ name: leave, run: leave, drains: true }]', 'when: terminate'],
  ['group: again', 'given twice'],
  ['cluster: !Ref Cluster', 'not valid YAML'],
  ['cluster: *-prod', 'in quotes'],
])('%s is reported once, with its line and a fix', (line, fix) => {
  const [problem, ...others] = problems(shop(line));
  expect(problem).toMatch(/^fleets\.yaml:5: /);
  expect(problem).toContain(fix);
  expect(others).toEqual([]);
});

test('every problem is reported at once, and one in the defaults only once', () => {
  const text = `defaults:
  window: { cron: never, duration: 1h }
fleets:
  a:
    group: hosts
    image: { nmae: a }
    after: [b]
    userData: { template: boot.tpl, gzip: 1 }
  b:
    group: hosts
    after: [a]
  constructor: { group: c, image: { name: c } }
`;
  const places = problems(text, { 'boot.tpl': '#!/bin/sh\n${missing}' }).map((line) => line.split(' ', 2).join(' '));
  expect(places).toEqual([
    'fleets.yaml:2: defaults.window.cron',
    'fleets.yaml:6: fleets.a.image.nmae',
    'fleets.yaml:7: fleets.a.after',
    'fleets.yaml:8: fleets.a.userData.gzip',
    'fleets.yaml:9: fleets.b.image',
    'fleets.yaml:10: fleets.b.group',
    'fleets.yaml:12: fleets.constructor',
    expect.stringMatching(/^boot\.tpl:2:/),
  ]);
});

test('a secret that is pasted in place of its name is refused and not repeated', () => {
  const [problem] = problems(`${shop()}webhook: { secret: whsec_c2VjcmV0 }`);
  expect(problem).toContain('Secrets Manager');
  expect(problem).not.toContain('c2VjcmV0');
});

describe('limits', () => {
  const doubling = (item: (previous: string) => string) =>
    Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} ${item(`*a${n}`)}`).join('\n');

  test.each([
    ['size', `${shop()}#${'x'.repeat(2 ** 20)}`, '1 MB'],
    ['nesting', shop(`userData: { vars: { a: ${'['.repeat(101)}${']'.repeat(101)} } }`), 'more than 100 deep'],
    ['nesting past the stack', '['.repeat(200_000), 'more than 100 deep'],
    ['aliases', `a0: &a0 [x]\n${doubling((alias) => `[${alias}, ${alias}]`)}`, 'aliases expand'],
    ['merge keys', `a0: &a0 { x: 1 }\n${doubling((alias) => `{ <<: [${alias}, ${alias}] }`)}`, 'aliases expand'],
    ['a circular alias', 'a: &a [*a]', 'no complete anchor'],
  ])('%s', (_, text, message) => expect(problems(text)).toEqual([expect.stringContaining(message)]));

  test('hundreds of fleets may share an anchor', () => {
    const more = Array.from({ length: 300 }, (_, n) => `  f${n}: { <<: *base, group: g${n} }\n`).join('');
    expect(load(shop().replace('shop:', 'shop: &base') + more).fleets).toHaveLength(301);
  });
});

test('any value at any key loads or gives an InputError', () => {
  const keys = ['group', 'image', 'discover', 'userData', 'rollout', 'steps', 'after', 'window', 'approval', 'tags'];
  const key = fc.constantFrom(...keys, 'name', 'parts', 'vars', 'trial', 'efs', 'fleet', 'cron', 'toString');
  const fleet = fc.dictionary(key, fc.anything({ key, maxDepth: 3 }));
  const property = fc.property(fleet, fleet, (defaults, own) => {
    try {
      const value = { defaults, fleets: { a: { group: 'a', image: { name: 'a' }, ...own } } };
      expect(deploymentFrom(value, '.').fleets).toHaveLength(1);
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('durations are parsed and formatted', () => {
  expect(['90s', '10m', '2h', '3d', '1h30m'].map(parseDuration)).toEqual([90, 600, 7200, 259_200, 5400]);
  expect(['', '10', '1.5h', '-1s', '30m1h'].map(parseDuration)).toEqual(Array(5).fill(undefined));
  expect([0, 59, 90, 3600, 90_061].map(formatDuration)).toEqual(['0s', '59s', '1m30s', '1h', '1d1h']);
});

describe('follow', () => {
  const file = (defaults: string, fleet: string) =>
    `defaults: { ${defaults} }\nfleets:\n  shop: { group: shop, ${fleet} }\n`;

  test('takes the place of an image rule, also one from the defaults, and the reverse', () => {
    const [follower] = load(file('image: { name: a-* }, userData: { file: gone }', 'follow: latest')).fleets;
    expect([follower.follow, follower.image.name, follower.userData.parts]).toEqual(['latest', undefined, []]);
    expect(load(file('follow: latest', 'image: { name: a-* }')).fleets[0].follow).toBeUndefined();
  });

  test.each(['image: { name: a-* }', 'userData: { gzip: true }', 'discover: { a: { parameter: /a } }'])(
    'refuses %s',
    (key) => {
      expect(problems(file('', `follow: latest, ${key}`))).toEqual([
        expect.stringMatching(/:3: .*together with follow/),
      ]);
    },
  );

  test('may switch lint rules off', () => {
    expect(problems(file('', 'follow: latest, userData: { ignoreLint: [secret] }'))).toEqual([]);
  });
});

test('a number in vars that renders as typed stays a number', () => {
  const { vars } =
    load(shop('userData: { vars: { all: [0, -3, 8080, 1.5, 0.0000001, "1.10", 1.10.2] } }')).fleets[0]?.userData ?? {};
  expect(vars).toEqual({ all: [0, -3, 8080, 1.5, 0.0000001, '1.10', '1.10.2'] });
});
