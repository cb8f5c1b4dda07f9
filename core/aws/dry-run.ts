// Asks EC2 whether it would accept a launch, with a dry run of RunInstances.
import { EC2Client, RunInstancesCommand, type RunInstancesRequest } from '@aws-sdk/client-ec2';
import type { Aws } from './connection.ts';
import { isNamed } from './errors.ts';
import { isRejected } from './rejection.ts';

export type DryRunRequest = Omit<RunInstancesRequest, 'DryRun' | 'MinCount' | 'MaxCount'>;

/** Launches nothing. Gives the error that EC2 would answer a real launch with, or undefined if it would accept it. */
export async function dryRunLaunch(aws: Aws, launch: DryRunRequest): Promise<Error | undefined> {
  try {
    await aws.client(EC2Client).send(new RunInstancesCommand({ ...launch, MinCount: 1, MaxCount: 1, DryRun: true }));
  } catch (error) {
    if (!isRejected(error)) throw error;
    if (!isNamed(error, 'DryRunOperation')) return error as Error;
  }
  return undefined;
}
