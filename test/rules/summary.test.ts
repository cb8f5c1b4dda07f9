import { describe, expect, it } from 'vitest';
import {
  controlOf,
  evidenceOf,
  groupsLeftAlone,
  hasServedNew,
  instanceChangesOf,
  wasCostly,
  whyUnproven,
} from '../../core/rollout/summary.ts';
import {
  closing,
  failedCheck,
  type Given,
  gone,
  held,
  NOW,
  old,
  PASSED,
  ROLLED_BACK,
  record,
  rolloutFor,
  serving,
  terminating,
} from './kit/index.ts';
import { saying } from './kit/table.ts';

const ran = (name, more) => record(name, { ...PASSED, ...more });
const DAEMON = { isDaemon: true };

const fleet = (more) => ({ cluster: 'main', rollout: { trial: { except: ['batch'] } }, ...more });
const IDLE = { mustPass: false };

describe('a change', () => {
  it.each([
    [
      'is proven if every service of the old hosts has passed',
      { services: [ran('api'), record('late', IDLE)] },
      undefined,
    ],
    ['is unproven if one service has not passed', { services: [ran('api'), record('db')] }, saying('db has not run')],
    [
      'is proven if the only service that has not passed is excepted',
      { services: [ran('api'), record('batch')] },
      undefined,
    ],
    ['is unproven if only an excepted service was there to try', { services: [record('batch')] }, saying('None of')],
    ['is unproven if no tasks ran at all', { services: [record('api', IDLE)] }, saying('None of')],
    ['is proven by a daemon, where there are only daemons', { services: [ran('logs', DAEMON)] }, undefined],
    [
      'is not proven by a daemon while the services are scaled to zero',
      { services: [ran('logs', DAEMON), record('api', IDLE)] },
      saying('None of'),
    ],
    [
      'is proven by a standalone task, where no service runs',
      { services: [record('api', IDLE)], hasRunJob: true },
      undefined,
    ],
    [
      'is not proven by a standalone task where a service runs',
      { services: [record('batch')], hasRunJob: true },
      saying('None of'),
    ],
    ['is unproven if no host passed its checks', { hostProven: false, services: [ran('api')] }, saying('No instance')],
  ])('%s', (_, evidence, why) =>
    expect(whyUnproven(rolloutFor({ evidence: { hostProven: true, ...evidence } }), fleet())).toEqual(why),
  );

  it("is proven by a host's checks alone, where there is no cluster", () => {
    expect(whyUnproven(rolloutFor({ evidence: { hostProven: true } }), fleet({ cluster: undefined }))).toBeUndefined();
  });

  it('is unproven if the checks were accepted as weak', () => {
    const rollout = rolloutFor({ evidence: { hostProven: true }, web: { progress: { hasWeakProof: true } }, jobs: {} });
    expect(whyUnproven(rollout, fleet({ cluster: undefined }))).toMatch('weak proof');
  });

  it('is unproven if there was no rollout', () => expect(whyUnproven(undefined, fleet())).toBeDefined());
});

describe('the record', () => {
  it('says which services passed on new hosts, and which had to and did not', () => {
    const services = [ran('web'), ran('api'), record('db'), record('late', IDLE)];
    expect(evidenceOf(rolloutFor({ evidence: { services } }))).toEqual({ services: ['api', 'web'], untried: ['db'] });
  });

  it('lists the hosts that were added and removed, and none that came and went', () => {
    const came = gone({ times: { launched: NOW } });
    const hosts = {
      stayed: old(),
      went: gone(),
      going: terminating({ state: { is: 'released' } }),
      added: serving(),
      came,
    };
    expect(instanceChangesOf(rolloutFor({ hosts, rollout: { forgotten: ['first'] } }))).toEqual({
      added: ['added'],
      removed: ['first', 'went', 'going'],
    });
  });

  it('knows whether a new host has served', () => {
    expect([old(), held(), serving()].map((h) => hasServedNew(rolloutFor({ hosts: { h } })))).toEqual([
      false,
      false,
      true,
    ]);
  });

  it('knows which groups to leave alone', () => {
    expect(groupsLeftAlone(rolloutFor({ jobs: { progress: { launch: { is: 'left' } } } }))).toEqual(['jobs']);
  });
});

describe('a refresh', () => {
  it.each<[string, Given, boolean]>([
    ['was costly if it admitted a new host and an old one went', { hosts: { n1: serving(), o1: terminating() } }, true],
    [
      'was costly even if the replaced old host is no longer remembered',
      { hosts: { n1: serving() }, rollout: { replaced: 1 } },
      true,
    ],
    ['was costly if a service went down', { evidence: { hadOutage: true } }, true],
    ['was not costly if no old host went', { hosts: { n1: serving(), o1: old() } }, false],
    ['was not costly if an old host went while no new one was admitted', { hosts: { n1: held(), o1: gone() } }, false],
  ])('%s', (_, given, expected) => expect(wasCostly(rolloutFor(given))).toBe(expected));
});

describe("the record's control", () => {
  const passed = { result: 'passed', instanceId: 'r1' } as const;
  it.each([
    ['is what the control showed', { ...failedCheck(), control: passed }, passed],
    ['is unavailable if the refresh ended before it', failedCheck(), { result: 'unavailable' }],
    ['is absent if none was called for', ROLLED_BACK, undefined],
  ])('%s', (_, verdict, expected) => expect(controlOf(rolloutFor({ phase: closing({ verdict }) }))).toEqual(expected));
});
