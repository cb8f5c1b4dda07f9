import type { Cancel, Environment } from '../environment.ts';
import type { World } from '../world/index.ts';
import { invalid } from './errors.ts';

export const LAUNCHING = 'autoscaling:EC2_INSTANCE_LAUNCHING';
export const TERMINATING = 'autoscaling:EC2_INSTANCE_TERMINATING';

export type Hook = World['LifecycleHooks'][number];
type Result = Hook['DefaultResult'];
type Release = (result: Result, why: string) => void;

interface Action {
  hook: Hook;
  endsBy: number;
  cancelTimeout?: Cancel;
}

interface Hold {
  actions: Map<string, Action>;
  release: Release;
}

const MAX_GLOBAL_TIMEOUT_SECONDS = 48 * 3600;

export function globalTimeoutOf(hook: Hook): number {
  return Math.min(MAX_GLOBAL_TIMEOUT_SECONDS, 100 * hook.HeartbeatTimeout);
}

/** A group's lifecycle hooks, and the instances that they hold. */
export class Hooks {
  private readonly environment: Environment;
  private readonly hooks = new Map<string, { hook: Hook; createdAt: number }>();
  private readonly holds = new Map<string, Hold>();

  constructor(environment: Environment) {
    this.environment = environment;
  }

  get isHolding(): boolean {
    return this.holds.size > 0;
  }

  get(name: string): Hook | undefined {
    return this.hooks.get(name)?.hook;
  }

  all(): Hook[] {
    return [...this.hooks.values()].map(({ hook }) => hook);
  }

  visible(): Hook[] {
    return [...this.hooks.values()]
      .filter((each) => this.environment.isVisible(each.createdAt))
      .map(({ hook }) => hook);
  }

  catches(transition: Hook['LifecycleTransition']): boolean {
    return this.all().some((hook) => hook.LifecycleTransition === transition);
  }

  put(hook: Hook, createdAt: number): void {
    const name = hook.LifecycleHookName;
    this.hooks.set(name, { hook, createdAt: this.hooks.get(name)?.createdAt ?? createdAt });
  }

  /** AWS abandons the launches that wait on a deleted hook, and continues the terminations. */
  delete({ LifecycleHookName: name, LifecycleTransition }: Hook): void {
    this.hooks.delete(name);
    for (const instanceId of [...this.holds.keys()].filter((id) => this.isWaiting(id, name)))
      this.complete(instanceId, name, LifecycleTransition === LAUNCHING ? 'ABANDON' : 'CONTINUE', 'Hook was deleted');
  }

  /** The hooks of a transition run side by side: all must continue, and one that abandons ends the others. */
  hold(instanceId: string, transition: Hook['LifecycleTransition'], release: Release): void {
    const actions = new Map<string, Action>();
    this.holds.set(instanceId, { actions, release });
    for (const hook of this.all().filter((each) => each.LifecycleTransition === transition)) {
      actions.set(hook.LifecycleHookName, { hook, endsBy: Date.now() + globalTimeoutOf(hook) * 1000 });
      this.heartbeat(instanceId, hook.LifecycleHookName);
    }
  }

  isWaiting(instanceId: string, name: string): boolean {
    return this.holds.get(instanceId)?.actions.has(name) ?? false;
  }

  heartbeat(instanceId: string, name: string): void {
    const { action } = this.find(instanceId, name);
    action.cancelTimeout?.();
    const seconds = Math.min(action.hook.HeartbeatTimeout, (action.endsBy - Date.now()) / 1000);
    action.cancelTimeout = this.environment.after(seconds, () =>
      this.complete(instanceId, name, action.hook.DefaultResult, 'Heartbeat Timeout'),
    );
  }

  complete(
    instanceId: string,
    name: string,
    result: Result,
    why = `Lifecycle Action Completed with ${result} Result`,
  ): void {
    const { hold, action } = this.find(instanceId, name);
    action.cancelTimeout?.();
    hold.actions.delete(name);
    if (result === 'CONTINUE' && hold.actions.size > 0) return;
    this.drop(instanceId);
    hold.release(result, why);
  }

  /** Stops holding an instance, with neither CONTINUE nor ABANDON. */
  drop(instanceId: string): void {
    for (const action of this.holds.get(instanceId)?.actions.values() ?? []) action.cancelTimeout?.();
    this.holds.delete(instanceId);
  }

  private find(instanceId: string, name: string): { hold: Hold; action: Action } {
    const hold = this.holds.get(instanceId);
    const action = hold?.actions.get(name);
    if (!hold || !action) throw invalid(`No active Lifecycle Action found with instance ID ${instanceId}`);
    return { hold, action };
  }
}
