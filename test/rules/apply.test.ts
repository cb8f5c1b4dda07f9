import { describe, expect, it } from 'vitest';
import { apply } from '../../core/rollout/decide/apply.ts';
import { rollBack, setGroup, setHost, setPhase, wakeIn, warn } from '../../core/rollout/effects.ts';
import { turnBack } from '../../core/rollout/state/turn-back.ts';
import { ago, closing, frozen, NOW, old, returning, rolling, rolloutFor, stopping } from './kit/index.ts';
import { saying } from './kit/table.ts';

const before = frozen(rolloutFor({ hosts: { o1: old(), o2: old() }, jobs: {}, clock: { surveyAt: ago(-9) } }));
const { o1, o2 } = before.hosts;
const applied = (...effects) => apply(before, effects, NOW);

describe("a rule's effects", () => {
  it('give the same rollout back if they change nothing', () => expect(applied(wakeIn(1))).toBe(before));

  it('change only the group that they name', () => {
    expect(applied(setGroup({ name: 'jobs' }, { bootCheck: true })).groups).toMatchObject([
      { bootCheck: false },
      { bootCheck: true },
    ]);
  });

  it.each([
    ['a host that changes state counts as progress', [setHost(o1), setHost({ ...o2, state: { is: 'failed' } })], NOW],
    ['a change of phase counts as progress', [setPhase(closing())], NOW],
    ['a note on a host does not count as progress', [setHost({ ...o1, takenBy: 'other' })], ago(1000)],
    ['a change of detail within a phase does not count as progress', [setPhase(rolling({ group: 'jobs' }))], ago(1000)],
  ])('%s', (_, effects, movedAt) => expect(applied(...effects).clock.movedAt).toBe(movedAt));

  it('keep the first verdict when there are two', () => {
    expect(applied(rollBack('alarm', 'First.'), rollBack('untried', 'Second.')).phase).toMatchObject({
      verdict: { outcome: 'rolled-back', cause: { code: 'alarm' } },
    });
  });

  it('store each warning once, and at most twenty with one code', () => {
    const many = Array.from({ length: 25 }, (_, n) => warn('often', `${n}`));
    const { warnings } = applied(...many.slice(0, 2), ...many, warn('other', '0'));
    expect(warnings).toEqual([...many.slice(0, 20), warn('other', '0')].map(({ warning }) => warning));
  });
});

describe('beginning a rollback', () => {
  const second = {
    outcome: 'rolled-back',
    cause: { code: 'launch-failed', message: 'The second.' },
    blamesImage: false,
  };
  const turned = (phase) => turnBack(frozen({ ...before, phase }), second, NOW);
  const failedWith = (message) => ({ outcome: 'failed', cause: { code: 'rollback-failed', message } });

  it('moves the rollout to the stopping phase, and asks for a survey', () => {
    expect(turned(rolling())).toEqual({
      ...before,
      phase: { is: 'stopping', verdict: second, since: NOW },
      clock: { ...before.clock, movedAt: NOW, surveyAt: NOW },
    });
  });

  it('during a rollback fails the refresh, and keeps the first cause and its blame', () => {
    const { phase } = turned(returning());
    expect(phase.verdict).toEqual({
      ...failedWith('The second.\nIt was going back because: The first cause.'),
      blamesImage: true,
    });
  });

  it('after the rollback has failed adds the new cause to the message', () => {
    expect(turned(stopping({ verdict: failedWith('Before.') })).phase.verdict).toEqual(
      failedWith('Before.\nThe second.'),
    );
  });

  it('after `try` has passed fails the refresh, and says that the trial had passed', () => {
    const { phase } = turned(stopping({ verdict: { outcome: 'trial-passed', blamesImage: false } }));
    expect(phase.verdict).toMatchObject(failedWith(saying('The second.', 'trial had passed')));
  });
});
