// An instance refresh's status, from its start to its end.
import type { InstanceRefresh, InstanceRefreshStatus, RollbackDetails } from '@aws-sdk/client-auto-scaling';
import { type Cancel, HOUR_MS } from '../environment.ts';
import type { Group } from './group.ts';
import { notMatching } from './matching.ts';
import type { Member } from './pool.ts';
import type { Preferences } from './preferences.ts';
import { Replacement } from './replacement.ts';
import type { Setting } from './settings.ts';

const MAX_DURATION_MS = 14 * 24 * HOUR_MS;
const CANCELLED_AT_ONCE =
  'Cancelled without waiting for ongoing instance launches and terminations due to user request.';

export class Refresh {
  readonly id: string;
  readonly requestedAt = Date.now();
  readonly desired: Setting | undefined;
  status: InstanceRefreshStatus = 'Pending';
  private readonly group: Group;
  private readonly preferences: Preferences;
  private readonly checkpoints: number[];
  private replacement: Replacement;
  private startedAt: Date | undefined;
  private rollback: RollbackDetails | undefined;
  private ending: InstanceRefresh | undefined;
  private progressAt = Date.now();
  private cancelDeadline: Cancel | undefined;
  /** Cancels the current pause. Set while the refresh is pending, and during a checkpoint's delay and the bake time. */
  private cancelPause: Cancel | undefined;

  constructor(group: Group, preferences: Preferences, desired: Setting | undefined) {
    this.id = group.dependencies.environment.uuid();
    this.group = group;
    this.preferences = preferences;
    this.desired = desired;
    this.checkpoints = [...(preferences.CheckpointPercentages ?? [100])];
    this.replacement = new Replacement(group, preferences, [], () => {});
    this.cancelPause = group.dependencies.environment.afterStep('refreshStart', () => this.begin());
    this.watch();
  }

  get isActive(): boolean {
    return this.ending === undefined;
  }

  get isReplacing(): boolean {
    return this.status !== 'Pending' && this.status !== 'Baking';
  }

  /** The desired configuration is saved on the group only when the refresh succeeds. */
  get pendingSetting(): Setting | undefined {
    return this.status === 'InProgress' || this.status === 'Baking' ? this.desired : undefined;
  }

  get warmupSeconds(): number {
    return this.preferences.InstanceWarmup;
  }

  noteProgress(): void {
    this.progressAt = Date.now();
  }

  noteExit(member: Member): void {
    if (this.replacement.leaving.delete(member)) this.noteProgress();
  }

  advance(): void {
    if (this.status === 'Cancelling') {
      const underWay = this.group.live.weights.launching + this.replacement.leaving.size;
      if (underWay === 0 && !this.cancelPause) this.end('Cancelled');
      return;
    }
    if (this.status === 'Pending') return;
    const firing = this.alarmIn('ALARM');
    if (firing) this.giveUp(`The alarm ${firing} went into the ALARM state.`);
    while (this.isActive && !this.isPaused() && this.replacement.finishBatch()) {
      const [checkpoint = 100] = this.checkpoints;
      const { total } = this.replacement;
      const untilCheckpoint = Math.ceil((total * checkpoint) / 100) - (total - this.replacement.left().length);
      const next =
        checkpoint < 100 && untilCheckpoint <= 0 ? 'checkpoint' : this.replacement.beginBatch(untilCheckpoint);
      if (next === 'blocked') return;
      if (next === 'checkpoint') this.passCheckpoint();
      if (next === 'done') this.bake();
    }
  }

  cancel(waitForTransitions: boolean): void {
    this.cancelPause?.();
    this.status = 'Cancelling';
    // Even a cancel that does not wait for launching or terminating instances takes about as long as a start does.
    this.cancelPause = waitForTransitions
      ? undefined
      : this.group.dependencies.environment.afterStep('refreshStart', () => this.end('Cancelled', CANCELLED_AT_ONCE));
    this.group.wake();
  }

  rollBack(RollbackReason: string): void {
    const { PercentageComplete: PercentageCompleteOnRollback, InstancesToUpdate: InstancesToUpdateOnRollback } =
      this.describe();
    this.rollback = {
      RollbackReason,
      RollbackStartTime: new Date(),
      PercentageCompleteOnRollback,
      InstancesToUpdateOnRollback,
    };
    this.cancelPause?.();
    this.cancelPause = undefined;
    this.checkpoints.length = 0;
    this.status = 'RollbackInProgress';
    this.replacement = this.replace(this.group.setting);
    this.noteProgress();
    this.group.wake();
  }

  describe(): InstanceRefresh {
    if (this.ending) return this.ending;
    return {
      InstanceRefreshId: this.id,
      AutoScalingGroupName: this.group.name,
      Status: this.status,
      ...(this.startedAt && this.progress()),
      Preferences: this.preferences,
      DesiredConfiguration: this.desired,
      RollbackDetails: this.rollback,
      Strategy: 'Rolling',
    };
  }

  private progress(): InstanceRefresh {
    const { total } = this.replacement;
    const left = this.replacement.left().length;
    const done = total === 0 ? 1 : (total - left) / total;
    return {
      StatusReason: this.reason(),
      StartTime: this.startedAt,
      PercentageComplete: Math.floor(
        this.rollback ? (1 - done) * (this.rollback.PercentageCompleteOnRollback ?? 0) : done * 100,
      ),
      InstancesToUpdate: this.rollback ? (this.rollback.InstancesToUpdateOnRollback ?? 0) + total - left : left,
    };
  }

  private reason(): string {
    if (!this.cancelPause) return this.replacement.obstacle();
    return this.status === 'Cancelling' ? CANCELLED_AT_ONCE : 'Waiting at a checkpoint or for the bake time.';
  }

  private begin(): void {
    this.status = 'InProgress';
    this.startedAt = new Date();
    this.cancelPause = undefined;
    this.replacement = this.replace(this.preferences.SkipMatching ? (this.desired ?? this.group.setting) : undefined);
    this.noteProgress();
    this.group.wake();
  }

  private replace(keep: Setting | undefined): Replacement {
    return new Replacement(this.group, this.preferences, notMatching(this.group, keep), () => this.noteProgress());
  }

  private alarmIn(state: string): string | undefined {
    const names = this.rollback ? [] : (this.preferences.AlarmSpecification?.Alarms ?? []);
    return names.find((name) => this.group.dependencies.alarmState(name) === state);
  }

  private isPaused(): boolean {
    return Boolean(this.cancelPause || this.alarmIn('INSUFFICIENT_DATA')) || !this.group.allows('InstanceRefresh');
  }

  private pause(seconds: number, then?: () => void): void {
    this.cancelPause = this.group.dependencies.environment.after(seconds, () => {
      this.cancelPause = undefined;
      this.noteProgress();
      then?.();
      this.group.wake();
    });
  }

  /**
   * Handles a checkpoint that was reached. If the last checkpoint is under 100, the refresh ends with old instances
   * left.
   */
  private passCheckpoint(): void {
    this.checkpoints.shift();
    if (this.checkpoints.length === 0) this.bake();
    else this.pause(this.preferences.CheckpointDelay ?? 3600);
  }

  private bake(): void {
    const succeed = (): void => {
      this.group.setting = this.desired ?? this.group.setting;
      this.end('Successful');
    };
    if (this.rollback) this.end('RollbackSuccessful');
    else if (!this.preferences.BakeTime) succeed();
    else {
      this.status = 'Baking';
      this.pause(this.preferences.BakeTime, succeed);
    }
  }

  /** Ends the refresh as AWS does: after an hour without progress, or after 14 days in all. */
  private watch(): void {
    const { environment } = this.group.dependencies;
    const excused = this.isPaused() || (this.group.hooks.isHolding && !environment.world.assume.holdRunsOutTheHour);
    if (excused || this.status === 'Cancelling') this.noteProgress();
    const leftMs = this.progressAt + HOUR_MS - Date.now();
    if (Date.now() - this.requestedAt >= MAX_DURATION_MS)
      this.end('Failed', 'The instance refresh ran for more than 14 days.');
    else if (leftMs <= 0)
      this.giveUp(`The instance refresh made no progress for an hour. ${this.replacement.obstacle()}`);
    if (this.isActive)
      this.cancelDeadline = environment.after((leftMs > 0 ? leftMs : HOUR_MS) / 1000, () => this.watch());
  }

  private giveUp(reason: string): void {
    if (this.rollback) this.end('RollbackFailed', reason);
    else if (this.preferences.AutoRollback) this.rollBack(reason);
    else this.end('Failed', reason);
  }

  private end(status: InstanceRefreshStatus, StatusReason?: string): void {
    this.cancelPause?.();
    this.cancelDeadline?.();
    this.status = status;
    this.ending = { ...this.describe(), StatusReason, EndTime: new Date() };
    this.group.wake();
  }
}
