// Decides whether a fleet may take a change now, and lists the objections if it may not: a quarantine, a withdrawal (an
// AMI taken back without blame), Image Builder's tests, the AMI's `minAge`, or a fleet or environment that must prove
// it first (`after`). The dispatcher (which starts automatic refreshes), a person's start, `plan` and `status` all ask
// here. An offer `isPicked` if fleet-refresh chose the AMI, and no person named it. The "soak" is the time for which an
// earlier fleet must stay healthy on an AMI.
import { formatDuration } from '../../config/duration.ts';
import { describeEnvironment, type EarlierEnvironment } from '../../model/environment.ts';
import type { Fleet } from '../../model/fleet.ts';
import { isAutomatic } from '../../model/record.ts';
import type { RefreshRequest } from '../../model/request.ts';
import { type Bans, EMPTY_LEDGER, type Ledger } from '../documents/ledger.ts';
import type { UpstreamProofs } from '../documents/proofs.ts';
import { type LedgerSubject, proofOf, type Restriction, restrictionOn, restrictionOnImage } from './standing.ts';

/** Everything that the answer depends on. Times are epoch milliseconds. */
export interface LedgerContext {
  now: number;
  /** By fleet name: what is known about each AMI, in this fleet and in each fleet that it comes `after`. */
  ledgers: ReadonlyMap<string, Ledger>;
  /** The AMIs that a person has quarantined for every fleet. */
  bans: Bans;
  /** The AMIs that earlier environments have proven. If this is left out, those environments raise no objection. */
  upstream?: UpstreamProofs;
}

/** A change that the fleet could take. */
export interface Offer extends LedgerSubject {
  createdAt: number;
  /** The AMI that this one was copied from. An earlier environment's proof of that one counts for the copy. */
  copyOf?: string;
  /** True if some host runs another AMI. `minAge` and `after` do not apply to the AMI that the fleet already runs. */
  isNewImage: boolean;
  /** Set unless Image Builder's tests of the AMI have passed, or it has none. */
  tests?: 'running' | 'failed';
}

export interface Objection {
  /** `after`: an earlier fleet has not proven it. `unknown`: an earlier environment could not be read. */
  code: 'quarantined' | 'withdrawn' | 'untested' | 'min-age' | 'after' | 'soak' | 'unknown';
  /** A phrase, such as "it is soaking in staging". */
  message: string;
  /** When the objection ends by itself. */
  until?: number;
  /** The earlier environment that it waits for. */
  environment?: string;
  /** Nothing is known against the change, but some data is missing. The next check may clear the objection. */
  isInconclusive?: true;
  restriction?: Restriction;
  /** The AMI that it is about, if that is not the change's main AMI. */
  imageId?: string;
}

export type Requester = Pick<RefreshRequest, 'trigger'> &
  Partial<Pick<RefreshRequest, 'ignoreQuarantine' | 'version' | 'awaitTurn'>>;

export const DISPATCHER: Requester = { trigger: 'schedule' };

export function whyNotTake(
  context: LedgerContext,
  fleet: Fleet,
  offer: Offer,
  requester: Requester,
): Objection | undefined {
  return objectionsTo(context, fleet, offer).find((objection) => appliesToRequester(objection, offer, requester));
}

/**
 * Whether an objection blocks this requester. A person skips `minAge` and `after`, but needs `ignoreQuarantine` to take
 * a quarantined or withdrawn change.
 */
export function appliesToRequester({ code }: Objection, { isPicked }: Offer, requester: Requester): boolean {
  // With `--from-version` and no AMI, the person chose only the version, so the AMI that we pick must meet every rule.
  const keepsEveryRule = isAutomatic(requester.trigger) || (requester.version !== undefined && isPicked === true);
  switch (code) {
    case 'quarantined':
    case 'withdrawn':
      return !requester.ignoreQuarantine;
    case 'untested':
      return isPicked === true;
    case 'after':
    case 'unknown':
      // A start that asked to queue, as `start --all` does, keeps the order of the fleets.
      return keepsEveryRule || requester.awaitTurn === true;
    case 'min-age':
    case 'soak':
      return keepsEveryRule;
  }
}

/**
 * Every objection to the offer, whoever asks. Among those of `after`, any without a known end come first, and then the
 * one that ends last.
 */
export function objectionsTo(context: LedgerContext, fleet: Fleet, offer: Offer): Objection[] {
  const restriction = restrictionOn(context.ledgers.get(fleet.name) ?? EMPTY_LEDGER, context.bans, offer);
  const standing: Objection[] = restriction
    ? [{ code: restriction.standing, message: restriction.message, restriction }]
    : [];
  if (!offer.isNewImage) return standing;

  const promotion = [
    ...fleet.after.flatMap((rule) => whyNotProvenByFleet(context, rule, offer.imageId) ?? []),
    ...(fleet.afterEnvironments ?? []).flatMap(
      (each) => whyNotProvenByEnvironment(context, fleet.name, each, offer) ?? [],
    ),
  ];
  return [
    ...standing,
    ...whyNotTested(offer),
    ...whyTooYoung(fleet, offer, context.now),
    ...promotion.filter(({ until }) => until === undefined),
    ...promotion.filter(({ until }) => until !== undefined).sort((a, b) => (b.until ?? 0) - (a.until ?? 0)),
  ];
}

function whyNotTested({ imageId, tests }: Offer): Objection[] {
  if (!tests) return [];
  const state = tests === 'failed' ? 'failed' : 'has not yet passed';
  return [{ code: 'untested', message: `${imageId} ${state} Image Builder's tests` }];
}

function whyTooYoung({ image: { minAge } }: Fleet, { createdAt }: Offer, now: number): Objection[] {
  const until = createdAt + minAge * 1000;
  if (minAge === 0 || until <= now) return [];
  return [{ code: 'min-age', message: `it is not yet ${formatDuration(minAge)} old`, until }];
}

export function whyNotProvenByFleet(
  { ledgers, bans, now }: LedgerContext,
  { fleet: upstream, soak }: Fleet['after'][number],
  imageId: string,
): Objection | undefined {
  const ledger = ledgers.get(upstream) ?? EMPTY_LEDGER;
  const proof = proofOf(ledger, bans, imageId);
  if (!proof) {
    const restriction = restrictionOnImage(ledger, bans, imageId);
    return {
      code: 'after',
      message: restriction ? `in ${upstream}, ${restriction.message}` : `${upstream} has not proven it`,
    };
  }
  // A `hold` means that the earlier fleet is unhealthy on the AMI (`failed`), or that its health is unknown.
  if (proof.hold?.is === 'failed')
    return { code: 'after', message: `its soak starts again when ${upstream} is healthy: ${proof.hold.why}` };
  const soaking = whyStillSoaking(proof.soakingSince, soak, upstream, now);
  if (soaking || !proof.hold) return soaking;
  return { code: 'soak', message: `${upstream} is not known to be healthy: ${proof.hold.why}`, isInconclusive: true };
}

function whyNotProvenByEnvironment(
  { upstream, now }: LedgerContext,
  fleet: string,
  earlier: EarlierEnvironment,
  { imageId, copyOf = imageId }: Offer,
): Objection | undefined {
  if (!upstream) return undefined;
  const [environment, where] = [earlier.name, describeEnvironment(earlier)];
  const answer = upstream.get(environment) ?? { silence: 'it was not asked' };
  if ('silence' in answer)
    return {
      code: 'unknown',
      message: `${where} cannot be reached: ${answer.silence}`,
      environment,
      isInconclusive: true,
    };

  const { proofs = {}, inconclusive = [] } = answer.fleets.get(fleet) ?? {};
  const since = proofs[imageId] ?? proofs[copyOf];
  if (since !== undefined) {
    const soaking = whyStillSoaking(since, earlier.soak, where, now);
    return soaking && { ...soaking, environment };
  }
  if (inconclusive.includes(imageId) || inconclusive.includes(copyOf))
    return {
      code: 'soak',
      message: `${fleet} is not known to be healthy in ${where}`,
      environment,
      isInconclusive: true,
    };
  return { code: 'after', message: `${fleet} has not proven it in ${where}`, environment };
}

/** A soak of 0 never blocks, even if `since` is in the future because two accounts' clocks differ. */
export function whyStillSoaking(since: number, soakSeconds: number, where: string, now: number): Objection | undefined {
  const until = since + soakSeconds * 1000;
  return soakSeconds > 0 && until > now ? { code: 'soak', message: `it is soaking in ${where}`, until } : undefined;
}
