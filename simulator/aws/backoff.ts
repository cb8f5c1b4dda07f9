import type { Cancel, Controller, Environment } from './environment.ts';

/** Slows a controller's retries while they keep failing. Failures during one pause count as one. */
export class Backoff {
  failures = 0;
  private readonly environment: Environment;
  private readonly controller: Controller;
  private readonly secondsAfter: (failures: number) => number;
  private cancelPause: Cancel | undefined;

  constructor(environment: Environment, controller: Controller, secondsAfter: (failures: number) => number) {
    this.environment = environment;
    this.controller = controller;
    this.secondsAfter = secondsAfter;
  }

  get isPaused(): boolean {
    return this.cancelPause !== undefined;
  }

  fail(): void {
    this.cancelPause ??= this.environment.after(this.secondsAfter(++this.failures), () => {
      this.cancelPause = undefined;
      this.environment.wake(this.controller);
    });
  }

  reset(): void {
    this.cancelPause?.();
    this.cancelPause = undefined;
    this.failures = 0;
    this.environment.wake(this.controller);
  }
}
