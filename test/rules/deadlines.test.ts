import { expect, it } from 'vitest';
import { awaitRequirement } from '../../core/rollout/decide/deadlines.ts';
import {
  admitted,
  ago,
  atRest,
  baking,
  control,
  crash,
  drainingFor,
  failed,
  failedCheck,
  held,
  old,
  pointedBack,
  proving,
  serving,
  stopping,
  task,
  terminating,
  trial,
} from './kit/index.ts';
import { saying, table } from './kit/table.ts';

const still = (seconds) => ({ clock: { movedAt: ago(seconds) } });
const goesOn = { verdict: undefined };
const ends = { cause: 'service-error' };
const steps = [
  { when: 'batch', timeout: 100 },
  { when: 'launch', timeout: 900 },
];
const slower = { config: { pause: 60, readyTimeout: 700, steps } };

// drainTimeout, twice readyTimeout and the trial come to 52 minutes.
table('a rollout that makes no progress', { ...still(3120), hosts: { o1: old(), n1: held({ node: 'unknown' }) } }, [
  ['continues until the sum of its configured waits has passed', still(3119), goesOn],
  [
    'rolls back after that sum, says what it waited for, and does not blame the change',
    { rollout: { waitingFor: 'a read' } },
    { ...ends, verdict: { blamesImage: false }, message: saying('52m for a read', 'does not show') },
  ],
  ['has the same deadline in the trial', { phase: trial() }, { message: saying('for Auto Scaling') }],
  ['gets extra time for its pause and its batch steps', { ...slower, ...still(3479) }, goesOn],
  ['rolls back once the time for its pause and batch steps has passed too', { ...slower, ...still(3480) }, ends],
  [
    'gets no less time if readyTimeout is shorter than the default',
    { config: { readyTimeout: 60 }, ...still(3119) },
    goesOn,
  ],
  ['does not time out while it bakes', { phase: baking(), config: { bakeTime: 9000 } }, goesOn],
  ['does not time out while a terminating host drains', { hosts: { o2: terminating({ tasks: [task()] }) } }, goesOn],
  [
    'does not time out while a rejected host drains',
    { hosts: { n2: failed({ state: drainingFor('rejected'), tasks: [task()] }) } },
    goesOn,
  ],
  ['does not time out while a host goes through its checks', { hosts: { n2: proving() } }, goesOn],
  ["does not time out while the group's own hook holds a host", { hosts: { n2: admitted() } }, goesOn],
]);

const open = (waitingFor, seconds) => ({
  snapshot: { survey: false },
  rollout: { inconclusive: { waitingFor, since: ago(seconds), longestSeconds: waitingFor.seconds } },
});
const READ = { of: 'cluster-read' };
const SERVICE = { of: 'service', service: 'api', seconds: 120, secondsLeft: 100 };
const OUTLIVE = { of: 'outlive', host: 'n0', seconds: 660 };
const crashes = {
  evidence: {
    crashes: [crash('n1', 90), crash('n1', 50, { reason: 'OutOfMemory' }), crash('n1', 9, { service: 'db' })],
  },
};

// drainTimeout and twice readyTimeout come to 50 minutes.
table('an unmet requirement', { ...still(9000), hosts: { o1: old(), n1: held() } }, [
  ['is waited for until its own deadline, however long the rollout has made no progress', open(READ, 2999), goesOn],
  [
    'ends the refresh at its deadline, without blaming the change',
    { ...open(READ, 3000), ...crashes },
    {
      ...ends,
      verdict: { blamesImage: false },
      message: saying("50m for a complete list of the cluster's instances and tasks.\nThis does not show"),
    },
  ],
  ['gets no less time under a short readyTimeout', { ...open(READ, 2999), config: { readyTimeout: 60 } }, goesOn],
  ['gets more time under a long readyTimeout', { ...open(READ, 5399), config: { readyTimeout: 1800 } }, goesOn],
  ["to prove a service gets three times the service's duration on top", open(SERVICE, 3359), goesOn],
  [
    'to prove a service ends the refresh as tasks-failing, and quotes the last crash',
    { ...open(SERVICE, 3360), ...crashes },
    { cause: 'tasks-failing', verdict: { blamesImage: false }, message: saying('56m', 'api', 'OutOfMemory') },
  ],
  ["to outlive a failed host gets three times that host's age on top", open(OUTLIVE, 4979), goesOn],
  ['to outlive a failed host names that host at its deadline', open(OUTLIVE, 4980), { ...ends, message: saying('n0') }],
]);

it.each([
  [READ, 15],
  [SERVICE, 15],
  [{ ...SERVICE, secondsLeft: 7 }, 7],
  [{ ...SERVICE, secondsLeft: 0 }, 2],
])('the wait for %o is looked at again in %i seconds', (requirement, seconds) => {
  expect(awaitRequirement(requirement)).toContainEqual({ type: 'wake', seconds, survey: true });
});

const bakingFor = (seconds) => ({ clock: { bakingAt: ago(seconds), bakeRestartedAt: ago(5) } });

table(
  'a bake that keeps starting again',
  { phase: baking(), config: { bakeTime: undefined }, web: atRest({ gated: false }), hosts: { n1: serving() } },
  [
    ['gets four times its length, and time to replace hosts', bakingFor(9599), goesOn],
    [
      'rolls back at that deadline, without blaming the change',
      bakingFor(9600),
      { ...ends, verdict: { blamesImage: false }, message: saying('2h40m for the bake') },
    ],
    ['has a later deadline if bakeTime is longer', { ...bakingFor(20_399), config: { bakeTime: 3600 } }, goesOn],
    [
      'does not end a refresh that is already rolling back',
      { ...bakingFor(9600), phase: stopping() },
      { cause: 'boot-failed' },
    ],
  ],
);

const controlFor = (seconds, afterSeconds?) => ({
  phase: control({ since: ago(seconds), verdict: failedCheck('health', { afterSeconds }) }),
});

table('a control host that never launches', { ...still(9000), web: pointedBack(), hosts: { o1: old() } }, [
  ['is given three times readyTimeout', controlFor(1829), { phase: 'control' }],
  [
    'is recorded as unavailable at that deadline, and the change keeps the blame',
    controlFor(1830),
    { control: { result: 'unavailable' }, cause: 'boot-failed', verdict: { blamesImage: true } },
  ],
  ['is waited for longer, by twice the age at which the new host failed', controlFor(3119, 600), { phase: 'control' }],
  [
    'is recorded as unavailable once that longer deadline has passed',
    controlFor(3120, 600),
    { control: { result: 'unavailable' } },
  ],
  [
    'has no deadline until the control phase begins',
    { phase: stopping({ since: ago(9000), verdict: failedCheck() }) },
    { control: undefined },
  ],
]);
