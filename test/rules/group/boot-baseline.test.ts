import { expect } from 'vitest';
import { reported } from '../host/support.ts';
import { ago, failingCall, known, NOW, old, proving, stopping, UNKNOWN } from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const online = old({ online: true });
const offline = { hosts: { o1: { online: false }, o2: { online: false } } };
const EXPECTS_SSM = { proofs: ['cloud-init'] };
const searching = (among, seconds = 0, more = {}) => ({
  web: { config: EXPECTS_SSM, progress: { bootCheck: undefined, bootSearch: { among, since: ago(seconds), ...more } } },
});
const triesNext = (among) => ({ web: { bootCheck: undefined, bootSearch: { among } } });
const settled = (bootCheck, bootBaseline = {}) => ({ web: { bootCheck, bootBaseline } });
const warned = (...parts) => ({ rollout: { warnings: [{ code: 'boot-unchecked', message: saying(...parts) }] } });

function jobs(results, job = { askedAt: ago(5), ref: 'command' }) {
  const hosts = Object.keys(results);
  return {
    rollout: { jobs: hosts.map((host) => ({ host, key: 'report', kind: 'run', since: ago(5), ...job })) },
    snapshot: { jobs: new Map(hosts.map((host) => [`${host} report`, results[host]])) },
  };
}
const answers = (results, job?) => ({
  ...jobs(results, job),
  web: { config: EXPECTS_SSM, progress: { bootCheck: Object.keys(results) } },
});
const deniedFor = (seconds) => ({
  since: ago(seconds),
  setback: { why: 'Not allowed.', at: NOW, ours: true, denied: true },
});
const mounting = (...mounted) => reported({ mounts: { mounted, listed: [], automounts: [] } });
const FAILED = { status: 'failed', output: 'sh: permission denied' };
const RUNNING = { status: 'running', ref: 'command' };
const SCRIPT_FAILED = { errors: [{ module: 'scripts-user' }], log: '' };

const BASE = { hosts: { o1: online, o2: online, o3: online }, web: { progress: { bootCheck: undefined } } };

table('to learn what a normal boot looks like, the old hosts', { ...BASE, hosts: { o1: online, o2: online } }, [
  [
    'are asked for a report, three at most, where SSM can reach them',
    { hosts: { o1: old({ online: false }), o3: online, o4: online, o5: online } },
    { did: ['start-job o2 o3 o4 report'], web: { bootCheck: ['o2', 'o3', 'o4'] }, wait: 3 },
  ],
  [
    'are asked only if they are in service',
    { hosts: { o1: proving({ online: true }) } },
    { web: { bootCheck: ['o2'] } },
  ],
  [
    'are not taken for offline while that is unknown',
    { hosts: { o1: { online: false }, o2: { online: undefined } } },
    triesNext('old-hosts'),
  ],
  ['that preflight found offline are not waited for', offline, triesNext('consoles')],
  [
    'that preflight found online get five minutes',
    { ...offline, ...searching('old-hosts', 299) },
    triesNext('old-hosts'),
  ],
  [
    'that stay offline for five minutes are given up in favour of their consoles',
    { ...offline, ...searching('old-hosts', 300) },
    triesNext('consoles'),
  ],
  [
    'that are offline get only one minute in a rollback',
    { ...offline, ...searching('old-hosts', 60), config: { isRollback: true } },
    triesNext('consoles'),
  ],
  [
    'that are offline give way to the new hosts if a launch step needs SSM there anyway',
    { ...offline, config: { steps: [{ name: 'smoke', when: 'launch', run: 'true' }] } },
    triesNext('new-hosts'),
  ],
  [
    'are not asked on Bottlerocket, which cannot report',
    { config: { platform: 'bottlerocket' } },
    { did: [], ...settled(false), warnings: [] },
  ],
  [
    'are given up in a rollback once SSM has been unreadable for ten minutes',
    { phase: stopping(), rollout: { troubles: [failingCall('SSM', 600)] } },
    settled(false),
  ],
  [
    'are asked again if an earlier release had sent its own command',
    {
      web: { progress: { bootCheck: ['o1'] } },
      rollout: { jobs: [{ host: 'o1', key: 'boot', kind: 'run', since: ago(5), askedAt: ago(5), ref: 'command' }] },
      snapshot: { jobs: new Map([['o1 boot', { status: 'passed', ref: 'command' }]]) },
    },
    { did: ['start-job o1 report'], web: { bootCheck: ['o1'] } },
  ],
]);

table("the old hosts' boot reports", BASE, [
  [
    'set the baseline as soon as one succeeds',
    answers({ o1: FAILED, o2: reported() }),
    settled(true, { problems: [], mounts: [] }),
  ],
  [
    'put in the baseline the mounts that most hosts have',
    answers({ o1: mounting('/a', '/by-hand'), o2: mounting('/a', '/b'), o3: mounting('/b') }),
    settled(true, { mounts: ['/a', '/b'] }),
  ],
  [
    'put in the baseline a boot problem that all hosts have',
    answers({ o1: reported(SCRIPT_FAILED), o2: reported(SCRIPT_FAILED) }),
    settled(true, { problems: ['scripts-user'] }),
  ],
  [
    'leave out of the baseline a boot problem that only some hosts have',
    answers({ o1: reported(SCRIPT_FAILED), o2: reported() }),
    settled(true, { problems: [] }),
  ],
  [
    'are all waited for, and no host is asked twice',
    answers({ o1: reported(), o2: RUNNING }),
    { did: [], web: { bootCheck: ['o1', 'o2'] }, rollout: { jobs: [{ host: 'o1' }, { host: 'o2' }] } },
  ],
  [
    'are not waited for beyond twenty seconds once one has arrived',
    answers({ o1: reported(), o2: RUNNING }, { askedAt: ago(20), ref: 'command' }),
    settled(true),
  ],
  ['that all fail leave the new hosts to be asked instead', answers({ o1: FAILED }), triesNext('new-hosts')],
  [
    'are still awaited while the command has been denied for under five minutes',
    answers({ o1: undefined }, deniedFor(299)),
    { web: { bootCheck: ['o1'] } },
  ],
  [
    'give way to the consoles once the command has been denied for five minutes',
    answers({ o1: undefined }, deniedFor(300)),
    triesNext('consoles'),
  ],
]);

table(
  'when no old host gives a boot report, the new hosts',
  { hosts: { n1: proving({ online: true }) }, ...searching('new-hosts') },
  [
    [
      'are asked in an empty group',
      {},
      { only: expect.toSatisfy((only) => only('start-job').includes('start-job n1 report')) },
    ],
    [
      'are known to be checkable once SSM has accepted the command',
      jobs({ n1: RUNNING }),
      { ...settled(true), warnings: [] },
    ],
    [
      'must return a report first, if the command failed on the old hosts',
      { ...jobs({ n1: RUNNING }), ...searching('new-hosts', 0, { setback: 'It failed.' }) },
      triesNext('new-hosts'),
    ],
    [
      'that do report leave a warning that no old host was compared',
      { ...jobs({ n1: reported() }), ...searching('new-hosts', 0, { setback: 'It failed.' }) },
      { ...settled(true), ...warned('No old instance', 'It failed.') },
    ],
    ['that cannot report either leave the consoles to be read instead', jobs({ n1: FAILED }), triesNext('consoles')],
  ],
);

const consoles = (report) => ({ snapshot: { consoles: known(new Map([['o1', report]])) } });

table(
  'when SSM gives no boot report, the consoles',
  { hosts: { o1: old() }, ...searching('consoles', 0, { setback: 'Not allowed.' }) },
  [
    [
      "are used for the boot check if an old host's console shows cloud-init",
      consoles(SCRIPT_FAILED),
      {
        ...settled(false, { readsConsole: true, problems: ['scripts-user'] }),
        ...warned('only their consoles', 'Not allowed.'),
      },
    ],
    [
      'that show nothing leave a warning',
      consoles(null),
      { ...settled(false), ...warned('Neither SSM nor the console') },
    ],
    ['that were not read are not taken for empty', { snapshot: { consoles: UNKNOWN } }, triesNext('consoles')],
    [
      'that cannot be read for a minute are given up, with a warning',
      { snapshot: { consoles: UNKNOWN }, ...searching('consoles', 60) },
      warned('Neither SSM nor the console'),
    ],
  ],
);

const WEAK = { cause: 'no-proof', verdict: { blamesImage: false }, message: saying('acceptWeakProof') };
const ENOUGH = { cause: undefined, web: expect.not.objectContaining({ hasWeakProof: true }) };
const ACCEPTED = { cause: undefined, web: { hasWeakProof: true } };
const found = (bootCheck, baseline = {}, more = {}) => ({
  web: { progress: { bootCheck, bootBaseline: { problems: [], mounts: [], ...baseline } }, ...more },
});
const MOUNTS = { config: { duties: { forward: { mountsFileSystem: true } } } };
const step = (onFailure) => ({ config: { steps: [{ name: 'smoke', when: 'launch', invoke: 'f', onFailure }] } });

table(
  'the checks that a new host can be given',
  { hosts: { o1: old() }, config: { cluster: undefined, acceptWeakProof: false }, ...found(false) },
  [
    ['are too weak with EC2 status checks alone', {}, WEAK],
    ['are enough with a boot report', found(true), ENOUGH],
    ['are enough with a readable console', found(false, { readsConsole: true }), ENOUGH],
    ['are enough with an ECS cluster', { config: { cluster: 'main' } }, ENOUGH],
    ['are enough with a target group', found(false, {}, { targetGroupArns: ['arn:targetgroup/shop/1'] }), ENOUGH],
    ['are enough with a launch step', step('fail'), ENOUGH],
    ['are too weak with a launch step whose failure is ignored', step('continue'), WEAK],
    ['are too weak if the boot check is waived because old hosts fail it too', found(true, { isWaived: true }), WEAK],
    [
      'are too weak with a Windows launch agent that keeps no result',
      { ...found(true), config: { platform: 'windows' } },
      WEAK,
    ],
    [
      'are too weak without a boot report if the user data mounts a file system',
      { ...found(false, { readsConsole: true }, MOUNTS), config: { cluster: 'main' } },
      WEAK,
    ],
    ['are enough with a boot report if the user data mounts a file system', found(true, {}, MOUNTS), ENOUGH],
    [
      'are too weak behind a classic load balancer without a launch step',
      found(true, {}, { classicLoadBalancers: ['front'] }),
      WEAK,
    ],
    ['may be weak if the fleet sets acceptWeakProof', { config: { acceptWeakProof: true } }, ACCEPTED],
    ['may be weak for a rollback', { config: { isRollback: true } }, ACCEPTED],
    ['may be weak for a run that an earlier release began', { config: { acceptWeakProof: undefined } }, ACCEPTED],
  ],
);
