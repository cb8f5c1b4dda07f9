// Wraps each AWS read of a poll. An error or a timeout becomes an unknown value instead of failing the poll, and is
// listed in `attempts`, so that the rollout can tell how long a call has been failing.
import { isDenied, isInvalid } from '../../aws/errors.ts';
import { messageOf } from '../../model/errors.ts';
import { known, type Reader, unknown } from '../../model/read.ts';
import { excerpt } from '../diagnosis/quote.ts';
import type { CallOutcome } from '../snapshot.ts';

export function failureOf(error: unknown): NonNullable<CallOutcome['failure']> {
  const kind = isDenied(error) ? 'denied' : isInvalid(error) ? 'invalid' : 'other';
  const name = error instanceof Error && error.name !== 'Error' ? `${error.name}: ` : '';
  return { why: excerpt(name + messageOf(error)), kind };
}

/** Every read ends by `deadline`, so that a slow one leaves time to act on the others. */
export function createReader(deadline: number): { read: Reader; attempts: CallOutcome[] } {
  const attempts: CallOutcome[] = [];
  const read: Reader = async (what, call, isEssentialRead) => {
    if (Date.now() >= deadline) return unknown('the poll ran out of time before it');
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error('AWS did not answer in time.')), deadline - Date.now());
    });
    try {
      const value = await Promise.race([call(), late]);
      attempts.push({ what });
      return known(value);
    } catch (error) {
      const failure = failureOf(error);
      attempts.push({ what, isEssentialRead, failure });
      return unknown(failure.why);
    } finally {
      clearTimeout(timer);
    }
  };
  return { read, attempts };
}
