// The facts about its group that each host's checks are given, and which of a poll's reads belong to that host.
import { describe, expect, it } from 'vitest';
import {
  ago,
  baking,
  closing,
  drainingFor,
  failed,
  failingCall,
  type Given,
  type HostSpec,
  held,
  known,
  NOW,
  old,
  poll,
  proving,
  RESTORED,
  record,
  returning,
  rolling,
  serving,
  stopping,
  task,
  terminating,
  trial,
  UNKNOWN,
  untouched,
} from '../kit/index.ts';
import { ABSENT, FAILED, OFFERS, reported, TARGET_GROUP } from './support.ts';

const DISCONNECTED = { node: { disconnected: true } };
const ailing = serving({ ...DISCONNECTED, unwellSince: ago(500) });
const joined = proving({ node: { offers: OFFERS } });
const stateOf = (given: Given) => poll(given).states.n1;

describe("a host's state is updated", () => {
  it.each([trial(), rolling(), stopping(), returning(), closing(), baking()])('while the phase is $is', (phase) => {
    expect(stateOf({ phase, hosts: { o1: old(), n1: ailing } })).toBe('failed');
  });

  it('in a group that is not being rolled', () => {
    expect(stateOf({ jobs: untouched(), hosts: { o1: old(), n1: { ...ailing, group: 'jobs' } } })).toBe('failed');
  });

  it('in the same poll that admits it', () => {
    const { rollout, only } = poll({ hosts: { o1: old(), o2: old(), n1: held() } });
    expect([only('admit'), rollout.hosts.n1.times]).toEqual([['admit n1'], { ...held().times, admitted: NOW }]);
  });
});

// Whether the old version has the same problem is for the control to find out, afterwards.
it('a new host that stays unhealthy fails, whatever the old hosts have', () => {
  expect(
    stateOf({ hosts: { o1: old(DISCONNECTED), o2: old(DISCONNECTED), n1: ailing }, snapshot: { survey: false } }),
  ).toBe('failed');
});

describe('a new host', () => {
  const behind = (more: Given, n1: HostSpec = { ...joined, target: 'unhealthy' }) =>
    stateOf({
      phase: trial(),
      hosts: { o1: old({ target: 'healthy', tasks: [task()] }), n1 },
      ...more,
      web: { targetGroupArns: [TARGET_GROUP], ...more.web },
    });
  const ofService = {
    snapshot: { survey: false },
    evidence: { services: [record('api', { targetGroups: [TARGET_GROUP] })] },
  };

  it.each<[string, Given, string]>([
    ["must be healthy in its group's target groups", {}, 'proving'],
    ['need not be healthy in a target group that belongs to an ECS service', ofService, 'held'],
    [
      'need not be healthy in a target group in which no old host is healthy',
      { web: { progress: { uncheckedTargets: [TARGET_GROUP] } } },
      'held',
    ],
    [
      'is not proven while a target group cannot be read',
      { snapshot: { targets: new Map([[TARGET_GROUP, UNKNOWN]]) } },
      'proving',
    ],
    ['is not proven by a poll that did not read a target group', { snapshot: { targets: new Map() } }, 'proving'],
  ])('%s', (_, given, state) => expect(behind(given)).toBe(state));

  it('is not asked for a boot report while the old hosts are being asked', () => {
    const given = {
      web: { progress: { bootCheck: ['o1'] } },
      hosts: { o1: old({ online: true }), n1: { ...joined, online: true } },
    };
    expect(poll(given).only('start-job')).toEqual(['start-job o1 report']);
  });

  it('is proven when its own target is healthy', () =>
    expect(behind({}, { ...joined, target: 'healthy' })).toBe('held'));

  it("is judged by its own job, and not by another host's", () => {
    const jobs = ['n1', 'n2'].map((host) => ({
      host,
      key: 'report',
      kind: 'run' as const,
      since: ago(9),
      askedAt: ago(9),
    }));
    const { states } = poll({
      phase: trial(),
      web: { progress: { bootCheck: true } },
      hosts: { o1: old(), n1: joined, n2: joined },
      rollout: { jobs },
      snapshot: {
        jobs: new Map([
          ['n1 report', reported() as never],
          ['n2 report', FAILED],
        ]),
      },
    });
    expect(states).toMatchObject({ n1: 'held', n2: 'failed' });
  });

  it('is proven by its own status checks', () => {
    const plain = proving({ node: { standing: 'unmanaged' } });
    const statusChecks = known(
      new Map([
        ['n1', true],
        ['n2', false],
      ]),
    );
    const { states } = poll({
      config: { cluster: undefined },
      hosts: { o1: old(), o2: old(), n1: plain, n2: plain },
      snapshot: { statusChecks },
    });
    expect(states).toMatchObject({ n1: 'admitted', n2: 'proving' });
  });
});

describe('a host of the old version that ECS cannot describe', () => {
  it.each<[string, Given['phase'], string, number, boolean]>([
    [
      'skips the check in a rollback, once the read has failed for ten minutes',
      returning(),
      "the cluster's instances",
      600,
      true,
    ],
    [
      'does not skip the check before the read has failed for ten minutes',
      returning(),
      "the cluster's instances",
      599,
      false,
    ],
    ['does not skip the check because a write is failing', returning(), 'protect web', 600, false],
    ['does not skip the check while rolling forward', rolling(), 'the groups', 600, false],
  ])('%s', (_, phase, what, seconds, isProven) => {
    const hosts = { o1: old(), n1: proving({ ...RESTORED, node: 'unknown' }) };
    const { rollout } = poll({ phase, hosts, rollout: { troubles: [failingCall(what, seconds)] } });
    const { times, skippedCheck = false } = rollout.hosts.n1;
    expect([times.proven !== undefined, skippedCheck]).toEqual([isProven, isProven]);
  });
});

describe('a rejected host that may still register', () => {
  const busy = { times: { busy: ago(3000) } };
  const releasedFor = (seconds: number) =>
    terminating({ ...busy, state: { is: 'released', hook: 'terminate', since: ago(seconds) } });
  it.each<[string, HostSpec, string]>([
    ["is held while a terminating host's tasks are moving", terminating({ tasks: [task()], ...busy }), 'rejected'],
    [
      "is held while another rejected host's tasks are moving",
      failed({ state: drainingFor('rejected'), tasks: [task()], ...busy }),
      'rejected',
    ],
    [
      'is held while a terminating host drains slowly',
      terminating({ state: { ...drainingFor('victim', 500), passed: [] }, tasks: [task()], ...busy }),
      'rejected',
    ],
    ['is held for a minute after a host with tasks was released', releasedFor(59), 'rejected'],
    ['is released a minute after a host with tasks was released', releasedFor(60), 'released'],
    ['is not held for a terminating host that had no tasks', terminating({ lifecycle: 'Terminating' }), 'released'],
    ['is not held for a host that keeps its tasks', old({ tasks: [task()], ...busy }), 'released'],
  ])('%s', (_, other, state) => {
    const n1 = failed({ state: drainingFor('rejected'), node: ABSENT, times: { launched: ago(100) } });
    expect(stateOf({ hosts: { o1: old(), other, n1 } })).toBe(state);
  });
});

describe('in a rollback, tasks that have nowhere to go', () => {
  it.each([
    ['are stopped if the group is at full capacity', 1, [task()], true],
    ['are left running if the group is short of capacity', 2, [task()], false],
    ['are left running if their service has no other task', 1, [], false],
  ])('%s, and hold their host meanwhile', (_, desired, tasks, isStopped) => {
    const n1 = failed({ state: drainingFor('rejected', 3600), tasks: [task()] });
    const hosts = { o1: old({ tasks }), n1, r1: proving(RESTORED) };
    const { states, did } = poll({ phase: stopping(), web: { desired }, hosts });
    expect([states.n1, did.some((action) => action.startsWith('stop-task'))]).toEqual(['rejected', isStopped]);
  });
});

it.each([
  [rolling(), 'drain-timeout', []],
  [stopping(), 'boot-failed', ['slow-drain']],
])(
  'a slow drain ends a refresh that is rolling forward, and only warns in a rollback (%#)',
  (phase, cause, warnings) => {
    const o1 = terminating({ state: { ...drainingFor('victim', 1800), passed: [] }, tasks: [task()] });
    expect(poll({ phase, hosts: { o1, o2: old() } })).toMatchObject({ cause, warnings });
  },
);
