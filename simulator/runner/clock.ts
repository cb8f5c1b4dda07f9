import { syncBuiltinESMExports } from 'node:module';
import { install } from '@sinonjs/fake-timers';

/** Node fires a longer timer at once, but a Step Functions wait can last a year, so longer timers are chained. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The process's own timer, which goes on in real time while a clock is installed. */
export const realSetTimeout: typeof setTimeout = globalThis.setTimeout;

const RealDate = Date;
let virtual = { now: 0 };

/**
 * A Date that reads the virtual clock. The fake timers' own Date is a new class behind a proxy for each clock, which is
 * slow where replies hold many times.
 */
class VirtualDate extends RealDate {
  constructor(...parts: unknown[]) {
    super(...((parts.length > 0 ? parts : [virtual.now]) as [number]));
  }

  static override now(): number {
    return virtual.now;
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof RealDate;
  }
}

export interface Clock {
  /** Simulated seconds since the start. */
  elapsed(): number;
  /** Resolves once all promise work that can go on at this instant has done so. */
  drain(): Promise<void>;
  /** Jumps to the next timer and fires it. */
  step(): void;
  uninstall(): void;
}

/** Makes Date, setTimeout and clearTimeout virtual for the whole process. */
export function installClock(startTime: number): Clock {
  const fake = install({ now: startTime, toFake: ['setTimeout', 'clearTimeout'] });
  virtual = fake;
  const faked = { setTimeout, clearTimeout };
  Object.assign(globalThis, withLongTimers(faked), { Date: VirtualDate });
  syncBuiltinESMExports();
  return {
    elapsed: () => (fake.now - startTime) / 1000,
    drain: () => new Promise((resolve) => setImmediate(resolve)),
    step: () => void fake.next(),
    uninstall() {
      Object.assign(globalThis, faked, { Date: RealDate });
      fake.uninstall();
      syncBuiltinESMExports();
    },
  };
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

interface Timers {
  setTimeout(callback: (...args: unknown[]) => void, delay?: number, ...args: unknown[]): NodeJS.Timeout;
  clearTimeout(timer: NodeJS.Timeout | undefined): void;
}

function withLongTimers(short: Timers): Timers {
  const rests = new WeakMap<NodeJS.Timeout, NodeJS.Timeout>();
  const long: Timers = {
    setTimeout(callback, delay = 0, ...args) {
      if (delay <= MAX_TIMER_MS) return short.setTimeout(callback, delay, ...args);
      const first = short.setTimeout(
        () => rests.set(first, long.setTimeout(callback, delay - MAX_TIMER_MS, ...args)),
        MAX_TIMER_MS,
      );
      return first;
    },
    clearTimeout(timer) {
      const rest = timer && rests.get(timer);
      if (rest) long.clearTimeout(rest);
      else short.clearTimeout(timer);
    },
  };
  return long;
}
