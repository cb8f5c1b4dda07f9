// What each service must show. The trial lasts 120 seconds, and the clocks were last run 10 seconds ago.

import { describe, expect, it } from 'vitest';
import { noteEvidence } from '../../../../core/rollout/analysis/services/note.ts';
import {
  noteServiceProof,
  serviceRequirement,
  unprovenServices,
} from '../../../../core/rollout/analysis/services/proof.ts';
import type { ServiceRecord } from '../../../../core/rollout/state/rollout.ts';
import {
  ago,
  changed,
  contextFor,
  crash,
  failedInService,
  failure,
  type Given,
  gone,
  type HostSpec,
  held,
  NOW,
  old,
  onTrial,
  PASSED,
  poll,
  RESTORED,
  record,
  returning,
  service,
  serving,
  starting,
  task,
  trial,
} from '../../kit/index.ts';
import { after, flaky, loop } from '../support.ts';

const runs = (healthyFor: number, revision = 'api:1') => ({ tasks: [task('api', healthyFor, { revision })] });
const fleet = (n1: HostSpec, own: Partial<ServiceRecord> = {}, more: Given = {}): Given =>
  changed(
    {
      hosts: { o1: old(runs(2000)), n1 },
      evidence: { countedAt: NOW, timedAt: ago(10), services: [record('api', own)] },
    },
    more,
  );
const crashed = (...crashes): Given => ({ evidence: { crashes } });
const recordAfter = (given: Given) => after(noteServiceProof, given).evidence.services[0];
const clock = (healthySeconds: number, hasPassed = false) => ({ healthySeconds, hasPassed });
const timed = (id: string) => ({ ...clock(100), timedTask: { id, revision: 'api:1' } });

describe("a service's clock", () => {
  it.each<[string, Given, Partial<ServiceRecord>]>([
    [
      'is the age of its oldest healthy task on a new host',
      fleet(held({ tasks: [task('api', 5), task('api', 119), task('api', 7)] })),
      clock(119),
    ],
    ["passes at the trial's duration", fleet(held(runs(120))), clock(120, true)],
    [
      'stays passed when a deploy replaces the task',
      fleet(held(runs(1, 'api:2')), clock(0, true)),
      { hasPassed: true },
    ],
    ['does not run on an old host', fleet(held()), clock(0)],
    ['does not run on a host of the old version', fleet(held({ ...RESTORED, ...runs(500) })), clock(0)],
    ['does not run on a host that has failed', fleet(failedInService(runs(500))), clock(0)],
    ['does not run for a task that is starting', fleet(held({ tasks: [starting('api', 500)] })), clock(0)],
    ["does not run for another service's task", fleet(held({ tasks: [task('db')] })), clock(0)],
    ['keeps the time of earlier revisions', fleet(held(runs(30, 'api:2')), timed('earlier-task')), clock(110)],
    [
      'starts again when another task of the same revision takes over',
      fleet(held(runs(30)), timed('earlier-task')),
      { ...clock(30), timedTask: { id: 'api-task', revision: 'api:1' } },
    ],
    ['goes on while the same task runs', fleet(held(runs(30)), timed('api-task')), clock(110)],
    ['passes on the time of several revisions', fleet(held(runs(30, 'api:2')), clock(110)), clock(120, true)],
    ['gains no more than the new task has been healthy for', fleet(held(runs(4, 'api:2')), clock(100)), clock(104)],
    [
      'stands still while a deploy leaves no healthy task',
      fleet(held({ tasks: [starting()] }), clock(100)),
      clock(100),
    ],
    ['stands still between surveys', fleet(held(runs(500)), {}, { evidence: { countedAt: ago(10) } }), clock(0)],
    ['stands still while the services are unknown', fleet(held(runs(500)), {}, { services: 'unknown' }), clock(0)],
    ['stands still going back', fleet(held(runs(500)), {}, { phase: returning() }), clock(0)],
    ['notes when a task first ran', fleet(held(runs(5))), { firstRanAt: NOW }],
    [
      'notes the later time if the task turned healthy during slow reads',
      fleet(held(runs(-9))),
      { firstRanAt: ago(-9) },
    ],
    ['keeps that time', fleet(held(runs(5)), { firstRanAt: ago(300) }), { firstRanAt: ago(300) }],
  ])('%s', (_, given, expected) => expect(recordAfter(given)).toMatchObject(expected));

  it('counts no second twice', () => {
    const given = {
      ...fleet(held(runs(30, 'api:2')), clock(60), { evidence: { countedAt: ago(10) } }),
      phase: trial(),
    };
    expect(poll(given).after(10).after(10).rollout.evidence.services[0].healthySeconds).toBe(90);
  });

  it.each([
    ['a crash on a new host starts it again', 'n1', clock(0)],
    ['a crash on an old host does not', 'o1', clock(500, true)],
    ["a crash on another fleet's host does not", 'elsewhere', clock(500, true)],
  ])('%s', (_, host, expected) => {
    const given = fleet(serving(), clock(500, true), { crashes: [crash(host, 5)] });
    expect(after(noteEvidence, given).evidence.services[0]).toMatchObject(expected);
  });
});

describe('after a crash on a new host, a service passes', () => {
  const late = crashed(crash('n1', 400, { ranFor: 300, lived: 310 }), crash('n1', 350));
  it.each<[string, Given, boolean]>([
    ['not until a task has outlived the longest that crashed', fleet(held(runs(329)), {}, late), false],
    ['once one has', fleet(held(runs(330)), {}, late), true],
    ["no sooner than the trial's duration", fleet(held(runs(119)), {}, crashed(crash('n1', 130))), false],
    [
      'as ever if the host was of the old version',
      fleet(held(runs(120)), {}, { ...crashed(crash('r1', 400, { ranFor: 300 })), hosts: { r1: serving(RESTORED) } }),
      true,
    ],
    [
      'as ever if EC2 took the host away',
      fleet(
        held(runs(120)),
        {},
        {
          ...crashed(crash('n2', 400, { ranFor: 300 })),
          hosts: { n2: gone({ side: 'new', failure: failure({ fault: 'outside' }) }) },
        },
      ),
      true,
    ],
    [
      'as ever if it has recovered since',
      fleet(held(runs(120)), { recoveredAt: ago(400) }, crashed(crash('n1', 400, { ranFor: 300 }))),
      true,
    ],
    [
      'in half the usual life of its tasks on old hosts, if that is less',
      fleet(held(runs(50)), flaky(360), late),
      true,
    ],
    ['and no sooner', fleet(held(runs(49)), flaky(360), late), false],
    ['no sooner for one unrelated crash on an old host', fleet(held(runs(329)), flaky(1, 'api', 3600), late), false],
    ['no sooner for having no time on old hosts', fleet(held(runs(329)), flaky(0, 'api', 0), late), false],
  ])('%s', (_, given, hasPassed) => expect(recordAfter(given).hasPassed).toBe(hasPassed));
});

describe('crashes stop counting', () => {
  // A task that lived for 200 seconds is outlived in 220, and ECS takes 30 to replace it.
  const at = (seconds: number) => crashed(crash('n1', 900), crash('n1', 800), crash('n1', seconds, { lived: 200 }));
  it.each<[string, Given, number | undefined]>([
    [
      "once the service has passed, and the last one's replacement has outlived it",
      fleet(serving(runs(200)), {}, at(250)),
      NOW,
    ],
    ['not before that', fleet(serving(runs(200)), {}, at(249)), undefined],
    ['not before the service has passed', fleet(serving(runs(5)), {}, at(250)), undefined],
    ['only once', fleet(serving(runs(200)), { recoveredAt: ago(20) }, at(250)), ago(20)],
  ])('%s', (_, given, recoveredAt) => expect(recordAfter(given).recoveredAt).toBe(recoveredAt));
});

describe('the bake starts again', () => {
  const burst = [500, 450, 400].map((seconds) => crash('n1', seconds));
  it.each<[string, Given, number | undefined]>([
    ['when a run of crashes has stopped by itself', fleet(serving(runs(300)), {}, crashed(...burst)), NOW],
    [
      'whatever the other services do',
      fleet(serving(runs(300)), {}, { evidence: { crashes: burst, services: [record('db'), record()] } }),
      NOW,
    ],
    ['not while they may go on', fleet(serving(runs(5)), {}, crashed(...loop('n1'))), undefined],
    [
      'not for a revision that has never run well',
      fleet(serving(runs(300)), {}, crashed(...burst.map((each) => ({ ...each, revision: 'api:2' })))),
      undefined,
    ],
    ['not for two crashes', fleet(serving(runs(300)), {}, crashed(...burst.slice(1))), undefined],
    ['not for as many as the old hosts have', fleet(serving(runs(300)), flaky(600), crashed(...burst)), undefined],
  ])('%s', (_, given, restartedAt) => expect(after(noteServiceProof, given).clock.bakeRestartedAt).toBe(restartedAt));
});

describe('an outage is noted', () => {
  const down = (own: Partial<ServiceRecord> = {}, counts = {}, more: Given = {}) =>
    fleet(
      held(),
      {},
      changed(
        {
          hosts: { o1: onTrial({ tasks: [] }) },
          services: [service('db'), service('api', { running: 0, ...counts })],
          evidence: { services: [record('db'), record('api', own)] },
        },
        more,
      ),
    );
  it.each<[string, Given, true | undefined]>([
    ['when a drain leaves a service of the old hosts with no healthy task', down(), true],
    ['or crashes on a new host do', down({}, {}, { hosts: { o1: old() }, ...crashed(crash('n1', 5)) }), true],
    ['not if it went down on old hosts while nothing was drained', down({}, {}, { hosts: { o1: old() } }), undefined],
    ['and is not forgotten', down({}, { running: 1 }, { evidence: { hadOutage: true } }), true],
    ['not while it has one', down({}, { running: 1 }), undefined],
    ['not if it was scaled to zero', down({}, { desired: 0 }), undefined],
    ['not if it was deleted', down({}, {}, { services: [service('db')] }), undefined],
    ['not if it never was healthy', down({ mustPass: false }), undefined],
    [
      'not from a partial read',
      down({}, {}, { hosts: { o2: old({ tasks: 'unknown', times: { busy: ago(900) } }) } }),
      undefined,
    ],
  ])('%s', (_, given, hadOutage) => expect(after(noteServiceProof, given).evidence.hadOutage).toBe(hadOutage));
});

const EXCEPTED = { config: { trial: { except: ['api'] } } } as Given;

describe('a service has yet to be proven', () => {
  it.each<[string, Given, string[]]>([
    ['if it was healthy on an old host', fleet(held()), ['api']],
    ['not once it has passed', fleet(held(), PASSED), []],
    ['not if it never was healthy there', fleet(held(), { mustPass: false }), []],
    ['not if it is excepted', fleet(held(), {}, EXCEPTED), []],
    ['not if it is scaled to zero', fleet(held(), {}, { services: [service('api', { desired: 0 })] }), []],
    ['not if it has been deleted', fleet(held(), {}, { services: [] }), []],
  ])('%s', (_, given, names) =>
    expect(unprovenServices(contextFor(given)).map(({ record }) => record.name)).toEqual(names),
  );
});

describe('the rollout waits', () => {
  const waits = (secondsLeft: number, name = 'api') => ({ of: 'service', service: name, seconds: 120, secondsLeft });
  const NO_CRASH = { of: 'no-crash', service: 'api' };
  const short = (more: Given = {}) =>
    changed({ hosts: { o1: { tasks: [] } }, services: [service('api', { running: 0 })] }, more);
  const passed = (seconds: number, own = {}, more: Given = {}) =>
    fleet(serving(runs(2000)), PASSED, changed(crashed(crash('n1', 900), crash('n1', seconds, own)), more));
  const three = (...seconds: number[]): Given => ({
    hosts: { n1: held({ tasks: ['a', 'b', 'c'].map((name) => task(name)) }) },
    evidence: { services: ['a', 'b', 'c'].map((name, n) => record(name, clock(seconds[n]))) },
  });
  it.each<[string, Given, object | undefined]>([
    ['for the rest of the time of a service that is on a new host', fleet(held(runs(50)), clock(50)), waits(70)],
    ['for one that is starting there', fleet(held({ tasks: [starting()] })), waits(120)],
    [
      'for one that is also on a failed host',
      fleet(held(runs(5)), {}, { hosts: { n2: failedInService(runs(5)) } }),
      waits(120),
    ],
    ['for the slowest of several', three(60, 20, 90), waits(100, 'b')],
    ['for one that has left the old hosts and awaits a place', fleet(held(), {}, short()), waits(120)],
    [
      'not for one that is short, and still on an old host',
      fleet(held(), {}, short({ hosts: { o1: runs(900) } })),
      undefined,
    ],
    [
      'not for one that is whole on hosts outside the fleet',
      fleet(held(), {}, short({ services: [service()] })),
      undefined,
    ],
    ['not for one that is only on old hosts, which needs a trial', fleet(held()), undefined],
    ['not for one that is only on a failed host', fleet(failedInService(runs(50))), undefined],
    ['not for one that is excepted', fleet(held(runs(50)), {}, EXCEPTED), undefined],
    ['not for one that has passed', fleet(held(runs(50)), PASSED), undefined],
    ["after a crash, until a loop's next would have come", passed(74), NO_CRASH],
    ['and no longer', passed(75), undefined],
    ['two minutes and a half after the crash of a task that had lived long', passed(149, { lived: 5000 }), NO_CRASH],
    ['and no longer for that', passed(150, { lived: 5000 }), undefined],
    [
      "not if the old hosts' own rate explains the crash",
      passed(5, {}, { evidence: { services: [{ ...flaky(600), ...PASSED }] } }),
      undefined,
    ],
    ['not if the revision was never healthy on an old host', passed(5, { revision: 'api:2' }), undefined],
    ['not if the host has been failed for it', passed(5, {}, { hosts: { n1: failedInService() } }), undefined],
    ['not if the crash was on an old host', passed(5, { host: 'o1' }), undefined],
  ])('%s', (_, given, requirement) => expect(serviceRequirement(contextFor(given))).toEqual(requirement));
});
