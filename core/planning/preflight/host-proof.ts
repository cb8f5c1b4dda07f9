// Works out which checks can show that a group's new hosts work, by testing what its present hosts support: SSM
// commands, console output, ECS and so on. If those checks are too few, the proof is weak, and the refresh is refused
// unless the fleet accepts that.
import { readManaged } from '../../aws/commands.ts';
import type { Aws } from '../../aws/connection.ts';
import { isDenied, isNamed, unless } from '../../aws/errors.ts';
import { readConsole } from '../../aws/evidence.ts';
import { abridgedList } from '../../config/wording.ts';
import { parseConsole } from '../../host-report/console.ts';
import { expectationsOf } from '../../host-report/expectations.ts';
import { isProvingStep, OR_ACCEPT_WEAK_PROOF, whyProofIsWeak } from '../../host-report/weak-proof.ts';
import { userDataOf } from '../../launch/data.ts';
import { type GroupDiff, replacementsOf } from '../../launch/group-diff.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Group } from '../../model/group.ts';
import type { GroupPlan, PlannedCheck, Platform } from '../../model/plan.ts';
import { effectsOf } from '../../user-data/effects.ts';
import { type Finding, problem, warning, warningsOf } from './findings.ts';
import { type LaunchDataAndImage, whyResultIsHidden } from './launch-agent.ts';

/** As many instance IDs as SSM takes in one call. */
const HOSTS_SAMPLED = 50;
const CONSOLES_READ = 3;

export interface ProofQuestion {
  fleet: Pick<Fleet, 'cluster' | 'steps' | 'group'>;
  group: Group;
  platform: Platform;
  /** What the group will launch. */
  launches: LaunchDataAndImage[];
  /** True if the fleet file sets `acceptWeakProof`, or this is a rollback. */
  acceptsWeakProof: boolean;
}

export async function assessProof(
  aws: Aws,
  question: ProofQuestion,
): Promise<{ proofs: PlannedCheck[]; findings: Finding[] }> {
  const { fleet, group, platform, launches, acceptsWeakProof } = question;
  const hosts = group.instances.filter(({ state }) => state === 'InService').map(({ id }) => id);
  // An empty group has no instance to test, so SSM is assumed to work. The rollout finds out on its first new host.
  const isManaged = hosts.length === 0 || (await readManaged(aws, hosts.slice(0, HOSTS_SAMPLED))).size > 0;
  const canRunCommands = isManaged && unpropagatedTagsOf(question).length === 0;
  // The launch agent is EC2Launch, which runs the user data on Windows, and does not always keep its result.
  const whyLaunchAgentIsSilent = platform === 'windows' ? launches.map(whyResultIsHidden).find(Boolean) : undefined;
  const applies: [PlannedCheck, boolean][] = [
    ['cloud-init', platform === 'linux' && canRunCommands],
    ['console', platform === 'linux' && !canRunCommands && (await showsCloudInit(aws, hosts.slice(0, CONSOLES_READ)))],
    ['launch-agent', platform === 'windows' && canRunCommands && !whyLaunchAgentIsSilent],
    ['ecs', fleet.cluster !== undefined],
    ['steps', fleet.steps.some(isProvingStep)],
    ['targets', group.targetGroupArns.length > 0],
  ];
  const proofs = applies.filter(([, yes]) => yes).map(([proof]) => proof);
  // What each user data does. `endsByJoining` is true if a Windows script joins its ECS cluster last, so that
  // registration shows that it ran to its end, and false if it goes on after that.
  const effects = launches.map(({ data }) => effectsOf(userDataOf(data), platform));
  const mounts = effects.some(({ mountsFileSystem }) => mountsFileSystem);
  const weakness = whyProofIsWeak({
    group,
    steps: fleet.steps,
    showsHostWorks: proofs.length > 0,
    hasUnaskedMounts: mounts && !proofs.includes('cloud-init'),
    hasUnseenEnding: effects.some(({ endsByJoining }) => endsByJoining === false) && !proofs.includes('launch-agent'),
  });

  const findings = checkCommandsReach(question, isManaged);
  if (weakness) {
    const denial = isManaged && !canRunCommands && warningsOf(findings).at(-1)?.message;
    const message = [weakness, whyLaunchAgentIsSilent, denial].filter(Boolean).join(' ');
    findings.push(
      acceptsWeakProof ? warning('weak-proof', message) : problem('no-proof', `${message} ${OR_ACCEPT_WEAK_PROOF}`),
    );
  } else if (
    whyLaunchAgentIsSilent &&
    !proofs.includes('steps') &&
    !effects.every(({ endsByJoining }) => endsByJoining)
  ) {
    findings.push(
      warning('weak-proof', `Failed user data in group ${group.name} may go unnoticed. ${whyLaunchAgentIsSilent}`),
    );
  }
  return { proofs: proofs.length > 0 ? proofs : ['status-checks'], findings };
}

/** A console keeps only its last 64 KB, and not every AMI lets cloud-init write to it. */
async function showsCloudInit(aws: Aws, hosts: string[]): Promise<boolean> {
  const isUnreadable = (error: unknown): boolean => isDenied(error) || isNamed(error, 'InvalidInstanceID.NotFound');
  const consoles = await Promise.all(hosts.map((id) => unless(isUnreadable, readConsole(aws, id))));
  return consoles.some((text) => parseConsole(text ?? '') !== undefined);
}

/** IAM cannot tell which group an instance is in by the group's tags, so commands are allowed by the instance's own. */
function unpropagatedTagsOf({ fleet, group }: ProofQuestion): string[] {
  return 'tags' in fleet.group
    ? Object.keys(fleet.group.tags).filter((key) => group.unpropagatedTags.includes(key))
    : [];
}

/** Reports what cannot run if SSM does not reach the instances, or IAM would not allow commands on them. */
function checkCommandsReach(question: ProofQuestion, isManaged: boolean): Finding[] {
  const { fleet, group, platform } = question;
  const commands = fleet.steps.filter((step) => 'run' in step).map((step) => step.name);
  const hasBootAgent = platform !== 'bottlerocket';
  const findings: Finding[] = [];
  if (!isManaged && (commands.length > 0 || hasBootAgent)) {
    const user = commands.length > 0 ? `Step ${abridgedList(commands)}` : "The check of a new host's boot and mounts";
    const message = `${user} runs by SSM, which does not reach the present instances of group ${group.name}.`;
    findings.push(warning('not-managed', `${message} Check the SSM agent and the instance role.`));
  }
  const missing = unpropagatedTagsOf(question);
  if (missing.length > 0 && (commands.length > 0 || (isManaged && hasBootAgent))) {
    const message = `The instances of group ${group.name} do not get its tag ${abridgedList(missing)}, so the service may not run commands on them. Set PropagateAtLaunch on it, or name the group.`;
    findings.push(commands.length > 0 ? problem('access-denied', message) : warning('boot-unchecked', message));
  }
  return findings;
}

/**
 * What the new user data (`forward`) and the present one (`back`) are expected to do on a host. The plan stores this
 * under the name `duties`. Each replacement has the launch data that some instances run (`from`), and the data that
 * takes its place (`to`).
 */
export function expectationsOfGroup(diff: GroupDiff, platform: Platform, isRollback: boolean): GroupPlan['duties'] {
  const replacements = diff.sourceDiffs.map((sourceDiff) => replacementsOf(diff, sourceDiff));
  const present = replacements.flat().map(({ from }) => userDataOf(from));
  const next = replacements.map(([{ to }]) => userDataOf(to));
  const mostRun = replacements.map(([{ from }]) => userDataOf(from));
  const forward = expectationsOf(next, present, platform);
  return {
    // The AMI that a rollback leaves may have a mount of its own, so any of the present hosts' mounts may be missing.
    forward: isRollback ? { ...forward, droppedMounts: ['*'] } : forward,
    back: expectationsOf(mostRun, present, platform),
  };
}
