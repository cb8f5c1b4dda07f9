import { isThrottlingError } from '@smithy/core/retry';
import type { SdkError } from '@smithy/types';

/** AWS understood the request and said no. Unlike a throttle or an outage, that is an answer. */
export function isRejected(error: unknown): boolean {
  const status = (error as SdkError | undefined)?.$metadata?.httpStatusCode ?? 0;
  return status >= 400 && status < 500 && !isThrottlingError(error as SdkError);
}
