import {
  ago,
  CANCELLED,
  failedInService,
  failingCall,
  gone,
  held,
  known,
  NEW,
  NOW,
  OLD,
  old,
  pointedBack,
  proving,
  refresh,
  returning,
  serving,
  stopping,
  trial,
  UNKNOWN,
  untouched,
  version,
} from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const fleet = { o1: old(), o2: old() };
const launchIs = (launch) => ({ web: { launch } });
const strayed = (seconds, to = 'forward') => ({ launch: { is: 'pointed', to, strayedAt: ago(seconds) } });
const THEIRS = version('7');

table('pointing a group at the new version', { phase: trial(), hosts: fleet, web: untouched({ gated: false }) }, [
  [
    'comes after its hooks are added and before its instance refresh starts',
    {},
    {
      did: ['put-hooks web', 'point-forward web', 'start-refresh web'],
      actions: [{}, { setting: NEW }, {}],
      ...launchIs({ is: 'pointing', to: 'forward' }),
      wait: 1,
    },
  ],
  [
    'comes after every group has its hooks',
    { jobs: untouched({ gated: false }) },
    { did: ['put-hooks web', 'put-hooks jobs', 'point-forward web', 'start-refresh web'] },
  ],
  [
    'waits while another group cannot be read, and so has no hooks',
    { jobs: untouched({ gated: false, missing: true }) },
    { did: ['put-hooks web'] },
  ],
  [
    'is skipped if the group already launches the new version',
    { web: { setting: NEW } },
    { did: ['put-hooks web', 'start-refresh web'], ...launchIs({ is: 'pointed', to: 'forward' }) },
  ],
  [
    "replaces $Latest of the group's own template",
    { web: { setting: version('$Latest') } },
    launchIs({ is: 'pointing' }),
  ],
  [
    'replaces the setting that the group had when the refresh was planned',
    { web: { setting: THEIRS, config: { found: [THEIRS] } } },
    launchIs({ is: 'pointing' }),
  ],
  ...Object.entries({
    'a version': version('17'),
    "another template's alias": { LaunchTemplate: { LaunchTemplateId: 'lt-2', Version: '$Latest' } },
    'a launch configuration': { LaunchConfigurationName: 'theirs' },
  }).map(([what, setting]) => [
    `gives way to ${what} that someone else chose`,
    { web: { setting } },
    { did: [], verdict: { outcome: 'cancelled' }, message: saying('Someone else changed what web launches') },
  ]),
  [
    "is cancelled while someone else's instance refresh is running",
    { web: { refreshes: [refresh('Failed'), refresh('Pending', { id: 'theirs' })] } },
    { did: [], cause: 'cancelled' },
  ],
  [
    'waits while the instance refreshes cannot be read',
    { web: { reads: { refreshes: UNKNOWN } } },
    { did: ['put-hooks web'] },
  ],
  [
    'is not done by `try` in a group with no hosts',
    { config: { trialOnly: true }, hosts: { o1: gone(), o2: gone() } },
    { did: [], cause: 'untried' },
  ],
  [
    "goes ahead if someone else's instance refresh has ended",
    { web: { refreshes: [refresh('Successful', { id: 'theirs' })] } },
    launchIs({ is: 'pointing' }),
  ],
  [
    'gives way to a mixed instances policy in which someone else chose one version',
    {
      web: {
        setting: {
          MixedInstancesPolicy: {
            LaunchTemplate: {
              LaunchTemplateSpecification: version('$Latest').LaunchTemplate,
              Overrides: [{ LaunchTemplateSpecification: THEIRS.LaunchTemplate }],
            },
          },
        },
      },
    },
    { cause: 'cancelled' },
  ],
]);

table('a read that shows a launch setting other than ours', { hosts: fleet, web: { setting: OLD } }, [
  ['is taken for stale at first', {}, { did: [], ...launchIs({ is: 'pointed', strayedAt: NOW }) }],
  [
    'is still taken for stale after 19 seconds',
    { web: { progress: strayed(19) } },
    { phase: 'rolling', ...launchIs({ strayedAt: ago(19) }) },
  ],
  [
    "cancels the refresh after 20 seconds, as someone else's change",
    { web: { progress: strayed(20) } },
    { cause: 'cancelled' },
  ],
  [
    'is forgotten when a read shows our setting again',
    { web: { setting: NEW, progress: strayed(20) } },
    { phase: 'rolling', web: { launch: lacking('strayedAt') } },
  ],
]);

const over = { refreshes: [refresh('Cancelled')] };
const imageGone = { reads: { oldImageGone: known(true) } };
const rejected = (seconds, to = 'back', kind = 'invalid') => ({
  rollout: { troubles: [failingCall(`point-${to} web`, seconds, kind)] },
});
const withNew = { hosts: { n1: serving() } };
const stays = (...parts) => ({
  did: [],
  cause: 'rollback-failed',
  message: saying(...parts),
  ...launchIs({ is: 'left' }),
});
/** Another tool chose `setting` that many seconds ago, and the workflow has found `safe` for it. */
const chosen = (setting, safe, seconds = 5, more = {}) => ({
  setting,
  progress: { theirs: { setting, safe, since: ago(seconds), ...more } },
});
const theirOwn = chosen(THEIRS, THEIRS);
const goesBack = { did: ['point-back web'], cause: 'boot-failed' };

table('pointing a group back at the old version', { phase: stopping(), hosts: fleet, web: over }, [
  [
    'sets the version that its instances ran',
    {},
    { actions: [{ type: 'point-back', setting: OLD }], ...launchIs({ is: 'pointing', to: 'back' }) },
  ],
  ['waits one poll, to learn whether the old AMI exists', { phase: stopping({ since: NOW }) }, { did: [], wait: 1 }],
  [
    'goes ahead if it cannot be read whether the old AMI exists',
    { web: { reads: { oldImageGone: UNKNOWN } }, ...withNew },
    goesBack,
  ],
  [
    'skips a group that we never changed',
    { web: untouched() },
    { did: [], warnings: [], ...launchIs({ is: 'untouched' }) },
  ],
  [
    'skips a group that we have decided to leave as it is',
    { web: { progress: { launch: { is: 'left' } } } },
    { did: [] },
  ],
  ['is not repeated for a read that may be stale', { web: { progress: strayed(19, 'back') } }, { did: [] }],
  [
    'is repeated if the group shows the new version again for 20 seconds',
    { web: { progress: strayed(20, 'back') } },
    goesBack,
  ],
  [
    'leaves a version that someone else chose, and warns',
    { web: theirOwn },
    {
      did: [],
      cause: 'boot-failed',
      rollout: { warnings: [{ code: 'group-changed', message: saying('web', 'left as they set it') }] },
      ...launchIs({ is: 'left' }),
    },
  ],
  [
    'fails the rollback if someone else chose a version and new hosts remain in service',
    { web: theirOwn, ...withNew },
    stays('still runs ami-new', 'The first cause'),
  ],
  [
    'does not fail the rollback if someone else chose a version and no new host entered service',
    { web: theirOwn, hosts: { n1: proving() } },
    { cause: 'boot-failed' },
  ],
  [
    'does not fail a cancel if someone else chose a version, since a cancel keeps new hosts',
    { phase: stopping({ verdict: CANCELLED }), web: theirOwn, ...withNew },
    { cause: 'cancelled' },
  ],
  ['is tried again for 90 seconds if AWS rejects it', rejected(89), goesBack],
  [
    'is given up after 90 seconds of rejections, and the message says that the AMI is unproven',
    rejected(90),
    stays('would not take', 'AWS said no.', 'ami-new, which has not been proven'),
  ],
  ['is not given up for an error that may pass', rejected(90, 'back', 'other'), goesBack],
  ["is not given up for another action's error", rejected(90, 'forward'), goesBack],
  [
    'is not given up once it has worked',
    { ...rejected(90), web: { setting: OLD } },
    { cause: 'boot-failed', ...launchIs({ is: 'pointed', to: 'back' }) },
  ],
  [
    'leaves the rollback of other groups running when it fails for one',
    {
      phase: returning({ group: 'jobs' }),
      web: theirOwn,
      jobs: pointedBack(),
      hosts: { n1: serving(), j1: serving({ group: 'jobs' }) },
    },
    { cause: 'rollback-failed', rollout: { groups: [{}, lacking('wayBackFailed')] } },
  ],
]);

table('when the old AMI is gone', { phase: stopping(), hosts: fleet, web: { ...over, ...imageGone } }, [
  [
    'a group whose new hosts work stays on them',
    { hosts: { n1: serving(), n2: failedInService() } },
    stays('ami-old can no longer', 'launches ami-new. Start'),
  ],
  ['a group whose new hosts are broken is pointed back', { hosts: { n1: failedInService() } }, goesBack],
  ['a group that AWS refuses to point back fails the rollback at once', rejected(0), stays('ami-old can no longer')],
  [
    'a rollback fails, even though the group was pointed back',
    { web: pointedBack(), ...withNew },
    { cause: 'rollback-failed', message: saying('can add none'), ...launchIs({ to: 'back' }) },
  ],
  [
    'a cancel still ends as cancelled',
    { phase: stopping({ verdict: CANCELLED }), web: pointedBack() },
    { cause: 'cancelled' },
  ],
]);

const wayBackFailed = {
  progress: { launch: { is: 'pointed', to: 'back' }, wayBackFailed: true, prefersNewVersion: true },
};

table(
  'when hosts of the old version fail their checks in a rollback',
  { phase: stopping(), hosts: { ...fleet, n1: serving() }, web: { ...over, setting: OLD, ...wayBackFailed } },
  [
    ['a group whose new hosts work is pointed at the new version again', {}, { did: ['point-forward web'] }],
    [
      'a group that is back on the new version is left there, and the rollback fails',
      { web: { setting: NEW } },
      stays('keeps its working instances'),
    ],
    [
      'a group is left as it is if AWS keeps refusing to point it at the new version',
      rejected(90, 'forward'),
      launchIs({ is: 'left' }),
    ],
    [
      'a group stays on the old version if the rollback gave up for another reason',
      { web: { progress: { prefersNewVersion: false } } },
      { did: [], ...launchIs({ to: 'back' }) },
    ],
    [
      'a group whose new hosts are broken stays on the old version',
      { hosts: { n1: failedInService() } },
      { did: [], ...launchIs({ to: 'back' }) },
    ],
  ],
);

const LATEST = version('$Latest');
const CLEANED = version('8');
const isLookedInto = (setting) => ({
  did: [],
  phase: 'stopping',
  wait: 1,
  web: { launch: { is: 'pointing', to: 'back' }, theirs: { setting, since: NOW } },
  waitingFor: saying('taken out of what web launches'),
});
const cleaned = { ...chosen(THEIRS, CLEANED), setting: CLEANED };
const left = { ...cleaned, progress: { ...cleaned.progress, launch: { is: 'left' } } };

table('in a rollback, a version that another tool has chosen', { phase: stopping(), hosts: fleet, web: over }, [
  ['is examined for our change before the gate is removed', { web: { setting: THEIRS } }, isLookedInto(THEIRS)],
  ['is examined even in a group that we never changed', { web: untouched({ setting: THEIRS }) }, isLookedInto(THEIRS)],
  ['is examined if it is $Latest', { web: { setting: LATEST } }, isLookedInto(LATEST)],
  [
    'is examined again each time that the tool chooses another',
    { web: { ...theirOwn, setting: CLEANED } },
    isLookedInto(CLEANED),
  ],
  [
    'is left in place for up to five minutes while it is examined',
    { web: chosen(THEIRS, undefined, 299) },
    { did: [], ...launchIs({ is: 'pointing' }) },
  ],
  [
    'is replaced by a copy without our change',
    { web: chosen(THEIRS, CLEANED) },
    { actions: [{ type: 'point-back', group: 'web', setting: CLEANED }] },
  ],
  [
    'leaves a warning once its copy is in place',
    { web: cleaned },
    { did: [], rollout: { warnings: [{ message: saying('built on', 'lt-1:8') }] }, ...launchIs({ is: 'left' }) },
  ],
  [
    'is replaced by the old version if it holds nothing but our change',
    { web: chosen(LATEST, OLD) },
    { actions: [{ setting: OLD }] },
  ],
  [
    'is not replaced by the old version if the old AMI is gone',
    { web: { ...chosen(LATEST, OLD), ...imageGone }, ...withNew },
    stays('ami-old can no longer'),
  ],
  [
    'fails the rollback if no copy can be made',
    { web: chosen(THEIRS, undefined, 300, { failure: 'EC2 said no.' }) },
    stays('may hold ami-new', 'EC2 said no.'),
  ],
  [
    'fails the rollback if AWS rejects the copy',
    { web: chosen(THEIRS, CLEANED), ...rejected(90) },
    stays('may hold', 'AWS said no.'),
  ],
  [
    'is replaced by the old version if it is $Latest and no copy can be made',
    { web: chosen(LATEST, undefined, 300) },
    goesBack,
  ],
  [
    'has its hosts counted as new, and rejected, if it holds our change',
    {
      web: left,
      hosts: {
        t1: held({ side: 'old', source: 'lt-1:7' }),
        t2: held({ side: 'old', source: 'lt-1:8' }),
        t3: old({ source: 'lt-1:0' }),
        t4: held({ side: 'old', source: 'lt-1:1' }),
      },
    },
    {
      states: { t1: 'rejected' },
      rollout: { hosts: { t1: { side: 'new' }, t2: { side: 'old' }, t3: { side: 'old' }, t4: { side: 'old' } } },
    },
  ],
  [
    'has its hosts counted as new even before its copy is in place',
    { web: chosen(THEIRS, CLEANED), hosts: { t1: held({ side: 'old', source: 'lt-1:7' }) } },
    { rollout: { hosts: { t1: { side: 'new' } } } },
  ],
  [
    'has its hosts counted as old if it holds nothing of our change',
    { web: theirOwn, hosts: { t1: held({ side: 'old', source: 'lt-1:9' }) } },
    { rollout: { hosts: { t1: { side: 'old' } } } },
  ],
]);
