// Decides whether a world's fault applies now, and records what each fault has affected. A fault "strikes" when it has
// an effect.
import type { Fault } from './world/index.ts';

export type FaultOf<Kind extends Fault['kind']> = Fault & { kind: Kind };

/** What a fault can affect: an instance, or a launch that has no instance yet. */
export interface FaultTarget {
  id?: string;
  imageId: string;
  /** Its position among the launches of its AMI, from 1. It is 0 for an instance that the world starts with. */
  launch: number;
}

interface Occasion<Kind extends Fault['kind']> {
  /** A fault that names an AMI applies only on one of that AMI's instances. */
  on?: FaultTarget | undefined;
  /** A further condition. It is asked last, so that a fault which is not in force draws no random number. */
  when?: ((fault: FaultOf<Kind>) => boolean) | undefined;
}

export interface FaultOutcome {
  fault: Fault;
  /** The second at which it first struck. Left out if it never did. */
  struckAt?: number;
  /** `isNew` is false for an instance that the world started with. */
  instances: { id: string; imageId: string; isNew: boolean }[];
}

export class Faults {
  private readonly all: readonly Fault[];
  private readonly byKind = new Map<Fault['kind'], Fault[]>();
  private readonly startedAt = Date.now();
  private readonly strikes = new Map<Fault, { at: number; targets: Map<string, FaultTarget> }>();

  /** Call this with the clock at the world's start, because the faults' periods count from then. */
  constructor(all: readonly Fault[]) {
    this.all = all;
    for (const fault of all) this.byKind.set(fault.kind, [...(this.byKind.get(fault.kind) ?? []), fault]);
  }

  /**
   * The fault that takes effect now, which is recorded as having struck. Call this only at the moment at which it does
   * its harm.
   */
  strike<Kind extends Fault['kind']>(kind: Kind, occasion?: Occasion<Kind>): FaultOf<Kind> | undefined {
    const fault = this.find(kind, occasion);
    if (fault) this.note(fault, occasion?.on);
    return fault;
  }

  /** Like `strike`, but records nothing. */
  find<Kind extends Fault['kind']>(kind: Kind, { on, when }: Occasion<Kind> = {}): FaultOf<Kind> | undefined {
    const ofKind = this.byKind.get(kind) as FaultOf<Kind>[] | undefined;
    return ofKind?.find((fault) => this.applies(fault, on) && (when?.(fault) ?? true));
  }

  /** Every fault in force on an instance, whatever its kind. */
  on(target: FaultTarget): Fault[] {
    return this.all.filter((fault) => 'imageId' in fault && this.applies(fault, target));
  }

  /** Records that a fault which `find` returned earlier takes effect now. */
  note(fault: Fault, target?: FaultTarget): void {
    const strike = this.strikes.get(fault) ?? { at: this.elapsed(), targets: new Map() };
    if (target?.id) strike.targets.set(target.id, target);
    this.strikes.set(fault, strike);
  }

  /** What each fault affected, in the order of the world file. */
  outcomes(): FaultOutcome[] {
    return this.all.map((fault) => {
      const { at, targets = [] } = this.strikes.get(fault) ?? {};
      const instances = [...targets].map(([id, { imageId, launch }]) => ({ id, imageId, isNew: launch > 0 }));
      return { fault, ...(at !== undefined && { struckAt: at }), instances };
    });
  }

  private applies(fault: Fault, target: FaultTarget | undefined): boolean {
    const { from = 0, until = Number.POSITIVE_INFINITY } = fault;
    const now = this.elapsed();
    if (now < from || now >= until) return false;
    if (!('imageId' in fault)) return true;
    return fault.imageId === target?.imageId && (fault.launches?.includes(target.launch) ?? true);
  }

  private elapsed(): number {
    return (Date.now() - this.startedAt) / 1000;
  }
}
