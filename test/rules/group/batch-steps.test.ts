import { expect } from 'vitest';
import { ago, held, NOW, old, pointedBack, proving, RESTORED, returning, rolling, serving } from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const step = (more) => ({ name: 'quorum', when: 'batch', timeout: 300, onFailure: 'fail', ...more });
const QUORUM = step({ run: 'check-quorum' });
const base = {
  config: { steps: [QUORUM] },
  hosts: { o1: old({ online: true }), o2: old({ online: true }), n1: held() },
};
const PASSED = { status: 'passed', ref: 'command' };
const RUNNING = { status: 'running', ref: 'command' };
const FAILED = { status: 'failed', output: 'only 1 of 3 voters' };

/** The step began so long ago, and these are the answers of its present round. */
function round(seconds, results, more = {}, phase = rolling) {
  const hosts = Object.keys(results);
  const jobs = hosts.map((host) => ({
    host,
    key: 'batch:quorum',
    kind: 'run',
    since: ago(5),
    askedAt: ago(5),
    ref: 'command',
  }));
  const check = { step: 0, since: ago(seconds), roundAt: ago(5), passed: [], ...more };
  return {
    phase: phase({ batch: { is: 'clear', healthy: [], check } }),
    rollout: { jobs },
    snapshot: { jobs: new Map(hosts.map((host) => [`${host} batch:quorum`, results[host]])) },
  };
}
const checkIs = (check) => ({ rollout: { phase: { batch: { check } } } });
const between = (seconds) => round(seconds, {}, { roundAt: ago(-1), failure: { host: 'o2', output: FAILED.output } });

table('a batch step', base, [
  [
    'goes to every instance in service',
    {},
    { did: ['start-job o1 o2 batch:quorum'], waitingFor: 'step quorum', wait: 2 },
  ],
  [
    'calls a function once, for the host that is next',
    { config: { steps: [step({ invoke: 'arn' })] }, hosts: { n2: held() } },
    { did: ['start-job n1 batch:quorum'] },
  ],
  ['lets the batch in when all have passed', round(20, { o1: PASSED, o2: PASSED }), { did: ['admit n1'] }],
  [
    'waits for the last',
    round(100, { o1: PASSED, o2: RUNNING }),
    { did: [], wait: 12, ...checkIs({ passed: ['o1'] }) },
  ],
  ['does not ask a host twice in a round', round(20, { o2: PASSED }, { passed: ['o1'] }), { did: ['admit n1'] }],
  ['remembers who has passed', round(20, { o2: RUNNING }, { passed: ['o1'] }), checkIs({ passed: ['o1'] })],
  [
    'begins a new round for all when one fails',
    round(20, { o1: PASSED, o2: FAILED }),
    { did: [], ...checkIs({ passed: [], roundAt: ago(-15), failure: { host: 'o2' } }) },
  ],
  ['rests between rounds', between(299), { did: [], phase: 'rolling' }],
  ['asks again when the round is due', round(20, {}, { roundAt: NOW }), { did: ['start-job o1 o2 batch:quorum'] }],
  [
    'goes back at its timeout, quoting the last failure, and does not blame the AMI',
    between(300),
    {
      cause: 'step-failed',
      verdict: { blamesImage: false },
      message: saying('o2', 'quorum within 5m', 'only 1 of 3 voters'),
    },
  ],
  ['names a host that never answered', round(300, { o1: PASSED, o2: RUNNING }), { message: saying('o2 did not pass') }],
  [
    'only warns if it may fail',
    { ...between(300), config: { steps: [{ ...QUORUM, onFailure: 'continue' }] } },
    { did: ['admit n1'], rollout: { warnings: [{ code: 'step-failed', message: saying('o2') }] } },
  ],
  [
    'ends a rollback too, which keeps the hosts and says how to finish',
    {
      ...round(300, { o1: FAILED, o2: PASSED }, {}, returning),
      web: pointedBack(),
      hosts: { o2: serving(), n1: held(RESTORED) },
    },
    {
      cause: 'rollback-failed',
      did: expect.not.arrayContaining(['admit n1']),
      message: saying('o1 did not pass', 'fleet-refresh rollback'),
    },
  ],
  [
    'is followed by the next, with a timeout of its own',
    { ...round(200, { o1: PASSED, o2: PASSED }), config: { steps: [QUORUM, step({ name: 'lag', run: 'check-lag' })] } },
    { did: ['start-job o1 o2 batch:lag'], ...checkIs({ step: 1, since: NOW, passed: [] }) },
  ],
  [
    'is not run again for the rest of a batch',
    { phase: rolling({ batch: { is: 'open', healthy: [], places: 1 } }) },
    { did: ['admit n1'] },
  ],
  [
    'begins afresh after an inconclusive survey',
    { ...round(200, { o2: RUNNING }, { passed: ['o1'] }), services: 'unknown' },
    checkIs(undefined),
  ],
  [
    'begins afresh after a time with no host ready',
    { ...round(200, { o2: RUNNING }), hosts: { n1: proving() } },
    checkIs(undefined),
  ],
]);
