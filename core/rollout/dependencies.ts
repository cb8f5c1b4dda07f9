// What a poll of the rollout is given by the Lambda function or the command that runs it.
import { createHash } from 'node:crypto';
import type { Aws } from '../aws/connection.ts';
import type { RolloutConfig } from './config.ts';
import type { CancelRequest } from './snapshot.ts';
import type { Job, Rollout } from './state/rollout.ts';

export interface PollDependencies {
  aws: Aws;
  config: RolloutConfig;
  /** The ARN of the state machine that calls an `invoke` step's function. */
  stepMachine: string;
  readCancel(): Promise<CancelRequest | undefined>;
  /** Stores the rollout's state. Throws if another execution or an operator has taken the refresh over. */
  save(rollout: Rollout): Promise<void>;
  log(level: 'INFO' | 'WARN', message: string, fields: Record<string, unknown>): void;
}

/**
 * Identifies one start of a job: a command, function call or task for a host. It can be worked out before the start and
 * after it, so the job can be found even if AWS's reply is lost.
 */
export function tokenOf(
  { config }: Pick<PollDependencies, 'config'>,
  { key, askedAt }: Pick<Job, 'key' | 'askedAt'>,
): string {
  return createHash('sha256').update(`${config.runId} ${key} ${askedAt}`).digest('hex').slice(0, 20);
}
