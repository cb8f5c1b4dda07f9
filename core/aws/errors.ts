// Classifies AWS's errors by their names and, where AWS offers nothing else, by their messages.
import { messageOf } from '../model/errors.ts';

export function isNamed(error: unknown, ...names: string[]): boolean {
  return error instanceof Error && names.includes(error.name);
}

export function isDenied(error: unknown): boolean {
  return isNamed(
    error,
    'AccessDenied',
    'AccessDeniedException',
    'UnauthorizedOperation',
    'AuthorizationErrorException',
  );
}

/** Auto Scaling answers ValidationError to every request that it rejects as invalid. Retrying does not help. */
export function isInvalid(error: unknown): boolean {
  return isNamed(error, 'ValidationError');
}

/** The lifecycle action was already completed, has timed out or has not begun. AWS does not say which. */
export function isNoLifecycleAction(error: unknown): boolean {
  return isInvalid(error) && /no active lifecycle action/i.test(messageOf(error));
}

export function isNoLifecycleHook(error: unknown): boolean {
  return isInvalid(error) && /no lifecycle hook found/i.test(messageOf(error));
}

/**
 * Whether a scaling activity's cause names a failed ELB or EC2 health check. A Spot interruption or a stopped instance
 * does not match.
 */
export function isHealthCheckFailure(cause: string): boolean {
  return /ELB system health check failure|EC2 instance status checks? failure/i.test(cause);
}

export const NO_CAPACITY_WORDS =
  /Insufficient\w*Capacity|not have sufficient .*capacity|no Spot capacity|capacity-not-available|UnfulfillableCapacity/i;
export const REJECTED_BY_HOOK_WORDS = /was abandoned|Heartbeat Timeout/i;

export interface LaunchFailure {
  /** `bad-setting` is an EC2 client error, such as a KMS key that the group may not use. */
  kind: 'no-capacity' | 'rejected-by-hook' | 'bad-setting' | 'other';
  /** Unset if EC2 made no instance. */
  instanceId?: string;
}

/** A scaling activity has no error code, only its description and status message. */
export function classifyLaunchFailure(activity: string): LaunchFailure {
  const instanceId = /\bi-\w+/.exec(activity)?.[0];
  if (REJECTED_BY_HOOK_WORDS.test(activity)) return { kind: 'rejected-by-hook', instanceId };
  if (NO_CAPACITY_WORDS.test(activity)) return { kind: 'no-capacity', instanceId };
  return { kind: /Client\./.test(activity) ? 'bad-setting' : 'other', instanceId };
}

/** Like `isDenied`, for an error that a state machine caught, of which only the text remains. */
export function readsAsDenied(text: string): boolean {
  return /not authorized|AccessDenied/i.test(text);
}

/**
 * The errors of invoking an inactive function. Lambda reclaims a function that has been idle for weeks; the next
 * invocation fails, and makes it active again within minutes.
 * https://docs.aws.amazon.com/lambda/latest/dg/functions-states.html
 */
export const FUNCTION_INACTIVE_ERRORS = [
  'ResourceNotReadyException',
  'CodeArtifactUserPendingException',
  'ResourceConflictException',
];

/** Awaits `call`, and returns undefined if it fails with an error that `expected` accepts. Other errors are thrown. */
export async function unless<T>(expected: (error: unknown) => boolean, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (expected(error)) return undefined;
    throw error;
  }
}

/**
 * For an operation that fails as a whole when one instance is invalid. Repeats the call without the instances that the
 * error names. Returns undefined if none is left, or the error names none.
 */
export async function skippingInvalidInstances<T>(
  errorName: string,
  instanceIds: readonly string[],
  call: (instanceIds: string[]) => Promise<T>,
): Promise<T | undefined> {
  try {
    return await call([...instanceIds]);
  } catch (error) {
    if (!isNamed(error, errorName)) throw error;
    const named = new Set(messageOf(error).match(/\bi-\w+/g));
    const others = instanceIds.filter((id) => !named.has(id));
    const worthTrying = others.length > 0 && others.length < instanceIds.length;
    return worthTrying ? skippingInvalidInstances(errorName, others, call) : undefined;
  }
}
