import { InputError } from '../core/model/errors.ts';
import type { Deployment } from '../core/model/fleet.ts';
import { discoveredParameters, imageParameters } from './iam/fleet-scopes.ts';
import { unique } from './iam/statement.ts';

/**
 * Throws if the fleet file names a resource in another region. CloudFormation would deploy such a stack, and the calls
 * would fail only during a refresh.
 */
export function refuseOtherRegions(deployment: Deployment, region: string): void {
  const elsewhere = regionalArns(deployment).filter((arn) => regionOf(arn) !== region);
  if (elsewhere.length === 0) return;
  throw new InputError(
    `The stack is in ${region}, and can use nothing in another region. Name resources of ${region} in the fleet file, ` +
      `or deploy to their region:\n${elsewhere.map((arn) => `  ${arn}`).join('\n')}`,
  );
}

/** The one region where this fleet file can work, if it names a resource by ARN. */
export function onlyRegionOf(deployment: Deployment): string | undefined {
  const [region] = regionalArns(deployment).map(regionOf);
  if (region) refuseOtherRegions(deployment, region);
  return region;
}

function regionalArns({ fleets, notify, slack, webhook }: Deployment): string[] {
  const steps = fleets.flatMap((fleet) => fleet.steps);
  const named = [
    ...[notify?.topic, slack?.secret, webhook?.secret].flatMap((name) => name ?? []),
    ...imageParameters(fleets),
    ...discoveredParameters(fleets),
    ...steps.flatMap((step) => {
      if ('invoke' in step) return step.invoke;
      return 'task' in step ? step.task : [];
    }),
  ];
  return unique(named).filter((name) => name.startsWith('arn:'));
}

function regionOf(arn: string): string | undefined {
  return arn.split(':')[3];
}
