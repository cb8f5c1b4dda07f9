import { expect, test } from 'vitest';
import { warnOfUnmetAfter } from '../../core/config/unmet-after.ts';
import { deploymentFrom } from '../../core/planning/deployment.ts';

test.each([
  [{ image: { name: 'web-*' } }, { name: 'web-*' }, undefined],
  [{ image: { name: 'web-*' } }, { name: 'web-2026-*-x86' }, undefined],
  [{ image: { name: 'web-*' } }, { parameter: '/web' }, undefined],
  [{ follow: 'latest' }, { name: 'web-*' }, undefined],
  [{ image: { name: 'web-staging-*' } }, { name: 'web-prod-*' }, 'other names'],
  [{ image: { name: 'web-*-arm64' } }, { name: 'web-*-x86' }, 'other names'],
  [{ image: { name: 'web' } }, { name: 'web-web' }, 'other names'],
  [{ image: { parameter: '/a' } }, { parameter: '/b' }, 'another parameter'],
  [{ image: { pipeline: 'a' } }, { pipeline: 'b' }, 'another pipeline'],
  [{ image: { tags: { app: 'web', stage: 'a' } } }, { tags: { stage: 'b' } }, 'another stage tag'],
  [{ image: { name: 'web-*' }, rollout: { acceptWeakProof: true } }, { name: 'web-*' }, 'acceptWeakProof'],
])('a fleet that comes after one with %j and takes %j is warned if it can never start', (staging, image, why) => {
  const fleets = { staging: { group: 'a', ...staging }, prod: { group: 'b', image, after: ['staging'] } };
  expect(warnOfUnmetAfter([deploymentFrom({ fleets }, '.')])).toEqual(why ? [expect.stringContaining(why)] : []);
});
