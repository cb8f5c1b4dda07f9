// What preflight's checks return, and how their results are collected.
import { isDenied } from '../../aws/errors.ts';
import { messageOf, type Problem, Refusal, refuseIfAny } from '../../model/errors.ts';
import type { RefusalCode, Warning } from '../../model/record.ts';

/** The result of a preflight check. A problem refuses the refresh, and a warning goes into its plan and record. */
export type Finding = { problem: Problem } | { warning: Warning };

export function problem(code: RefusalCode, message: string): Finding {
  return { problem: { code, message } };
}

export function warning(code: string, message: string): Finding {
  return { warning: { code, message } };
}

/** Turns a refusal or a denied call into problems. Any other error is thrown again, so that the step is retried. */
export function problemsIn(error: unknown): readonly Problem[] {
  if (error instanceof Refusal) return error.problems;
  if (!isDenied(error)) throw error;
  const message =
    `AWS denied a call that planning needs: ${messageOf(error)} Deploy the stack from the current fleet file, ` +
    "and check the permissions boundary and the organization's policies.";
  return [{ code: 'access-denied', message, denial: { of: 'read', error } }];
}

/** An error handler for a read that every other check depends on: a denial refuses the refresh at once. */
export function refuseIfDenied(error: unknown): never {
  if (isDenied(error)) refuseIfAny(problemsIn(error));
  throw error;
}

/** Waits for checks that run in parallel, and returns their findings in the order of the checks, without duplicates. */
export async function gather(checks: (Promise<Finding[]> | Finding[])[]): Promise<Finding[]> {
  const findings = (await Promise.allSettled(checks)).flatMap((result) =>
    result.status === 'fulfilled' ? result.value : problemsIn(result.reason).map((problem) => ({ problem })),
  );
  const messageIn = (finding: Finding): string => ('problem' in finding ? finding.problem : finding.warning).message;
  return [...new Map(findings.map((finding) => [messageIn(finding), finding])).values()];
}

export function problemsOf(findings: Finding[]): Problem[] {
  return findings.flatMap((finding) => ('problem' in finding ? finding.problem : []));
}

export function warningsOf(findings: Finding[]): Warning[] {
  return findings.flatMap((finding) => ('warning' in finding ? finding.warning : []));
}
