import {
  ago,
  closing,
  failingCall,
  gone,
  known,
  NOW,
  old,
  pointedBack,
  ROLLED_BACK,
  returning,
  rolling,
  serving,
  stopping,
  UNKNOWN,
} from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const fleet = { o1: old(), n1: serving() };
const request = { snapshot: { cancel: known({ by: 'ops', reason: 'wrong day' }) } };
const failing = (...args) => ({ rollout: { troubles: [failingCall(...args)] } });
const goesOn = { verdict: undefined };
const back = { phase: returning(), web: pointedBack() };

table('a request to cancel', { hosts: fleet }, [
  [
    'stops the refresh, keeps the new hosts and blames nothing',
    request,
    {
      did: ['cancel-refresh web'],
      verdict: { outcome: 'cancelled', keepsNewHosts: true, blamesImage: false },
      message: 'Cancelled by ops: wrong day',
    },
  ],
  ['does not stop a rollback', { ...request, ...back }, { phase: 'returning', verdict: ROLLED_BACK }],
  ['has no effect while it cannot be read', { snapshot: { cancel: UNKNOWN } }, goesOn],
]);

table('a call that keeps failing', { hosts: fleet }, [
  ['gets ten minutes', failing('the cluster', 599), goesOn],
  [
    'rolls the refresh back after ten minutes',
    failing('the cluster', 600),
    {
      cause: 'service-error',
      verdict: { blamesImage: false },
      message: saying('Reading the cluster', '10m', 'AWS said no.', 'health dashboard'),
    },
  ],
  [
    'gives the cause access-denied if it was denied',
    failing('drain web', 600, 'denied'),
    { cause: 'access-denied', message: saying('The action "drain web"', 'permissions') },
  ],
  [
    'is forgiven once it works',
    { ...failing('the cluster', 600), snapshot: { attempts: [{ what: 'the cluster' }] } },
    { ...goesOn, rollout: { troubles: [] } },
  ],
  [
    'does not change why a rollout is stopping',
    { ...failing('the groups', 600), phase: stopping() },
    { verdict: ROLLED_BACK },
  ],
  [
    'does not roll back a rollout that is closing',
    { ...failing('delete-hooks web', 600), phase: closing(), hosts: { o1: serving() } },
    goesOn,
  ],
  [
    'does not block a rollback that can do without it',
    { ...failing('the cluster', 600), ...back },
    { phase: 'returning' },
  ],
  [
    'gets twenty minutes in a rollback that needs it',
    { ...failing('admit web', 3000), ...back, phase: returning({ since: ago(1199) }) },
    { phase: 'returning' },
  ],
  [
    'fails a rollback that needs it after twenty minutes',
    { ...failing('admit web', 1200), ...back, phase: returning({ since: ago(1200) }) },
    { cause: 'rollback-failed' },
  ],
  [
    'does not fail a rollback that has only just begun',
    { ...failing('admit web', 600), ...back, phase: returning({ since: NOW }) },
    { phase: 'returning' },
  ],
]);

table('a request that AWS rejects', { hosts: fleet }, [
  [
    'gets 90 seconds, since a new version can be unknown for a while',
    failing('point-forward web', 89, 'invalid'),
    goesOn,
  ],
  [
    'fails the refresh after 90 seconds',
    failing('point-forward web', 90, 'invalid'),
    {
      cause: 'launch-failed',
      message: saying(
        'rejected the new launch setting or the instance refresh of web.',
        'AWS said no.',
        'instanceRole',
      ),
    },
  ],
  [
    'fails the refresh after 90 seconds if it was StartInstanceRefresh',
    failing('start-refresh web', 90, 'invalid'),
    { cause: 'launch-failed' },
  ],
  ['does not include a throttled request', failing('start-refresh web', 90), goesOn],
  [
    'fails the refresh that soon only if it changes the launch setting or starts an instance refresh',
    failing('drain web', 90, 'invalid'),
    goesOn,
  ],
  [
    'counts across a change of phase',
    { ...failing('start-refresh web', 90, 'invalid'), phase: rolling({ since: NOW }) },
    { cause: 'launch-failed' },
  ],
  [
    'while rolling forward does not fail the rollback that follows',
    { ...failing('start-refresh web', 91, 'invalid'), ...back, phase: returning({ since: NOW }) },
    { phase: 'returning' },
  ],
]);

const missingFor = (seconds, more) => ({ jobs: { missing: true, progress: { missingSince: ago(seconds), ...more } } });
const jobsIs = (progress) => ({ rollout: { groups: [{}, progress] } });

table(
  'a group that a reply leaves out',
  { hosts: { ...fleet, j1: old({ group: 'jobs' }), j2: gone({ group: 'jobs' }) } },
  [
    [
      'keeps its hosts and its journal',
      { jobs: { missing: true } },
      {
        wait: 15,
        states: { j1: 'serving' },
        rollout: { groups: [{}, { missingSince: NOW }], undo: [{ group: 'jobs' }, { group: 'web' }] },
      },
    ],
    ['may be missing for two minutes', missingFor(119), { ...goesOn, ...jobsIs({ missingSince: ago(119) }) }],
    [
      'counts as deleted after two minutes, which cancels the refresh',
      missingFor(120),
      { cause: 'cancelled', message: saying('jobs was deleted'), wait: 1 },
    ],
    [
      'does not count as deleted if it is listed again',
      { jobs: { ...missingFor(120).jobs, missing: false } },
      { ...goesOn, ...jobsIs({ missingSince: undefined }) },
    ],
    ['does not count as deleted while the read fails', { ...missingFor(120), snapshot: { groups: UNKNOWN } }, goesOn],
    [
      'fails a rollback once it counts as deleted, and its journal entries are dropped',
      { ...missingFor(120), phase: stopping() },
      {
        cause: 'rollback-failed',
        message: saying('jobs no longer exists'),
        states: { j1: 'gone', o1: 'serving' },
        rollout: {
          undo: [{ group: 'web' }],
          groups: [{}, { deleted: true, launch: { is: 'left' } }],
          hosts: { j2: { times: { gone: ago(500) } } },
        },
      },
    ],
    ['is reported once', { ...missingFor(120, { deleted: true }), phase: stopping() }, { verdict: ROLLED_BACK }],
    [
      'is not confused with a new group of its name',
      { jobs: { progress: { deleted: true } }, phase: stopping(), hosts: { j3: old({ group: 'jobs', unmet: true }) } },
      { did: ['cancel-refresh web', 'point-back web'], states: lacking('j3') },
    ],
  ],
);
