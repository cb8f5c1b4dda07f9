// Gives a host's output to the service's own checks.
import assert from 'node:assert/strict';
import { REPORT_JOB } from '../../core/host-report/command.ts';
import { expectationsOf } from '../../core/host-report/expectations.ts';
import { lastingMountsOf } from '../../core/host-report/judge.ts';
import { type HostReport, parseReport } from '../../core/host-report/report.ts';
import { known } from '../../core/model/read.ts';
import { checksOf } from '../../core/rollout/analysis/checks/index.ts';
import type { CheckInput } from '../../core/rollout/analysis/checks/types.ts';
import { diagnoseHost } from '../../core/rollout/diagnosis/diagnose.ts';

/** Unset for a host that passes. */
export type Verdict = { check: string; message: string } | undefined;

export interface Booted {
  userData: Uint8Array;
  /** Of the report's command. */
  output: string;
}

/** Longer than any check waits for a late mount. */
const PROVING_MS = 300_000;

function reportOf({ output }: Booted): HostReport {
  const report = parseReport(output);
  assert.ok(report, `This is no whole report:\n${output}`);
  return report;
}

/** A new host that has just given this report. Only what its boot and mount checks read is filled in. */
function checkInputOf(booted: Booted, old?: Booted): CheckInput {
  const now = Date.now();
  const forward = expectationsOf([booted.userData], old ? [old.userData] : []);
  const host = { id: 'i-0123456789abcdef0', group: 'web', side: 'new', lifecycle: 'Pending:Wait' };
  const job = { host: host.id, key: REPORT_JOB, kind: 'run', since: now, askedAt: now, ref: 'command' };
  const result = known({ status: 'passed', ref: job.ref, report: reportOf(booted) });
  const config = { platform: 'linux', readyTimeout: 600, groups: [{ name: host.group, duties: { forward } }] };
  const bootBaseline = { problems: [], mounts: old ? lastingMountsOf(reportOf(old)) : [] };
  const observed = { now, jobs: [{ job, result }] };
  return {
    host,
    since: now - PROVING_MS,
    observed,
    groupFacts: { config, bootCheck: true, bootBaseline },
  } as unknown as CheckInput;
}

export function verdictOf(booted: Booted, old?: Booted): Verdict {
  const input = checkInputOf(booted, old);
  for (const [name, check] of checksOf(input.host, input.groupFacts).filter(
    ([each]) => each === 'boot' || each === 'mounts',
  )) {
    const answer = check(input);
    if (answer.is === 'failed') return { check: name, message: diagnoseHost('The host', answer.symptom, '') };
    assert.equal(answer.is, 'passed', `The ${name} check gave no verdict.`);
  }
  return undefined;
}
