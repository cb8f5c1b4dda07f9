// Asks the ledger whether one refresh may go ahead: at its plan, after each wait, and just before its first write. The
// ledger is the fleet's stored list of which AMIs are proven, quarantined or withdrawn (taken back without blame). An
// "offer" is the change that the refresh would roll out, and an "objection" is a reason against it.
import type { Aws } from '../aws/connection.ts';
import { readImages } from '../aws/images.ts';
import { nextOpening } from '../config/window.ts';
import { type Problem, Refusal } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import type { Discovery, Plan } from '../model/plan.ts';
import { isAutomatic, type Warning } from '../model/record.ts';
import type { RefreshRequest } from '../model/request.ts';
import { readImageCatalog } from '../planning/images/newest.ts';
import type { Table } from '../store/table.ts';
import { readBans, readLedgers } from './documents/fleet-state.ts';
import { appliesToRequester, type LedgerContext, type Objection, type Offer, objectionsTo } from './ledger/may-take.ts';
import { readUpstreamProofs } from './promotion.ts';

export interface LedgerQuery {
  fleet: Fleet;
  request: RefreshRequest;
  discovery: Discovery;
  plan: Plan;
  /** Why a start that named no AMI did not pick the newest. */
  passedOver?: Problem;
}

export interface LedgerAnswer {
  /** The first objection that applies to whoever started the refresh. */
  objection?: Objection;
  /** The objections that do not apply, because a person started the refresh. */
  skipped: Objection[];
}

/**
 * Reading what an earlier environment has proven is slow and can fail, so only steps that can wait set
 * `asksEnvironments`.
 */
export interface LookupOptions {
  asksEnvironments: boolean;
}

/**
 * The `plan` command can run before the service is deployed. Without a table, no AMI is quarantined, withdrawn or
 * proven.
 */
export async function readLedgerContext(
  aws: Aws,
  table: Table | undefined,
  fleet: Fleet,
  lookup: LookupOptions,
): Promise<LedgerContext> {
  if (!table) return { now: Date.now(), ledgers: new Map(), bans: {} };
  const [ledgers, bans, upstream] = await Promise.all([
    readLedgers(table, [fleet.name, ...fleet.after.map((rule) => rule.fleet)]),
    readBans(table),
    lookup.asksEnvironments ? readUpstreamProofs(aws, [fleet]) : undefined,
  ]);
  return { now: Date.now(), ledgers, bans, upstream };
}

export async function askLedger(
  aws: Aws,
  table: Table | undefined,
  query: LedgerQuery,
  lookup: LookupOptions,
): Promise<LedgerAnswer> {
  const { fleet, request } = query;
  const offer = await offerOf(aws, query);
  const context = await readLedgerContext(aws, table, fleet, {
    asksEnvironments: lookup.asksEnvironments && offer.isNewImage,
  });
  const objections = [
    ...objectionsToOtherImages(context, query),
    ...objectionsTo(context, fleet, offer),
    ...(await whyNoLongerOffered(aws, fleet, offer)),
  ];
  return {
    objection: objections.find((objection) => appliesToRequester(objection, offer, request)),
    skipped: objections.filter((objection) => !appliesToRequester(objection, offer, request)),
  };
}

/**
 * Checks a plan against the ledger. Only a quarantine or a withdrawal refuses it here. The AMI's `minAge` and the order
 * of fleets (`after`) do not, because a queued refresh may meet them while it waits.
 */
export async function checkPlan(
  aws: Aws,
  table: Table | undefined,
  query: LedgerQuery,
  lookup: LookupOptions,
): Promise<{ problems: Problem[]; warnings: Warning[] }> {
  const { fleet, request, plan, passedOver } = query;
  const message = `This takes ${plan.imageId}, and not the newest AMI. ${passedOver?.message}`;
  const pickWarnings = passedOver ? [{ code: 'image-passed-over', message }] : [];
  if (!plan.hasWork || request.rollback) return { problems: [], warnings: pickWarnings };

  const { objection, skipped } = await askLedger(aws, table, query, lookup);
  return {
    problems: objection && isQuarantineOrWithdrawal(objection) ? [problemOf(objection, fleet, plan.imageId)] : [],
    warnings: [...skippedRules(query, skipped, Date.now()), ...pickWarnings],
  };
}

/**
 * Templates that another tool manages (`follow`) can name several AMIs. A quarantine or withdrawal of any of them
 * blocks the change.
 */
function objectionsToOtherImages(context: LedgerContext, { fleet, plan }: LedgerQuery): Objection[] {
  return (plan.otherImageIds ?? []).flatMap((imageId) => {
    const objections = objectionsTo(context, fleet, { imageId, createdAt: 0, isNewImage: false });
    return objections.map((objection) => ({ ...objection, imageId }));
  });
}

/** `isPicked` is true if fleet-refresh chose the AMI, and no person or launch template named it. */
async function offerOf(aws: Aws, { fleet, request, discovery, plan }: LedgerQuery): Promise<Offer> {
  const { imageId, userDataDigest } = plan;
  // A plan that an earlier release stored lists no changes, so it is treated as changing the AMI.
  const isNewImage = !request.rollback && (plan.changes?.includes('ImageId') ?? true);
  const isNamed = fleet.follow || discovery.keepsImage || (request.imageId && !isAutomatic(request.trigger));
  const [image] = isNewImage ? await readImages(aws, [imageId]) : [];
  return {
    imageId,
    versions: discovery.versions,
    userDataDigest,
    createdAt: image?.createdAt ?? 0,
    copyOf: image?.copyOf,
    isNewImage,
    isPicked: isNewImage && !isNamed,
  };
}

/**
 * Objects if the fleet's SSM parameter (`image.parameter`) has been set back to an older AMI. A public parameter raises
 * no event, so the ledger may not show that until the next scheduled check.
 */
async function whyNoLongerOffered(aws: Aws, fleet: Fleet, offer: Offer): Promise<Objection[]> {
  if (!offer.isPicked || !fleet.image.parameter) return [];
  const catalog = await readImageCatalog(aws, [fleet]);
  const failure = catalog.failure(fleet);
  if (failure) throw failure;
  const current = catalog.parameterValue(fleet);
  if (!current || current.createdAt >= offer.createdAt) return [];
  const message = `${offer.imageId} was withdrawn: ${fleet.image.parameter} is back on ${current.id}`;
  return [{ code: 'withdrawn', message }];
}

function isQuarantineOrWithdrawal({ code }: Objection): boolean {
  return code === 'quarantined' || code === 'withdrawn';
}

export function refuseFor(objection: Objection, fleet: Fleet, imageId: string): never {
  throw new Refusal([problemOf(objection, fleet, imageId)]);
}

/** Turns an objection into the cause of a refusal, with advice on how to proceed. */
export function problemOf(objection: Objection, fleet: Fleet, imageId: string): Problem {
  const { code, message } = objection;
  const named = `fleet-refresh start ${fleet.name}${fleet.follow ? '' : ` --image ${imageId}`}`;
  if (code === 'untested') return { code: 'image-not-found', message: `${message}. To roll it all the same: ${named}` };
  if (!isQuarantineOrWithdrawal(objection)) {
    const why = `${fleet.name} may not take ${imageId} yet: ${message}.`;
    return { code: 'not-proven', message: `${why} To roll it all the same: ${named}` };
  }
  const ignore = "To take it all the same, add --ignore-quarantine (ignoreQuarantine in an execution's input).";
  return {
    code: 'image-quarantined',
    message: [`${message}.`, ...adviceFor(objection, fleet, objection.imageId ?? imageId), ignore].join('\n'),
  };
}

function adviceFor({ restriction }: Objection, { follow }: Fleet, imageId: string): string[] {
  const keep = follow ? [] : ["To roll other changes on the fleet's present AMI, give --keep-image."];
  if (restriction?.kind !== 'change' && restriction?.kind !== 'settings')
    return [`To end this for every fleet: fleet-refresh quarantine ${imageId} --lift`, ...keep];
  if (follow) return ['Make a version that differs.'];
  if (restriction.kind === 'settings') return ['Change the user data or the version.'];
  return ['Use another AMI, or change the user data and name this one with --image.', ...keep];
}

/** `minAge`, `after` and `window` do not apply to a person's start. This warns which of them would have blocked it. */
function skippedRules({ fleet, request }: LedgerQuery, objections: Objection[], now: number): Warning[] {
  if (isAutomatic(request.trigger) || request.rollback) return [];
  const reasonsOf = (...codes: Objection['code'][]): string =>
    objections.flatMap(({ code, message }) => (codes.includes(code) ? message : [])).join(', ');
  const rules = {
    minAge: reasonsOf('min-age'),
    after: reasonsOf('after', 'soak', 'unknown'),
    window: fleet.window && nextOpening(fleet.window, now) > now ? 'it is closed' : '',
  };
  const skipped = Object.entries(rules).flatMap(([rule, why]) => (why ? `${rule} (${why})` : []));
  if (skipped.length === 0) return [];
  return [
    { code: 'rules-skipped', message: `A person's start of ${fleet.name} passes over ${skipped.join(' and ')}.` },
  ];
}
