// Launch steps, and the jobs behind every step. A step's timeout is 300 seconds.
import { describe } from 'vitest';
import { ago, NOW, RESTORED } from '../kit/index.ts';
import { saying } from '../kit/table.ts';
import { checksBefore, FAILED, fleetStep, type Given, job, launched, PASSED, RUNNING, table } from './support.ts';

const KEY = 'launch:smoke';
const MISSING = { status: 'missing' } as const;
const INVOKE = { invoke: 'arn:function' };
const TASK = { task: 'smoke:1' };
const WAITS = { is: 'proving', did: [] };
const STARTS = { is: 'proving', did: [`start-job h1 ${KEY}`] };

const smoke = (more: Given = {}, kind: object = {}): Given =>
  launched(100, { online: true, config: { steps: [fleetStep('smoke', kind)] }, ...more });
const setback = (seconds: number, ours: boolean) => ({ setback: { why: 'Not ready.', at: ago(seconds), ours } });
const failedBy = (fault: string, ...words: string[]) => ({
  is: 'failed',
  code: 'step-failed',
  fault,
  symptom: saying(...words),
});

describe('a job', () => {
  table([
    [
      'is saved as it starts, with the time that its token is made from',
      smoke(),
      {
        ...STARTS,
        actions: [{ askedAt: NOW, work: { run: './smoke' } }],
        jobs: [{ host: 'h1', key: KEY, kind: 'run', since: NOW, askedAt: NOW }],
      },
    ],
    [
      'needs no SSM agent to call a function',
      smoke({ online: false }, INVOKE),
      { ...STARTS, jobs: [{ kind: 'invoke' }] },
    ],
    ['or to start a task', smoke({ online: undefined }, TASK), { ...STARTS, jobs: [{ kind: 'task' }] }],
    [
      'looks up the SSM agent at once before it sends a command',
      smoke({ online: undefined }),
      { ...WAITS, jobs: [{ key: KEY }], wake: 1 },
    ],
    [
      'polls no faster while the look-up of the SSM agent keeps failing',
      smoke({ online: undefined, observed: job(KEY, 100) }),
      { ...WAITS, wake: 12 },
    ],
    [
      'is not started twice while it runs',
      smoke({ observed: job(KEY, 299, RUNNING) }),
      { ...WAITS, jobs: [{ askedAt: ago(299) }], waitingFor: 'step smoke' },
    ],
    [
      'keeps the reference that a search by its token found',
      smoke({ observed: job(KEY, 9, RUNNING, { ref: undefined }) }),
      { ...WAITS, jobs: [{ ref: 'ref-1' }] },
    ],
    [
      'is not started again while AWS may not list it yet',
      smoke({ observed: job(KEY, 19, MISSING) }),
      { ...WAITS, jobs: [{ askedAt: ago(19) }] },
    ],
    [
      'is started again if AWS has not listed it after 20 seconds',
      smoke({ observed: job(KEY, 20, MISSING) }),
      { ...STARTS, jobs: [{ since: ago(20), askedAt: NOW }] },
    ],
    ["does not take another job's result for its own", smoke({ observed: job('boot', 9, PASSED) }), STARTS],
    [
      'has failed if it still runs at its timeout',
      smoke({ observed: job(KEY, 300, RUNNING) }),
      { ...failedBy('host', 'did not end within 5m'), did: [] },
    ],
    [
      'has its ECS task stopped at its timeout',
      smoke({ observed: job(KEY, 300, RUNNING, { kind: 'task' }) }, TASK),
      { is: 'failed', did: ['stop-task web ref-1'] },
    ],
    [
      'has its whole timeout from when it started',
      smoke({ observed: job(KEY, 400, RUNNING, { askedAt: ago(200) }) }),
      WAITS,
    ],
    ['neither passes nor fails while its result is unknown', smoke({ observed: job(KEY, 899, 'unknown') }), WAITS],
    [
      "is not the host's fault if its result stays unknown",
      smoke({ observed: job(KEY, 900, 'unknown') }),
      failedBy('ours', 'no result'),
    ],
    [
      'is queued again after it was cut off',
      smoke({ observed: job(KEY, 50, { status: 'cut-off', why: 'Asleep.', ours: true }) }),
      {
        ...WAITS,
        jobs: [
          { since: ago(50), askedAt: undefined, ref: undefined, setback: { why: 'Asleep.', at: NOW, ours: true } },
        ],
      },
    ],
    ['waits a few seconds after a failed try', smoke({ observed: job(KEY, 50, undefined, setback(4, true)) }), WAITS],
    ['is tried again until its timeout', smoke({ observed: job(KEY, 299, undefined, setback(5, true)) }), STARTS],
    [
      "is not the host's fault if a function never woke or our call was denied",
      smoke({ observed: job(KEY, 300, undefined, setback(5, true)) }),
      { ...failedBy('ours', 'could not be run within 5m'), failure: { output: 'Not ready.' } },
    ],
    [
      "is the host's fault if the host cut it off each time",
      smoke({ observed: job(KEY, 300, undefined, setback(5, false)) }),
      failedBy('host', 'could not be run'),
    ],
    ['waits for the SSM agent until its timeout', smoke({ online: false, observed: job(KEY, 299) }), WAITS],
    [
      'fails a host whose SSM agent is still offline at the timeout',
      smoke({ online: false, observed: job(KEY, 300) }),
      failedBy('host', 'no SSM agent online within 5m'),
    ],
    [
      'is still started if the SSM agent is first seen online after the timeout',
      smoke({ observed: job(KEY, 400) }),
      STARTS,
    ],
    [
      'does not take an SSM agent of unknown state for offline',
      smoke({ online: undefined, observed: job(KEY, 899) }),
      WAITS,
    ],
    [
      "is not the host's fault if the agent stays unknown",
      smoke({ online: undefined, observed: job(KEY, 900) }),
      failedBy('ours', 'could not be'),
    ],
    [
      'is not sent for ever if no start is ever seen to work',
      smoke({ observed: job(KEY, 900, MISSING, { askedAt: ago(20) }) }),
      failedBy('ours', 'could not be sent'),
    ],
  ]);
});

describe('launch steps', () => {
  const two = (more: Given = {}, first: object = {}) =>
    smoke({ config: { steps: [fleetStep('smoke', first), fleetStep('warm')] }, ...more });
  const passed = [...checksBefore('steps'), KEY];
  const others = [fleetStep('bye', { when: 'terminate' }), fleetStep('quorum', { when: 'batch' })];
  table([
    ['hold the host until they pass', smoke({ observed: job(KEY, 9, PASSED) }), { is: 'held', jobs: [], warnings: [] }],
    ['run one at a time', two(), STARTS],
    [
      'start the next step in the poll that sees one pass',
      two({ observed: job(KEY, 9, PASSED) }),
      { did: ['start-job h1 launch:warm'], state: { passed } },
    ],
    [
      'do not run again once they have passed',
      two({ state: { is: 'proving', since: ago(9), passed } }),
      { did: ['start-job h1 launch:warm'] },
    ],
    ['are not bound by readyTimeout', smoke({ times: { launched: ago(5000) }, observed: job(KEY, 9, RUNNING) }), WAITS],
    [
      'fail the host, quoting the output, and skip the rest',
      two({ observed: job(KEY, 9, FAILED) }),
      { ...failedBy('host', 'launch step smoke', 'failed'), failure: { output: FAILED.output }, did: [] },
    ],
    [
      'only warn with onFailure: continue',
      two({ observed: job(KEY, 9, FAILED) }, { onFailure: 'continue' }),
      {
        is: 'proving',
        did: ['start-job h1 launch:warm'],
        warnings: ['step-failed'],
        warning: saying('h1', 'smoke', FAILED.output),
      },
    ],
    [
      'keep that warning when the step was the last',
      smoke({ observed: job(KEY, 9, FAILED) }, { onFailure: 'continue' }),
      { is: 'held', warnings: ['step-failed'] },
    ],
    [
      'do not delay a rollback when our own call fails',
      smoke({ ...RESTORED, observed: job(KEY, 300, undefined, setback(5, true)) }),
      { is: 'held' },
    ],
    ['do not include terminate steps or batch steps', smoke({ config: { steps: others } }), { is: 'held', did: [] }],
  ]);
});
