// What a rule can ask for. Rules are the pure functions with which each poll of a rollout decides what to do. A rule
// changes nothing itself: it returns effects, from which the poll makes its next stored state, its AWS calls and its
// wait. A "survey" is a poll that reads every host and task.

import type { Cause, CauseCode, Control, Warning } from '../model/record.ts';
import type { Action, GroupAction, HostOperation } from './actions.ts';
import type { Host } from './state/host.ts';
import type { GroupProgress, Job, Milestone, Phase, Rollout, Verdict } from './state/rollout.ts';

export type Effect =
  /** A write to AWS. */
  | { type: 'act'; action: Action }
  | { type: 'host'; host: Host }
  | { type: 'group'; name: string; change: Partial<GroupProgress> }
  | { type: 'rollout'; change: Partial<Rollout> }
  | { type: 'phase'; phase: Phase }
  /** The decision to stop going forward, which starts a rollback or a cancel. */
  | { type: 'verdict'; verdict: Verdict }
  | { type: 'control'; control: Control }
  /**
   * A job is a command, function call or task for one host. It is forgotten at the first poll that does not return it.
   */
  | { type: 'job'; job: Job }
  | { type: 'warn'; warning: Warning }
  | { type: 'wait'; what: string }
  | { type: 'wake'; seconds: number; survey: boolean }
  /**
   * For timing the polls, where a milestone is passing the checks or ending a drain: a host has been on its way to the
   * milestone since `since`, or has now `reached` it. `online` is the moment at which its SSM agent can take commands.
   */
  | { type: 'expect'; milestone: Milestone | 'online'; since: number }
  | { type: 'reached'; milestone: Milestone; since: number };

export const act = (action: GroupAction): Effect => ({ type: 'act', action });

export function actOn({ id, group }: Pick<Host, 'id' | 'group'>, operation: HostOperation): Effect {
  return { type: 'act', action: { ...operation, group, hosts: [id] } };
}

export const setHost = (host: Host): Effect => ({ type: 'host', host });
export const setPhase = (phase: Phase): Effect => ({ type: 'phase', phase });
export const setRollout = (change: Partial<Rollout>): Effect => ({ type: 'rollout', change });

export function setGroup({ name }: { name: string }, change: Partial<GroupProgress>): Effect {
  return { type: 'group', name, change };
}

export const warn = (code: string, message: string): Effect => ({ type: 'warn', warning: { code, message } });
/** Tells people what the refresh is waiting for. It does not delay anything. */
export const waitFor = (what: string): Effect => ({ type: 'wait', what });

/** The next poll comes within this many seconds. */
export const wakeIn = (seconds: number): Effect => ({ type: 'wake', seconds, survey: false });
/** Like `wakeIn`, and that poll reads every host and task. */
export const surveyIn = (seconds: number): Effect => ({ type: 'wake', seconds, survey: true });

/** Rolls the refresh back. The change is not quarantined, unless `more` sets `blamesImage`. */
export function goBack(cause: Cause, more: Partial<Verdict> = {}): Effect {
  return { type: 'verdict', verdict: { outcome: 'rolled-back', cause, blamesImage: false, ...more } };
}

export function rollBack(code: CauseCode, message: string, more: Partial<Verdict> = {}): Effect {
  return goBack({ code, message }, more);
}

/** Stops the refresh. Unlike a rollback, it keeps the new hosts that are already in service. */
export function cancel(message: string): Effect {
  return rollBack('cancelled', message, { outcome: 'cancelled', keepsNewHosts: true });
}

export const secondsBetween = (since: number, now: number): number => (now - since) / 1000;
