// Tells a request that AWS will never accept from one that is worth retrying.
import { isThrottlingError } from '@smithy/core/retry';
import type { SdkError } from '@smithy/types';

/**
 * True if AWS rejected the request itself (a 4xx status). Unlike throttling or an outage, a retry would get the same
 * answer.
 */
export function isRejected(error: unknown): boolean {
  const status = (error as SdkError | undefined)?.$metadata?.httpStatusCode ?? 0;
  return status >= 400 && status < 500 && !isThrottlingError(error as SdkError);
}
