// A poll decides by running rules: pure functions that return effects. This applies the effects that change the
// rollout's stored state. The others, such as AWS calls and waits, are collected at the end of the poll. A "verdict" is
// the decision to stop going forward. `clock.movedAt` is the time of the rollout's last progress, from which its
// deadlines count.
import type { Warning } from '../../model/record.ts';
import type { Effect } from '../effects.ts';
import type { Host } from '../state/host.ts';
import type { Rollout } from '../state/rollout.ts';
import { endControl, turnBack } from '../state/turn-back.ts';

/** For each warning code. */
const WARNINGS_KEPT = 20;

/**
 * The rollout after one rule's effects. If they hold several verdicts, the first wins. If nothing changed, the same
 * object is returned.
 */
export function apply(before: Rollout, effects: Effect[], now: number): Rollout {
  const hosts = effects.flatMap((effect) => (effect.type === 'host' ? [effect.host] : []));
  let rollout = hosts.length > 0 ? withHosts(before, hosts, now) : before;
  for (const effect of effects) rollout = applyOne(rollout, effect, now);
  const verdict = effects.find((effect) => effect.type === 'verdict')?.verdict;
  return verdict ? turnBack(rollout, verdict, now) : rollout;
}

function applyOne(rollout: Rollout, effect: Effect, now: number): Rollout {
  switch (effect.type) {
    case 'rollout':
      return { ...rollout, ...effect.change };
    case 'group': {
      const groups = rollout.groups.map((each) => (each.name === effect.name ? { ...each, ...effect.change } : each));
      return { ...rollout, groups };
    }
    case 'phase': {
      const clock = effect.phase.is === rollout.phase.is ? rollout.clock : { ...rollout.clock, movedAt: now };
      return { ...rollout, phase: effect.phase, clock };
    }
    case 'control':
      return endControl(rollout, effect.control, now);
    case 'warn':
      return isWorthKeeping(rollout, effect.warning)
        ? { ...rollout, warnings: [...rollout.warnings, effect.warning] }
        : rollout;
    default:
      return rollout;
  }
}

function withHosts(rollout: Rollout, changed: Host[], now: number): Rollout {
  const hosts = { ...rollout.hosts };
  const hasMoved = changed.some(({ id, state }) => hosts[id]?.state.is !== state.is);
  for (const host of changed) hosts[host.id] = host;
  return { ...rollout, hosts, clock: hasMoved ? { ...rollout.clock, movedAt: now } : rollout.clock };
}

function isWorthKeeping({ warnings }: Rollout, { code, message }: Warning): boolean {
  const alike = warnings.filter((known) => known.code === code);
  return alike.length < WARNINGS_KEPT && !alike.some((known) => known.message === message);
}
