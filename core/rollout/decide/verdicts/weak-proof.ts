// Preflight, the checks at the start of a refresh, refuses a fleet whose checks cannot tell a broken host from a
// working one. That is called a weak proof. This asks the same again during the rollout, once it is known which checks
// the hosts really answer. It rolls back unless the fleet file accepts a weak proof.
import { OR_ACCEPT_WEAK_PROOF, whyProofIsWeak } from '../../../host-report/weak-proof.ts';
import { expectationsOfHost } from '../../analysis/ask-host.ts';
import { targetGroupsOf } from '../../analysis/host-facts.ts';
import { forEachGroup } from '../../context.ts';
import { rollBack, setGroup } from '../../effects.ts';
import { verdictOf } from '../../state/rollout.ts';

export const requireProof = forEachGroup(({ config, rollout }, { name, group, progress }) => {
  const { bootCheck, bootBaseline, hasWeakProof } = progress;
  // `bootBaseline` is set once it is known how the hosts' boot can be read. A verdict means that the refresh has
  // stopped.
  if (!bootBaseline || hasWeakProof || verdictOf(rollout)) return [];
  const isLinux = config.platform === 'linux';
  // `bootCheck` is true if the group's hosts report on their boot through an SSM command.
  const isAsked = bootCheck === true;
  // EC2Launch answers even where it keeps no result of the user data, which only preflight can tell. It lists
  // `launch-agent` among the group's `proofs` if a result is kept.
  const keepsResult =
    isLinux || config.groups.some((each) => each.name === name && each.proofs?.includes('launch-agent'));
  // The boot check `isWaived` if new hosts have a boot problem that the old ones have too.
  const bootIsProof = ((isAsked && keepsResult) || bootBaseline.readsConsole) && !bootBaseline.isWaived;
  const hasTargets = targetGroupsOf(rollout, progress, group.targetGroupArns).length > 0;
  // `runsPastJoining` is true if a Windows script does more work after it has joined its ECS cluster.
  const { mountsFileSystem, runsPastJoining = false } = expectationsOfHost({ group: name, side: 'new' }, config);
  const weakness = whyProofIsWeak({
    group,
    steps: config.steps,
    showsHostWorks: bootIsProof || config.cluster !== undefined || hasTargets,
    hasUnaskedMounts: mountsFileSystem && !(isAsked && isLinux),
    hasUnseenEnding: runsPastJoining && !(isAsked && keepsResult),
  });
  if (!weakness) return [];
  if (config.isRollback || config.acceptWeakProof !== false) return [setGroup({ name }, { hasWeakProof: true })];
  return [
    rollBack(
      'no-proof',
      `${weakness} ${OR_ACCEPT_WEAK_PROOF}\nThe refresh's warnings say which check could not be made.`,
    ),
  ];
});
