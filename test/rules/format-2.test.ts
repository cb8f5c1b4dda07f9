// A run that was stored in format 2 goes on under today's rules.

import { describe, expect, it } from 'vitest';
import { fromFormat2, type ProgressV2 } from '../../core/rollout/state/format-2.ts';
import {
  ago,
  failed,
  failedInService,
  failingCall,
  held,
  old,
  poll,
  record,
  rolloutFor,
  serving,
  trial,
} from './kit/index.ts';

function storedService(name: string, ranOnNew: boolean, ranOnOld = true) {
  const { mustPass, hasPassed, healthySeconds, ...rest } = record(name);
  return { ...rest, ranOnOld, ranOnNew };
}
const storedFailure = (code: string, more = {}) => ({
  code,
  symptom: 'failed',
  at: ago(100),
  diagnosis: 'It failed.',
  ...more,
});
const lifted = (given: object) => fromFormat2(rolloutFor(given) as unknown as ProgressV2);
const crashed = storedFailure('tasks-failing', { tasks: { services: ['api'], ranFor: 20 } });

describe('a stored failure', () => {
  it.each([
    ['boot-failed', 'boot'],
    ['never-registered', 'join'],
    ['host-unfit', 'fit'],
    ['step-failed', 'steps'],
    ['target-unhealthy', 'targets'],
  ])('at the gate, with the code %s, is of the check %s', (code, check) => {
    expect(lifted({ hosts: { n1: { ...failed(), failure: storedFailure(code) } } }).hosts.n1.failure).toEqual({
      ...storedFailure(code),
      check,
    });
  });

  it("of a proven host becomes a failure of the health check, at the host's age then", () => {
    const { hosts } = lifted({ hosts: { n1: { ...failedInService(), failure: storedFailure('boot-failed') } } });
    expect(hosts.n1.failure).toMatchObject({ check: 'health', afterSeconds: 800 });
  });

  it('of tasks keeps their services and their age', () => {
    const { hosts } = lifted({ hosts: { n1: { ...failedInService(), failure: crashed } } });
    expect(hosts.n1.failure).toEqual({
      ...storedFailure('tasks-failing'),
      check: 'tasks',
      services: ['api'],
      afterSeconds: 20,
    });
  });
});

describe('a stored service', () => {
  it.each([
    ['has passed if it ran on a new host and the trial is over', {}, storedService('api', true), true, true],
    ['has not passed while the trial runs', { phase: trial() }, storedService('api', true), true, false],
    ['has not passed if it never ran on a new host', {}, storedService('api', false), true, false],
    [
      'has not passed if its crashes failed a host',
      { hosts: { n1: { ...failedInService(), failure: crashed }, n2: serving() } },
      storedService('api', true),
      true,
      false,
    ],
    ['requires no proof if it never ran on an old host', {}, storedService('api', false, false), false, false],
  ])('%s', (_, given, stored, mustPass, hasPassed) => {
    expect(lifted({ ...given, evidence: { services: [stored] } }).evidence.services).toEqual([
      record('api', { mustPass, hasPassed }),
    ]);
  });
});

describe('a stored run', () => {
  it('has begun its trial if that had chosen its services', () => {
    const phases = [{ ...trial(), wanted: ['api'] }, trial()].map((phase) => lifted({ phase }).phase);
    expect(phases).toEqual([trial({ begunAt: ago(1000) }), trial()]);
  });

  it('that was waiting for evidence admits nothing until a survey has judged the new hosts', () => {
    const given = {
      hosts: { o1: old(), o2: old(), n1: held() },
      rollout: { doubt: { what: 'a read', since: ago(50) } },
    };
    const first = poll({ hosts: given.hosts, snapshot: { survey: false } }, lifted(given));
    expect([first.did, first.after(5, { snapshot: { survey: true } }).did]).toEqual([[], ['admit n1']]);
  });

  it.each(['the groups', 'the instance refreshes of web', 'the cluster', 'protect web', 'unprotect web'])(
    'knows what kind of call "%s" is',
    (what) => {
      const { action, isEssentialRead, ...stored } = failingCall(what, 50);
      expect(lifted({ rollout: { troubles: [stored] } }).troubles).toEqual([failingCall(what, 50)]);
    },
  );
});
