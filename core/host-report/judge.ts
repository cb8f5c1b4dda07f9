// Finds what is wrong with a host from the facts that it has reported: a failed boot, or missing mounts.
import type { UserDataExpectations } from '../model/plan.ts';
import { matchesMount } from '../user-data/mount-points.ts';
import type { BootError, HostReport } from './report.ts';

export interface BootProblem {
  /** The same on two hosts that have the same problem. */
  id: string;
  /** The end of a sentence about the host. */
  symptom: string;
  /** What to do about it. */
  next?: string;
}

/** The problem ID for an ECS agent whose systemd unit has failed. */
export const AGENT_FAILED = 'agent-failed';

/**
 * Paths that Docker, ECS and Kubernetes mount for containers. They come and go, so no new host is required to have
 * them.
 */
const CONTAINER_MOUNT =
  /^\/(?:var\/lib|var\/run|run)\/(?:ecs|docker|containerd|containers|kubelet|rexray)\/|\/volumes\/[^/]+\/_data$|\/propagated-mount\/|\/kubernetes\.io~/;

/**
 * What went wrong in the host's boot. `agent` names the program that runs the user data, such as cloud-init. `expected`
 * is what the text of the user data says that it will do.
 */
export function bootProblemsOf(report: HostReport, agent: string, expected: UserDataExpectations): BootProblem[] {
  // `skipped` is why no user data ran, if none did. `signal` is the result that its first cfn-signal carried.
  const { skipped, errors, signal } = report;
  if (skipped) {
    const why = {
      'not-installed': 'is missing or cannot start',
      disabled: 'is disabled',
      'no-data-source': 'found no data source',
    };
    const next =
      skipped === 'no-data-source'
        ? "Check the AMI's datasource_list, and that its cloud-init can reach the metadata service with the template's IMDS settings."
        : `Check how the AMI was built: ${agent} must be installed and enabled.`;
    return [{ id: skipped, symptom: `never ran its user data: ${agent} ${why[skipped]}`, next }];
  }
  // CloudFormation refuses a signal outside a stack operation, which fails a script that has done all its work.
  const isRefusedSignal = ({ module, failedScripts }: BootError): boolean => {
    const isOneScript = failedScripts === undefined ? !expected.hasSeveralScripts : failedScripts === 1;
    return expected.endsWithSignal && signal === 'success' && module === 'scripts-user' && isOneScript;
  };
  const failures = errors
    .filter((error) => !isRefusedSignal(error))
    .map((error) => ({ id: error.module, symptom: `did not boot cleanly: ${describe(error, agent)}` }));
  const failedSignal = { id: 'cfn-signal', symptom: 'did not boot cleanly: its user data failed before cfn-signal' };
  return signal === 'failure' ? [failedSignal, ...failures] : failures;
}

function describe({ module }: BootError, agent: string): string {
  if (module === 'scripts-user') return `${agent} says that a script of its user data failed`;
  if (module === 'boothook') return `${agent} says that a boothook of its user data failed`;
  return module === agent ? `${agent} reports a failure` : `${agent} failed in its module ${module}`;
}

/** The mounts that a replacement of this host should have too. */
export function lastingMountsOf({ mounts }: HostReport): string[] {
  const { mounted = [], automounts = [] } = mounts ?? {};
  // The kernel mounts what lies below an automount or another export only while something uses it.
  const isOnDemand = (path: string): boolean =>
    [...automounts, ...mounted].some((parent) => parent !== '/' && path.startsWith(`${parent}/`));
  return mounted.filter((path) => !CONTAINER_MOUNT.test(path) && !isOnDemand(path));
}

export interface MissingMount {
  path: string;
  /** Why the host should have it. */
  requiredBy: 'fstab' | 'user-data' | 'old-hosts';
}

/**
 * The network mounts that the host lacks, of those that its /etc/fstab has (`listed`), that its user data makes
 * (`networkMounts`), or that the old hosts have, unless the new user data no longer makes them (`droppedMounts`).
 */
export function missingMountsOf(
  { mounts }: HostReport,
  expected: UserDataExpectations,
  ofOldHosts: string[],
): MissingMount[] {
  if (!mounts) return [];
  const { mounted, listed } = mounts;
  const inherited = ofOldHosts.filter((path) => !expected.droppedMounts.some((dropped) => matchesMount(dropped, path)));
  // The user data may name a mount point through a link, and the kernel then lists it under another path. So its mounts
  // count as missing only if there are too few unexplained mounts to account for them.
  const unseen = expected.networkMounts.filter((path) => !mounted.includes(path));
  const unexplained = mounted.filter(
    (path) => ![...listed, ...expected.networkMounts].includes(path) && !CONTAINER_MOUNT.test(path),
  );
  const missingOfUserData = unexplained.length < unseen.length ? unseen : [];
  const required: MissingMount[] = [
    ...listed.map((path) => ({ path, requiredBy: 'fstab' as const })),
    ...missingOfUserData.map((path) => ({ path, requiredBy: 'user-data' as const })),
    ...inherited.map((path) => ({ path, requiredBy: 'old-hosts' as const })),
  ];
  const isFirst = ({ path }: MissingMount, index: number): boolean =>
    required.findIndex((each) => each.path === path) === index;
  return required.filter(isFirst).filter(({ path }) => !mounted.includes(path));
}

export function mountProblemOf(missing: MissingMount[]): Omit<BootProblem, 'id'> {
  const why = { fstab: 'its /etc/fstab lists', 'user-data': 'its user data mounts', 'old-hosts': 'the old hosts have' };
  const isInherited = missing.some(({ requiredBy }) => requiredBy === 'old-hosts');
  return {
    symptom: `has not mounted ${missing.map(({ path, requiredBy }) => `${path}, which ${why[requiredBy]}`).join(', or ')}`,
    next:
      "Check that the AMI has the file system's mount helper, and that the instance can reach it." +
      (isInherited ? ' If the fleet no longer needs that mount, unmount it on the old hosts.' : ''),
  };
}
