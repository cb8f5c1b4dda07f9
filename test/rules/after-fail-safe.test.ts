import { expect, it } from 'vitest';
import { afterFailSafe } from '../../core/workflow/fail-safe.ts';
import { ago, drainingFor, NOW, onTrial, rolloutFor } from './kit/index.ts';

it('an outage does not count towards the drainTimeout of a host that the fail-safe reactivated', () => {
  const before = rolloutFor({
    hosts: {
      o1: onTrial({ state: drainingFor('trial', 3000) }),
      o2: onTrial({ state: drainingFor('victim', 3000), lifecycle: 'Terminating:Wait' }),
    },
  });
  const undo = ['o1', 'o2'].map((host) => ({ of: 'drain', group: 'web', host }));
  expect(afterFailSafe({ ...before, undo }, undefined, NOW).hosts).toMatchObject({
    o1: { state: { since: NOW } },
    o2: { state: { since: ago(3000) } },
  });
});
