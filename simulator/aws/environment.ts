import type { Context } from './context.ts';
import type { World } from './world/index.ts';

export const HOUR_MS = 3_600_000;
/** The creation time of whatever the world starts with, which no stale read hides. */
export const LONG_AGO = 0;

export type Cancel = () => void;

/** Something that looks at the state and acts on it, such as a group or a service's scheduler. */
export interface Controller {
  reconcile(): void;
}

/** The clock, IDs and work queue that the modelled services share. */
export class Environment {
  readonly world: World;
  readonly context: Context;
  readonly startedAt = Date.now();
  /**
   * The last 16 digits of the world's IDs, which new IDs avoid. A world that a simulation wrote holds exactly the IDs
   * that the same seed would generate again.
   */
  private readonly taken: Set<string>;
  private readonly steps = new Set<Cancel>();
  private readonly due = new Set<Controller>();

  constructor(world: World, context: Context) {
    this.world = world;
    this.context = context;
    this.taken = new Set(JSON.stringify(world).match(/[0-9a-f]{16}\b/g));
  }

  hex(digits: number): string {
    const drawn = Array.from({ length: digits }, () => Math.floor(this.context.random('ids') * 16).toString(16)).join(
      '',
    );
    return this.taken.has(drawn.slice(-16)) ? this.hex(digits) : drawn;
  }

  id(prefix: string): string {
    return `${prefix}-0${this.hex(16)}`;
  }

  uuid(): string {
    return [8, 4, 4, 4, 12].map((digits) => this.hex(digits)).join('-');
  }

  /** How many seconds one of the world's `timing` steps takes this time, with its random jitter. */
  duration(step: Exclude<keyof World['timing'], 'jitter'>): number {
    const { timing } = this.world;
    return timing[step] * (1 + timing.jitter * (2 * this.context.random(step) - 1));
  }

  /** Whether Describe* shows a resource yet. */
  isVisible(createdAt: number): boolean {
    return !this.context.faults.strike('stale-reads', {
      when: ({ seconds }) => Date.now() - createdAt < seconds * 1000,
    });
  }

  after(seconds: number, action: () => void): Cancel {
    const timer = setTimeout(() => this.act(action), Math.round(seconds * 1000));
    return () => clearTimeout(timer);
  }

  /** Runs `action` after one of the world's `timing` steps. If the step takes no time, it runs before this returns. */
  afterStep(step: Parameters<Environment['duration']>[0], action: () => void): Cancel | undefined {
    const seconds = this.duration(step);
    if (seconds > 0) return this.after(seconds, action);
    action();
    return undefined;
  }

  /** Like `after`, but the simulation does not end while the timer is pending. */
  work(seconds: number, action: () => void): Cancel {
    const done = (): void => void this.steps.delete(cancel);
    const cancel = this.after(seconds, () => {
      done();
      action();
    });
    this.steps.add(cancel);
    return () => {
      done();
      cancel();
    };
  }

  get isWorking(): boolean {
    return this.steps.size > 0;
  }

  /** Queues the controller to reconcile once the current action is over. */
  wake(controller: Controller): void {
    this.due.add(controller);
  }

  /**
   * Runs `action`, and then the controllers that it woke. Every call, event and timer goes through here, so that all
   * its consequences happen at the same instant.
   */
  act<Result>(action: () => Result): Result {
    try {
      return action();
    } finally {
      for (const controller of this.due) {
        this.due.delete(controller);
        controller.reconcile();
      }
    }
  }
}
