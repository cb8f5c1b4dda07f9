import { expect, it } from 'vitest';
import { viewOf } from '../../core/rollout/view.ts';
import { drainingFor, failed, NOW, old, rolloutFor } from './kit/index.ts';

const denied = { what: 'the alarms', since: NOW, at: NOW, kind: 'denied', why: 'AccessDenied' };

it.each([
  ['nothing, if all is healthy', {}, undefined],
  ['a call that keeps failing', { troubles: [denied] }, 'a failing call (the alarms)'],
  ['what a rule names, in preference to a failing call', { troubles: [denied], waitingFor: 'the trial' }, 'the trial'],
])('a run is said to wait for %s', (_, more, waitingFor) => {
  const progress = { ...rolloutFor({ hosts: { o1: old() } }), ...more };
  expect(viewOf({ stage: 'changing', progress }).waitingFor).toBe(waitingFor);
});

it('a run is said to wait for the drain of a host that has failed', () => {
  const state = { ...drainingFor('rejected'), waitingFor: 'its tasks to stop' };
  const progress = rolloutFor({ hosts: { o1: old(), n1: failed({ state }) } });
  expect(viewOf({ stage: 'changing', progress }).waitingFor).toBe('its tasks to stop on n1');
});
