import { expect, it } from 'vitest';
import { hasFilledFleet } from '../../../../core/rollout/analysis/services/surplus.ts';
import { contextFor, crash, type Given, held, old, starting, task } from '../../kit/index.ts';

const RUNS = old({ tasks: [task()] });
const crashed = (seconds: number, more = {}): Given => ({ evidence: { crashes: [crash('o1', seconds, more)] } });

it.each<[string, Given, boolean]>([
  ['runs well on the hosts that stay', {}, true],
  ['runs only on a host that must go', { hosts: { o1: old(), n1: held({ tasks: [task()] }) } }, false],
  ['has a task that is starting', { hosts: { o1: RUNS, o2: old({ tasks: [starting()] }) } }, false],
  ['may have one on a host that was not read', { hosts: { o1: RUNS, o2: old({ tasks: 'unknown' }) } }, false],
  ['has just failed to start one', crashed(1799), false],
  ['failed to start one long ago', crashed(1800), true],
  ['lost one that had run for an hour', crashed(60, { lived: 3600 }), true],
  ['is beside another service that fails', crashed(60, { service: 'db' }), true],
])('whether a service that %s has filled the fleet', (_, given, expected) => {
  expect(hasFilledFleet(contextFor({ hosts: { o1: RUNS }, ...given }), 'api')).toBe(expected);
});
