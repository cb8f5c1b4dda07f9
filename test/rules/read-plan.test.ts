// What a poll reads once it has listed the groups. Unless a row says otherwise, a survey is due.

import { describe, expect, it } from 'vitest';
import { planReads } from '../../core/rollout/decide/read-plan.ts';
import {
  ago,
  atRest,
  baking,
  changed,
  configFor,
  control,
  failed,
  failedInService,
  failure,
  type Given,
  gone,
  type HostSpec,
  held,
  NOW,
  OLD,
  old,
  onTrial,
  proving,
  RESTORED,
  rolling,
  rolloutFor,
  serving,
  snapshotFor,
  stopping,
  terminating,
  trial,
  UNKNOWN,
  untouched,
} from './kit/index.ts';

type Row = [behaviour: string, given: Given, expected: unknown];
type Plan = ReturnType<typeof planReads>;

function reads(title: string, base: Given, part: (plan: Plan) => unknown, rows: Row[]): void {
  describe(title, () => {
    it.each(rows)('%s', (_, changes, expected) => {
      const given = changed(base, changes);
      expect(part(planReads(configFor(given), rolloutFor(given), snapshotFor(given)))).toEqual(expected);
    });
  });
}

const BETWEEN = { clock: { surveyAt: ago(-10) } };
const JOBS_TURN = { phase: rolling({ group: 'jobs' }), jobs: {} };
const POOLED = { lifecycle: 'Warmed:Stopped', state: { is: 'pooled' } } as const;
const fleet = { hosts: { o1: old(), n1: serving() } };
const web = ({ groups }: Plan) => groups[0];

reads('a poll is a survey', fleet, ({ workload }) => workload.survey, [
  ['when one is due', {}, true],
  ['when one is due within half a second', { clock: { surveyAt: ago(-0.5) } }, true],
  ['only if one is due within half a second', { clock: { surveyAt: ago(-0.6) } }, false],
]);

reads('the groups that are read further', { jobs: {} }, ({ groups }) => groups.map(({ name }) => name), [
  ['leave out a group that was not listed', { web: { missing: true } }, ['jobs']],
  ['are none if the listing failed', { snapshot: { groups: UNKNOWN } }, []],
]);

reads(
  "a group's instance refreshes are read",
  { ...fleet, ...JOBS_TURN, web: atRest() },
  (plan) => web(plan).refreshes,
  [
    ['while it is being rolled', { phase: rolling() }, true],
    ['while it has one of ours', { web: { progress: {} } }, true],
    ['when a failed host needs one', { hosts: { n1: failedInService() } }, true],
    ['for its own failed hosts only', { hosts: { j1: failedInService({ group: 'jobs' }) } }, false],
  ],
);

reads("a group's hooks are read", { ...fleet, jobs: {} }, (plan) => web(plan).hooks, [
  ['at each poll while it is being rolled', BETWEEN, true],
  ['at each survey while another group is being rolled', JOBS_TURN, true],
  ['only at surveys while another group is being rolled', { ...JOBS_TURN, ...BETWEEN }, false],
  ['only if we added ours', { web: { gated: false }, undo: [{ of: 'drain', group: 'web', host: 'o1' }] }, false],
]);

const lostLaunch = (seconds: number, more: HostSpec = {}): Given => ({
  jobs: {},
  hosts: { n2: proving(), n3: gone({ times: { served: undefined, gone: ago(seconds) }, ...more }) },
});
const canaryIn = (group: string): Given => ({ web: atRest(), undo: [{ of: 'canary', group, since: ago(70) }] });

reads('failed launches are read', fleet, (plan) => web(plan).failedLaunchesSince, [
  ['since our first instance refresh, while no host is launching', {}, ago(1100)],
  ['only while no host is launching', { hosts: { n2: proving() } }, undefined],
  ['even while a host is launching, if another launch has just been lost', lostLaunch(59), ago(1100)],
  ['for only a minute after a lost launch', lostLaunch(60), undefined],
  ["after a lost launch only in that launch's group", lostLaunch(5, { group: 'jobs' }), undefined],
  ['after a lost host only if it never served', lostLaunch(5, { times: { gone: ago(5) } }), undefined],
  ['only at surveys', BETWEEN, undefined],
  ['only outside the bake', { phase: baking() }, undefined],
  ['since a canary was asked for', canaryIn('web'), ago(70)],
  ["for a canary only in that canary's group", canaryIn('jobs'), undefined],
]);

const left = (more: HostSpec = {}) => gone({ side: 'new', ...more });

reads('why a host was terminated is read', { ...fleet, jobs: {} }, (plan) => web(plan).terminated, [
  ['for a new host that has left service', { hosts: { n2: left() } }, ['n2']],
  ['for an old host that no new host has replaced', { web: { desired: 3 }, hosts: { o2: gone(), n1: held() } }, ['o2']],
  ['only once', { hosts: { n2: left({ takenBy: 'other' }) } }, []],
  ['for only ten minutes after the host went', { hosts: { n2: left({ times: { gone: ago(600) } }) } }, []],
  ["only in the host's own group", { hosts: { j1: left({ group: 'jobs' }) } }, []],
]);

const otherImage = { config: { back: { setting: OLD, imageId: 'ami-other', skipMatching: true } } };

reads(
  'the old AMI is looked up',
  { phase: stopping(), jobs: otherImage },
  ({ groups }) => groups.map(({ oldImageId }) => oldImageId),
  [
    ['before each group is pointed back at its own', {}, ['ami-old', 'ami-other']],
    ['only for a group that we changed', { web: untouched() }, [undefined, 'ami-other']],
    ['only until the groups are pointed back', { phase: stopping({ stoppedAt: ago(5) }) }, [undefined, undefined]],
    ['only in a rollback', { phase: rolling() }, [undefined, undefined]],
  ],
);

reads('the cluster is asked about', fleet, ({ workload }) => [workload.hosts, workload.services], [
  [
    'each host that is listed, even for the first time',
    { hosts: { o2: gone(), n2: { unmet: true, source: 'lt-1:2', lifecycle: 'Pending' } } },
    [['o1', 'n1', 'n2'], []],
  ],
  ['the services that an earlier attempt had to prove', { config: { owedServices: ['api'] } }, [['o1', 'n1'], ['api']]],
]);

reads('ECS is asked in detail', { ...fleet, ...BETWEEN }, ({ workload }) => workload.close, [
  ['about every host in a survey', { clock: { surveyAt: NOW } }, ['o1', 'n1']],
  [
    'about no serving, pooled or standby host between surveys',
    { hosts: { w1: old(POOLED), o2: old({ lifecycle: 'Standby', state: { is: 'aside' } }) } },
    [],
  ],
  ['about a launching or terminating host', { hosts: { n2: held(), o2: terminating() } }, ['n2', 'o2']],
  ['about a degraded host', { hosts: { n1: { unwellSince: ago(5) } } }, ['n1']],
  [
    'about a host that we drained',
    {
      undo: [
        { of: 'drain', group: 'web', host: 'o1' },
        { of: 'protection', group: 'web', host: 'n1', from: false },
      ],
    },
    ['o1'],
  ],
]);

const trying = {
  hosts: { o1: onTrial(), o2: terminating(), o3: held({ side: 'old' }), n1: serving(), n2: held(), r1: held(RESTORED) },
};

reads('drains are followed', trying, ({ workload }) => workload.draining, [
  ['on terminating hosts, and not on those that the trial drains', {}, ['o2']],
]);

reads('the tasks of held hosts are watched', trying, ({ workload }) => workload.onTrial, [
  ['in a trial', { phase: trial() }, ['n2', 'r1']],
  ['in a control', { phase: control() }, ['n2', 'r1']],
  ['in no other phase', {}, []],
]);

const bootingFor = (seconds: number, more: HostSpec = {}) => ({
  hosts: { n2: proving({ times: { launched: ago(seconds) }, ...more }) },
});
const SLOW = { clock: { timings: { proven: { notBefore: 190, by: 200 } } } };

reads('a host is looked for in other clusters', fleet, ({ workload }) => workload.late, [
  ['after two minutes', bootingFor(120), ['n2']],
  ['only after two minutes', bootingFor(119), []],
  ['after one and a half times what another host needed, if that is longer', { ...bootingFor(300), ...SLOW }, ['n2']],
  ['only after one and a half times what another host needed', { ...bootingFor(299), ...SLOW }, []],
  ['only if it is not bound for the warm pool', bootingFor(120, { lifecycle: 'Warmed:Pending:Wait' }), []],
  ['only at surveys', { ...bootingFor(120), ...BETWEEN }, []],
]);

const job = (more = {}): Given => ({
  rollout: { jobs: [{ host: 'n1', key: 'report', kind: 'run', since: NOW, ...more }] },
});

reads("a host's SSM agent is looked up", fleet, ({ ssmAgents }) => ssmAgents, [
  ['before a command is sent to it', job(), ['n1']],
  ['only until the command has been sent', job({ ref: 'command-1' }), []],
  ['only once the command is due', job({ since: ago(-1) }), []],
  ['only for a command, and not for a function call', job({ kind: 'invoke' }), []],
  [
    'on the old hosts, until it is known whether they can be asked',
    { web: { progress: { bootCheck: undefined } } },
    ['o1'],
  ],
]);

const readsConsole = { web: { progress: { bootBaseline: { readsConsole: true, problems: [], mounts: [] } } } };
const searching = (among): Given => ({ web: { progress: { bootSearch: { among, since: NOW } } } });
const booted = proving({ state: { is: 'proving', since: NOW, passed: ['boot'] } });

reads('a console is read', { hosts: { o1: old(), n1: proving(), n2: booted } }, ({ consoles }) => consoles, [
  ['for a boot that SSM cannot ask about', readsConsole, ['n1']],
  ['only at a survey', { ...readsConsole, ...BETWEEN }, []],
  ['only where SSM cannot ask', {}, []],
  ['on the old hosts, to learn whether consoles tell of a boot', searching('consoles'), expect.arrayContaining(['o1'])],
  ['on the old hosts only after SSM has been tried', searching('old-hosts'), []],
]);

reads(
  "EC2's status checks are read",
  { config: { cluster: undefined }, hosts: { o1: old(), n1: proving() } },
  ({ statusChecks }) => statusChecks,
  [
    ['for a launching host that has no better check', {}, ['n1']],
    ["only if the host's boot is not checked", { web: { progress: { bootCheck: true } } }, []],
    ['only if the group has no target group', { web: { targetGroupArns: ['tg'] } }, []],
  ],
);

reads('a target group is read', { ...fleet, web: { targetGroupArns: ['tg'] } }, ({ targetGroups }) => targetGroups, [
  ['at a survey, once there is a new host', {}, ['tg']],
  ['only if there is a new host', { hosts: { n1: gone() } }, []],
  ['only at surveys, while nothing changes', BETWEEN, []],
  ['between surveys if a host is launching', { ...BETWEEN, hosts: { o2: proving({ side: 'old' }) } }, ['tg']],
  ['between surveys if a new host is degraded', { ...BETWEEN, hosts: { n1: { unwellSince: ago(5) } } }, ['tg']],
  ['once for two groups', { jobs: { targetGroupArns: ['tg'] }, hosts: { j1: serving({ group: 'jobs' }) } }, ['tg']],
]);

reads('the evidence of a failure is read', fleet, ({ failedHosts }) => failedHosts, [
  [
    'until the host has a diagnosis, even if it has gone',
    { hosts: { n2: failed(), n3: gone({ failure: failure({ diagnosis: undefined }) }) } },
    ['n3'],
  ],
]);
