// Long random histories, played on the ledger's pure rules alone. The judge keeps its own notes of what people and
// publishers have done, and never reads a ledger.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextFor } from '../../../core/triggers/dispatch/next.ts';
import { observedLedgerEdit } from '../../../core/triggers/dispatch/observe.ts';
import { withAssessment } from '../../../core/triggers/dispatch/soak/clock.ts';
import { EMPTY_LEDGER, type Ledger } from '../../../core/workflow/documents/ledger.ts';
import { withEndedRun } from '../../../core/workflow/ledger/ended-run.ts';
import { withLift, withQuarantine } from '../../../core/workflow/ledger/facts.ts';
import { DISPATCHER, whyNotTake } from '../../../core/workflow/ledger/may-take.ts';
import { Scenario } from '../../support/scenario.ts';
import type { Loose } from '../kit/index.ts';

const HOUR_MS = 3_600_000;
const SOAK_MS = 3 * HOUR_MS;
const [STANDARD] = new Scenario().toDeployment().fleets;
const RULES = {
  staging: {},
  solo: {},
  prod: { after: [{ fleet: 'staging', soak: SOAK_MS / 1000 }], approval: { timeout: 1 } },
};
const FLEETS = Object.entries(RULES).map(([name, rules]) => ({ ...STANDARD, name, cluster: name, ...rules }));
const NAMES = Object.keys(RULES);

/** An `unlucky` AMI is good, and its first refresh in each fleet meets an outage. */
type Quality = 'good' | 'unlucky' | 'broken';

class Stack {
  now = 0;
  readonly images: { imageId: string; createdAt: number; quality: Quality }[] = [];
  /** What the parameter holds. */
  current = '';
  /** By fleet: the AMIs that it has run, the present one last. */
  readonly ran: Record<string, string[]> = {};
  awaitingApproval?: string;
  isStagingFailing = false;

  private readonly ledgers: Record<string, Ledger> = {};
  private readonly bans: Loose = {};
  private offered: Loose = {};
  private readonly met = new Set<string>();

  // The judge's notes. The sets hold `fleet imageId`, and `*` stands for every fleet.
  private readonly keptOut = new Set<string>();
  private readonly unpublished = new Set<string>();
  private readonly turnedDown = new Set<string>();
  private readonly healthyInStagingSince = new Map<string, number>();
  readonly taken: string[] = [];

  constructor() {
    this.publish('good');
    for (const name of NAMES) {
      this.ran[name] = [this.current];
      this.ledgers[name] = EMPTY_LEDGER;
    }
    this.snapshot();
  }

  runs = (fleet: string): string => this.ran[fleet].at(-1);
  private dateOf = (imageId: string): number => this.images.find((it) => it.imageId === imageId).createdAt;

  isKeptOut(fleet: string, imageId: string): boolean {
    return this.unpublished.has(imageId) || this.keptOut.has(`${fleet} ${imageId}`) || this.keptOut.has(`* ${imageId}`);
  }

  /** Nobody has anything against the parameter's AMI, and no fleet has met a newer one. */
  isOwedToAll(): boolean {
    const { imageId, quality } = this.images.at(-1);
    const isClear = (fleet: string): boolean =>
      !this.isKeptOut(fleet, imageId) && !this.turnedDown.has(`${fleet} ${imageId}`);
    // Staging cannot prove by a refresh what it already runs, and this test has no watch to prove it.
    const canBeProven = this.runs('staging') !== imageId || this.healthyInStagingSince.has(imageId);
    return imageId === this.current && quality !== 'broken' && canBeProven && NAMES.every(isClear);
  }

  publish(quality: Quality): void {
    this.current = `ami-${this.images.length}`;
    this.images.push({ imageId: this.current, createdAt: ++this.now, quality });
  }

  unpublish(): void {
    const earlier = this.images.findLast(
      ({ imageId, createdAt }) => createdAt < this.dateOf(this.current) && !this.unpublished.has(imageId),
    );
    if (!earlier) return;
    this.snapshot();
    this.unpublished.add(this.current);
    this.healthyInStagingSince.delete(this.current);
    this.current = earlier.imageId;
    this.snapshot();
  }

  /** By the `rollback` command, or by another tool, which the service only sees at its next survey. */
  goBack(fleet: string, by: 'command' | 'another tool'): void {
    if (this.ran[fleet].length < 2 || (fleet === 'prod' && this.awaitingApproval && by === 'command')) return;
    const left = this.ran[fleet].pop();
    if (!this.isKeptOut(fleet, left) || by === 'command') this.keptOut.add(`${fleet} ${left}`);
    else this.turnedDown.add(`${fleet} ${left}`);
    if (fleet === 'staging') this.healthyInStagingSince.delete(left);
    const fact = { imageId: left, code: 'ordered', scope: 'image', at: ++this.now, by: 'ann' } as const;
    if (by === 'command') this.ledgers[fleet] = withQuarantine(this.ledgers[fleet], fact);
    else this.snapshot();
  }

  ban(imageId: string): void {
    this.bans[imageId] ??= { at: ++this.now, by: 'ann' };
    this.keptOut.add(`* ${imageId}`);
    this.healthyInStagingSince.delete(imageId);
  }

  lift(imageId: string): void {
    for (const fleet of NAMES) {
      if (this.isKeptOut(fleet, imageId)) this.turnedDown.delete(`${fleet} ${imageId}`);
      this.ledgers[fleet] = withLift(this.ledgers[fleet], imageId, {
        wasBanned: imageId in this.bans,
        isInUse: this.runs(fleet) === imageId,
      });
    }
    for (const fleet of ['*', ...NAMES]) this.keptOut.delete(`${fleet} ${imageId}`);
    this.unpublished.delete(imageId);
    delete this.bans[imageId];
  }

  tick(): void {
    this.now += HOUR_MS;
    this.watchStaging();
    const snapshot = this.snapshot();
    for (const fleet of NAMES) {
      const { imageId, blocker } = nextFor(snapshot, snapshot.fleets.get(fleet));
      if (blocker) continue;
      if (fleet === 'prod') this.awaitingApproval = imageId;
      else this.roll(fleet, imageId);
    }
  }

  decide(isApproved: boolean): void {
    const imageId = this.awaitingApproval;
    if (!imageId) return;
    this.awaitingApproval = undefined;
    const knowledge = { now: this.now, bans: this.bans, ledgers: new Map(Object.entries(this.ledgers)) };
    const offer = { imageId, createdAt: this.dateOf(imageId), isNewImage: true, isPicked: true };
    if (!isApproved) {
      this.turnedDown.add(`prod ${imageId}`);
      this.record('prod', imageId, { outcome: 'refused', cause: { code: 'not-approved', message: '' } });
    } else if (!whyNotTake(knowledge, FLEETS[2], offer, DISPATCHER)) this.roll('prod', imageId);
  }

  private roll(fleet: string, imageId: string): void {
    expect(this.isKeptOut(fleet, imageId), `${fleet} took ${imageId}, which is quarantined or withdrawn`).toBe(false);
    expect(this.dateOf(imageId), `${fleet} went back by itself`).toBeGreaterThan(this.dateOf(this.runs(fleet)));
    if (fleet === 'prod') {
      const soakedMs = this.now - (this.healthyInStagingSince.get(imageId) ?? Number.POSITIVE_INFINITY);
      expect(soakedMs, `prod took ${imageId} before it had soaked`).toBeGreaterThanOrEqual(SOAK_MS);
    }
    const { quality } = this.images.find((it) => it.imageId === imageId);
    const isFirstTry = !this.met.has(`${fleet} ${imageId}`);
    this.met.add(`${fleet} ${imageId}`);
    this.taken.push(fleet);
    if (quality === 'broken') {
      this.keptOut.add(`${fleet} ${imageId}`);
      this.record(fleet, imageId, { outcome: 'rolled-back', cause: { code: 'boot-failed' }, blamesImage: true });
    } else if (quality === 'unlucky' && isFirstTry) {
      this.record(fleet, imageId, { outcome: 'rolled-back', cause: { code: 'service-error' } });
    } else {
      this.ran[fleet].push(imageId);
      this.record(fleet, imageId, { outcome: 'succeeded' });
      if (fleet === 'staging') this.healthyInStagingSince.set(imageId, this.now);
    }
  }

  private record(fleet: string, imageId: string, ending: Loose): void {
    const plan = { userDataDigest: 'same', changes: ['ImageId'] };
    const run: Loose = { id: 'run', fleet: FLEETS.find(({ name }) => name === fleet), request: {}, plan };
    const record = {
      ...ending,
      imageId,
      kind: 'refresh',
      trigger: 'schedule',
      warnings: [],
      endedAt: new Date(++this.now).toISOString(),
    };
    this.ledgers[fleet] = withEndedRun(this.ledgers[fleet], { run, record, ending });
  }

  private watchStaging(): void {
    const imageId = this.runs('staging');
    const since = this.healthyInStagingSince.get(imageId);
    if (since !== undefined && (this.isStagingFailing || since > this.now))
      this.healthyInStagingSince.set(imageId, this.isStagingFailing ? Number.POSITIVE_INFINITY : this.now);
    const health: Loose = this.isStagingFailing
      ? { is: 'failed', why: 'it fails' }
      : { is: 'healthy', isWorking: false };
    this.ledgers.staging = withAssessment(this.ledgers.staging, { health, watch: { imageId, since: 0 } }, this.now);
  }

  /** Every older AMI stays on offer, so that only the ledger keeps a withdrawn one out. */
  private snapshot(): Loose {
    const value = { parameter: 'images', imageId: this.current, createdAt: this.dateOf(this.current) };
    const images = Object.fromEntries(this.images.map((image) => [image.imageId, image]));
    const storedFirstSeen = { images, offered: this.offered, builds: {}, settled: {} };
    this.offered = Object.fromEntries(NAMES.map((name) => [name, value]));
    const snapshot: Loose = {
      now: this.now,
      maxConcurrent: NAMES.length,
      locks: this.awaitingApproval ? { prod: { runId: 'waiting', rolling: false } } : {},
      pauses: {},
      bans: this.bans,
      firstSeen: { ...storedFirstSeen, offered: this.offered },
      storedFirstSeen,
      fleets: new Map(),
    };
    const candidates = this.images.filter(({ createdAt }) => createdAt <= value.createdAt).reverse();
    for (const fleet of FLEETS) {
      const groups = [{ desired: 1, steady: true, images: new Map([[this.runs(fleet.name), 1]]) }];
      const subject: Loose = { fleet, groups, candidates, ledger: this.ledgers[fleet.name] };
      this.ledgers[fleet.name] = observedLedgerEdit(snapshot, subject, FLEETS)(subject.ledger);
      snapshot.fleets.set(fleet.name, { ...subject, ledger: this.ledgers[fleet.name] });
    }
    return snapshot;
  }
}

const recent = (stack: Stack, back: number): string => stack.images.at(-1 - (back % stack.images.length)).imageId;

/** Each takes a number from 0 to 2, which picks a fleet, a quality or one of the latest AMIs. */
const EVENTS = {
  tick: (stack: Stack) => stack.tick(),
  publish: (stack: Stack, n: number) => stack.publish((['good', 'unlucky', 'broken'] as const)[n]),
  unpublish: (stack: Stack) => stack.unpublish(),
  decide: (stack: Stack, n: number) => stack.decide(n > 0),
  rollback: (stack: Stack, n: number) => stack.goBack(NAMES[n], 'command'),
  revert: (stack: Stack, n: number) => stack.goBack(NAMES[n], 'another tool'),
  ban: (stack: Stack, n: number) => stack.ban(recent(stack, n)),
  lift: (stack: Stack, n: number) => stack.lift(recent(stack, n)),
  health: (stack: Stack, n: number) => (stack.isStagingFailing = n === 0),
};
const WEIGHTS = { tick: 16, publish: 3, decide: 4, lift: 2 };

const event = fc.tuple(
  fc.oneof(...Object.keys(EVENTS).map((name) => ({ arbitrary: fc.constant(name), weight: WEIGHTS[name] ?? 1 }))),
  fc.integer({ min: 0, max: 2 }),
);

test('no fleet takes by itself what is quarantined, withdrawn or unsoaked, and every good AMI arrives', () => {
  const seen = { promotions: 0, arrivedWithoutHelp: 0 };
  const play = (history: [string, number][]): void => {
    const stack = new Stack();
    for (const [name, n] of history) EVENTS[name](stack, n);
    seen.promotions += stack.taken.filter((fleet) => fleet === 'prod').length;

    if (stack.isOwedToAll()) seen.arrivedWithoutHelp++;
    else stack.publish('unlucky');
    stack.isStagingFailing = false;
    for (let hour = 0; hour < 16; hour++) {
      stack.tick();
      stack.decide(true);
    }
    expect(NAMES.map(stack.runs)).toEqual(NAMES.map(() => stack.current));
  };
  const numRuns = Number(process.env.LEDGER_HISTORIES ?? 100);
  fc.assert(fc.property(fc.array(event, { maxLength: 300, size: 'max' }), play), { seed: 20, numRuns });
  // Histories in which nothing rolls would pass too.
  expect(seen.promotions).toBeGreaterThan(numRuns);
  expect(seen.arrivedWithoutHelp).toBeGreaterThan(numRuns / 10);
});
