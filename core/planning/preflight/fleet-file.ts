// The checks that compare what the fleet file says about a group with what the account says.
import type { Aws } from '../../aws/connection.ts';
import type { GroupDiff } from '../../launch/group-diff.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type Finding, gather, warning } from './findings.ts';
import type { HostKind } from './host-kinds.ts';
import { checkKubernetes } from './kubernetes.ts';
import { checkMembership } from './membership.ts';
import { checkOperator } from './operators.ts';
import { checkSurge } from './surge.ts';

/** These also run when there is nothing to replace, as warnings, so that people hear of them before the next AMI. */
export async function checkFleetFile(
  aws: Aws,
  fleet: Fleet,
  groupDiffs: GroupDiff[],
  kinds: HostKind[],
  hasWork: boolean,
): Promise<Finding[]> {
  const findings = await gather(groupDiffs.flatMap((diff) => groupChecks(aws, fleet, diff, kinds)));
  if (hasWork) return findings;
  return findings.map((finding) =>
    'problem' in finding
      ? warning(finding.problem.code, `The next refresh will be refused. ${finding.problem.message}`)
      : finding,
  );
}

function groupChecks(aws: Aws, fleet: Fleet, diff: GroupDiff, kinds: HostKind[]): (Promise<Finding[]> | Finding[])[] {
  const { group } = diff.inventory;
  // A group that EKS, Beanstalk or a similar service manages cannot be refreshed, so other advice would only mislead.
  const managedElsewhere = checkOperator(group);
  if (managedElsewhere.length > 0) return [managedElsewhere];
  // A kind is a template version, AMI and instance type that the refresh will launch. `before` is what it replaces.
  const newAndOld = kinds.filter((kind) => kind.group === group).flatMap((kind) => [kind, kind.before]);
  const launches = diff.sourceDiffs.map(({ data }) => data);
  return [
    checkMembership(aws, fleet, diff),
    checkKubernetes(aws, fleet.steps, group, newAndOld),
    checkSurge(fleet, group, launches),
  ];
}
