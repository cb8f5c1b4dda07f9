// Sets scale-in protection on the hosts that must outlast a refresh that ends early, and restores it afterwards.
//
// Hosts that wait at our launch hook make the group too big. If the instance refresh then ends, or the group scales in,
// Auto Scaling terminates the surplus and picks the old hosts, which are the ones known to work. So as many hosts as
// the group should have are protected. Going forward, our instance refresh is told to replace protected hosts all the
// same. https://docs.aws.amazon.com/autoscaling/ec2/userguide/as-instance-termination.html
import { ifKnown } from '../../../model/read.ts';
import { type Context, type GroupContext, hasGate, instancesOf, nodeOf, replicasOf } from '../../context.ts';
import { actOn } from '../../effects.ts';
import { type Host, isInService } from '../../state/host.ts';
import { verdictOf } from '../../state/rollout.ts';
import { goesBackByProtection } from '../group/refresh.ts';
import { outdatedIn } from '../group/replacement.ts';
import { holdsLaunch } from './hooks.ts';
import { type ChangeOf, type ChangePlan, NOTHING, together } from './types.ts';

/** `journal` lists the hosts whose protection we have changed, each with the value to restore (`from`). */
export function keepProtection(context: Context, group: GroupContext, journal: ChangeOf<'protection'>[]): ChangePlan {
  const { phase } = context.rollout;
  const hasOurRefresh = group.progress.refresh !== undefined;
  const isHoldingLaunch = (hasOurRefresh || hasGate(context, group)) && holdsLaunch(context, group);
  // In the `closing` phase, the refresh undoes its temporary changes.
  const needsProtection = isHoldingLaunch || (hasOurRefresh && phase.is !== 'closing');
  if (!needsProtection && journal.length === 0) return NOTHING;

  const instances = instancesOf(group);
  const changes = new Map(journal.map((change) => [change.host, change]));
  const isProtected = ({ id }: Host): boolean => instances.get(id)?.protected === true;
  const isProtectedByOthers = (host: Host): boolean => isProtected(host) && !changes.has(host.id);
  const serving = group.hosts.filter(isInService);
  const inStandby = group.hosts.filter(({ lifecycle }) => lifecycle.endsWith('Standby'));

  // The `returning` phase replaces new hosts with the old version. If it cannot use skip matching, it replaces exactly
  // the hosts that have no protection.
  const replacesUnprotected =
    phase.is === 'returning' && phase.group === group.name && goesBackByProtection(context, group);
  const toUnprotect = new Set(replacesUnprotected ? serving.filter(outdatedIn(context, group)) : []);
  const staying = serving.filter((host) => !toUnprotect.has(host));
  const toProtect = new Set(needsProtection ? worthKeeping(context, group, staying, isProtectedByOthers) : []);

  const setProtection = (host: Host, isWanted: boolean): ChangePlan => {
    const change = changes.get(host.id);
    if (isProtected(host) === isWanted) return { changes: change ? [change] : [], effects: [] };
    return {
      changes: [change ?? { of: 'protection', group: group.name, host: host.id, from: !isWanted }],
      effects: [actOn(host, { type: isWanted ? 'protect' : 'unprotect' })],
    };
  };
  const restoreProtection = (host: Host): ChangePlan => {
    const change = changes.get(host.id);
    if (!change || isProtected(host) === change.from) return NOTHING;
    if (change.from) return setProtection(host, true);
    const isKept = isKeptByOrchestrator(context, group, host);
    if (isKept === undefined) return { changes: [change], effects: [] };
    return isKept ? NOTHING : setProtection(host, false);
  };

  return together(
    [...serving, ...inStandby].map((host) => {
      if (toUnprotect.has(host)) return setProtection(host, false);
      return toProtect.has(host) ? setProtection(host, true) : restoreProtection(host);
    }),
  );
}

/** As many of the hosts as the group should have. The rest are left for a scale-in to take. */
function worthKeeping(
  context: Context,
  group: GroupContext,
  serving: Host[],
  isProtectedByOthers: (host: Host) => boolean,
): Host[] {
  const { phase } = context.rollout;
  const instances = instancesOf(group);
  const isOutdated = outdatedIn(context, group);
  // The verdict is the decision to stop going forward. That of a cancel keeps the new hosts that are in service.
  const keepsNew = verdictOf(context.rollout)?.keepsNewHosts;
  // Until the trial has passed, a scale-in should take the hosts that a scale-out let in untried.
  const goesFirst = (host: Host): boolean => {
    if (phase.is === 'trial') return host.side === 'new';
    return keepsNew ? host.side === 'old' : isOutdated(host);
  };
  // The lowest ranks go unprotected. Health weighs most, then the host's version, then someone else's protection.
  const rank = (host: Host): number => {
    const node = ifKnown(nodeOf(context, host));
    const isBroken =
      host.failure !== undefined || instances.get(host.id)?.healthy === false || node?.disconnected === true;
    return (isBroken ? 0 : 4) + (goesFirst(host) ? 0 : 2) + (isProtectedByOthers(host) ? 1 : 0);
  };
  const excess = group.group.weighted ? 0 : serving.length - group.group.desired;
  return excess > 0 ? serving.toSorted((a, b) => rank(a) - rank(b)).slice(excess) : serving;
}

/**
 * Whether ECS's managed termination protection wants this host protected, as it does while the host has tasks. Our
 * protection is then left on. Undefined unless this poll is a survey, one that reads every host and task.
 */
function isKeptByOrchestrator(context: Context, { group }: GroupContext, host: Host): boolean | undefined {
  if (!group.protectsNewInstances) return false;
  if (!context.snapshot.survey) return undefined;
  const node = ifKnown(nodeOf(context, host));
  const replicas = replicasOf(context, host);
  // `scaled` marks a host of a capacity provider, and `load` is ECS's count of its tasks. If the cluster cannot be
  // read, the protection goes: ECS can set it again.
  return node?.scaled === true && (replicas ? replicas.length > 0 : node.load > 0);
}
