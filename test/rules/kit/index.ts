// Runs `decide` on a described fleet, with no simulator. Its inputs are frozen, so a rule that changes one throws.
import { noteReceipt } from '../../../core/rollout/act/receipts.ts';
import type { Action, ActionType } from '../../../core/rollout/actions.ts';
import { type Context, contextOf } from '../../../core/rollout/context.ts';
import { decide } from '../../../core/rollout/decide/index.ts';
import { type Rollout, verdictOf } from '../../../core/rollout/state/rollout.ts';
import { configFor, type Given, rolloutFor, snapshotFor } from './build.ts';
import { NOW } from './parts.ts';

export { known } from '../../../core/model/read.ts';
export * from './build.ts';
export * from './parts.ts';

function refuse(): never {
  throw new TypeError('A rule changed one of its inputs.');
}

export function frozen<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  const parts = value instanceof Map ? [...value.values()] : Object.values(value);
  if (value instanceof Map) Object.assign(value, { set: refuse, delete: refuse, clear: refuse });
  parts.forEach(frozen);
  return Object.freeze(value);
}

/** For a test of one rule or question by itself. */
export const contextFor = (given: Given): Context =>
  frozen(contextOf(configFor(given), rolloutFor(given), snapshotFor(given)));

/** Such as `admit n1 n2`, `cancel-refresh web` or `suspend web InstanceRefresh`. */
export function brief(action: Action): string {
  const { process, maxSize, desired, hook, key, task } = action as Partial<Record<string, unknown>>;
  const detail = process ?? maxSize ?? desired ?? hook ?? key ?? task ?? [];
  return [action.type, 'hosts' in action ? action.hosts : action.group, detail].flat().join(' ');
}

/** Runs one poll's decision, and returns its result in forms that are easy to match. */
export function poll(given: Given, before: Rollout = rolloutFor(given), now = NOW) {
  const { rollout, actions, waitSeconds } = decide(
    frozen(configFor(given)),
    frozen(before),
    frozen(snapshotFor(given, now)),
  );
  const verdict = verdictOf(rollout);
  return {
    rollout,
    actions,
    verdict,
    wait: waitSeconds,
    /** The seconds until the next survey. */
    surveyIn: (rollout.clock.surveyAt - now) / 1000,
    phase: rollout.phase.is,
    cause: verdict?.cause?.code,
    message: verdict?.cause?.message,
    control: verdict?.control,
    waitingFor: rollout.waitingFor,
    warnings: rollout.warnings.map(({ code }) => code),
    web: rollout.groups[0],
    did: actions.map(brief),
    /** The actions of these types alone. */
    only: (...types: ActionType[]) => actions.filter(({ type }) => types.includes(type)).map(brief),
    /** Each host's state, or the reason for which it is draining. */
    states: Object.fromEntries(
      Object.values(rollout.hosts).map(({ id, state }) => [id, state.is === 'draining' ? state.why : state.is]),
    ),
    /** A later poll, after every action has worked. AWS shows what it did before, but for `changes`. */
    after(seconds: number, changes: Given = {}) {
      const receipts = actions.map((action) => ({ action, at: now, refreshId: 'ours' }));
      return poll(changed(given, changes), receipts.reduce(noteReceipt, rollout), now + seconds * 1000);
    },
  };
}

/** Each host, group and the like keeps the fields that `changes` does not name. */
export function changed(given: Given, changes: Given): Given {
  const hosts = { ...given.hosts };
  for (const [id, spec] of Object.entries(changes.hosts ?? {})) hosts[id] = { ...hosts[id], ...spec };
  const parts = (['config', 'web', 'jobs', 'evidence', 'clock', 'rollout', 'snapshot'] as const).flatMap((part) =>
    changes[part] ? [[part, { ...given[part], ...changes[part] }]] : [],
  );
  return { ...given, ...changes, ...Object.fromEntries(parts), hosts };
}
