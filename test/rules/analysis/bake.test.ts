import { describe, expect, it } from 'vitest';
import { bakeSecondsLeft, evidenceAfterBake, isBakeExtended } from '../../../core/rollout/analysis/bake.ts';
import {
  ago,
  changed,
  contextFor,
  crash,
  failedInService,
  type Given,
  gone,
  type HostSpec,
  held,
  old,
  PASSED,
  RESTORED,
  record,
  service,
  serving,
  task,
} from '../kit/index.ts';

const ranAt = (name: string, seconds: number, mustPass = true) => record(name, { firstRanAt: ago(seconds), mustPass });
const services = (...records): Given => ({ evidence: { services: records } });
const servedAt = (seconds: number, more: HostSpec = {}) => serving({ ...more, times: { served: ago(seconds) } });
const BASE = { config: { bakeTime: undefined }, hosts: { n1: servedAt(800) }, clock: { bakingAt: ago(10) } };

describe('the default bake lasts 15 minutes', () => {
  it.each<[string, Given, number]>([
    [
      "from when the last of the fleet's services first ran on a new host",
      services(ranAt('api', 700), ranAt('db', 300), record('queue')),
      600,
    ],
    ['whatever services came later', services(ranAt('api', 700), ranAt('late', 5, false)), 200],
    [
      'from when any service first did, where the old hosts ran none',
      services(ranAt('a', 700, false), ranAt('b', 5, false), record('c')),
      200,
    ],
    [
      'from when the first new host entered service, where no service ran',
      { hosts: { n2: servedAt(5), n3: held() } },
      100,
    ],
    ['from when its replacement did, if that one failed', { hosts: { n1: failedInService(), n2: servedAt(5) } }, 895],
    ['whatever the old hosts did', { hosts: { o1: old() } }, 100],
    ['so a long rollout has none left', services(ranAt('api', 1000)), -100],
    ['and one without a new host has none at all', { hosts: { n1: old() } }, 0],
    ['from the end of a run of crashes', { clock: { bakeRestartedAt: ago(60) } }, 840],
    [
      'unless a service first ran after that',
      { ...services(ranAt('api', 30)), clock: { bakeRestartedAt: ago(60) } },
      870,
    ],
  ])('%s', (_, given, seconds) => expect(bakeSecondsLeft(contextFor(changed(BASE, given)))).toBe(seconds));
});

describe('a bakeTime that the fleet sets', () => {
  it.each<[string, Given, number]>([
    ['counts from the end of the rollout', { config: { bakeTime: 600 } }, 590],
    ['starts again after a run of crashes', { config: { bakeTime: 600 }, clock: { bakeRestartedAt: ago(4) } }, 596],
    ['may be zero', { config: { bakeTime: 0 }, clock: { bakingAt: undefined } }, 0],
  ])('%s', (_, given, seconds) => expect(bakeSecondsLeft(contextFor(changed(BASE, given)))).toBe(seconds));
});

const provenAt = (seconds: number) => serving({ times: { proven: ago(seconds) } });
const lasted = (longestTaskSeconds: number, more = {}) =>
  record('api', { ...PASSED, firstRanAt: ago(1000), longestTaskSeconds, ...more });
const leftAfter = (seconds: number, more: HostSpec = {}) =>
  gone({ side: 'new', times: { proven: ago(1000), gone: ago(1000 - seconds) }, ...more });

describe('the bake has watched a host', () => {
  it.each<[string, Given, boolean]>([
    ['that has been in service for its whole length', { hosts: { n1: provenAt(900), n2: leftAfter(5) } }, true],
    ['not one that took the place of another too late', { hosts: { n1: provenAt(899), n2: leftAfter(5) } }, false],
    [
      'that was in service before the refresh began',
      { hosts: { n1: serving({ times: { launched: undefined, proven: undefined } }) } },
      true,
    ],
    ['whose task has lasted its whole length', { hosts: { n1: provenAt(800) }, ...services(lasted(900)) }, true],
    ['that lasted its whole length before it left', { hosts: { n1: leftAfter(900) } }, true],
    ['not one that left sooner', { hosts: { n1: leftAfter(899) } }, false],
    ['that lasted a shorter bakeTime', { config: { bakeTime: 60 }, hosts: { n1: leftAfter(60) } }, true],
    ['that lasted 15 minutes of a longer one', { config: { bakeTime: 3600 }, hosts: { n1: leftAfter(900) } }, true],
    ['not one that has failed', { hosts: { n1: failedInService() } }, false],
    ['not one of the old version', { hosts: { o1: leftAfter(900, { side: 'old' }), r1: serving(RESTORED) } }, false],
    ['and needs none if it is off', { config: { bakeTime: 0 } }, true],
  ])('%s', (_, given, expected) => {
    const base = { config: { bakeTime: undefined }, evidence: { hostProven: true } };
    expect(evidenceAfterBake(contextFor(changed(base, given))).hostProven).toBe(expected);
  });
});

const flaky = { old: { crashes: [['api:1', 60]], seconds: 36_000 } };
const deploying = (crashes: number, more = {}): Given => ({
  services: [service('api', { revision: 'api:2' })],
  evidence: {
    services: [lasted(900, { timedTask: { id: 't', revision: 'api:1' }, ...more })],
    crashes: Array.from({ length: crashes }, (_, n) => crash('n1', n, { revision: 'api:2' })),
  },
});
const OVER = changed(BASE, { hosts: { n1: provenAt(1000) }, services: [service()], ...services(lasted(899)) });

describe("the bake leaves a service's pass", () => {
  it.each<[string, Given, boolean]>([
    ['standing if one task has lasted 15 minutes', services(lasted(900)), true],
    ['standing if tasks have lasted that long across deploys', services(lasted(200, { healthySeconds: 900 })), true],
    ['standing if a task has lasted half as long as it does on old hosts', services(lasted(300, flaky)), true],
    ['standing if the service has been deleted', { services: [] }, true],
    ['standing if the trial leaves the service out', { config: { trial: { except: ['api'] } } }, true],
    ['taken back if no task has lasted', {}, false],
    ['taken back if its latest revision keeps crashing', deploying(3), false],
    ['standing if that has crashed only twice', deploying(2), true],
    [
      'standing if that deploy has been undone',
      { ...deploying(3), services: [service('api', { revision: 'api:3' })] },
      true,
    ],
    [
      'standing if that crashes on old hosts too',
      deploying(3, { old: { crashes: [['api:2', 1]], seconds: 36_000 } }),
      true,
    ],
    ['standing if that has since run well', deploying(3, { timedTask: { id: 't', revision: 'api:2' } }), true],
    ['taken back if it was scaled to zero early', { services: [service('api', { desired: 0 })] }, false],
  ])('%s', (_, given, hasPassed) =>
    expect(evidenceAfterBake(contextFor(changed(OVER, given))).services).toMatchObject([{ hasPassed }]),
  );
});

describe('a bake whose time is up', () => {
  const longAgo = services(lasted(899, { firstRanAt: ago(5000) }));
  const aged = (seconds: number) => ({ hosts: { n1: { tasks: [task('api', seconds)] } } });
  const noServices = { ...services(), services: [] };
  it.each<[string, Given, boolean]>([
    ['goes on until a task of each service has lasted', {}, true],
    ['ends once one has', services(lasted(900)), false],
    ['does not wait for a service that is scaled to zero', { services: [service('api', { desired: 0 })] }, false],
    ['does not wait for a service that was never tried', services(lasted(0, { hasPassed: false })), false],
    ['goes on after a long rollout too', { ...longAgo, clock: { bakingAt: ago(899) } }, true],
    ['waits 15 minutes at most for a task to start', { ...longAgo, clock: { bakingAt: ago(900) } }, false],
    ['lets a task finish that started within them', { ...longAgo, ...aged(101), clock: { bakingAt: ago(1000) } }, true],
    ['does not wait for one that started later', { ...longAgo, ...aged(100), clock: { bakingAt: ago(1000) } }, false],
    ['counts those 15 minutes from when its time was up', { clock: { bakingAt: ago(950) } }, true],
    ['goes on until a host has lasted', { ...noServices, hosts: { n1: provenAt(899) } }, true],
    ['ends once a host has', noServices, false],
    ['does not wait for a host where none is left', { ...noServices, hosts: { n1: leftAfter(5) } }, false],
  ])('%s', (_, given, expected) => expect(isBakeExtended(contextFor(changed(OVER, given)))).toBe(expected));
});
