// The mounts check: before it is admitted, a launched host must have mounted its network file systems. Without one, its
// tasks write to the local disk, and that data is lost. The mounts come from the host's "report", the output of an SSM
// command.
import { missingMountsOf, mountProblemOf } from '../../../host-report/judge.ts';
import { excerpt } from '../../diagnosis/quote.ts';
import { secondsBetween } from '../../effects.ts';
import { askAgainIn, askForReport, expectationsOfHost } from '../ask-host.ts';
import { withoutReport } from './boot.ts';
import { type Check, PASSED } from './types.ts';

/** A systemd unit, or NFS in the background, can still be mounting when cloud-init ends. */
const GRACE_SECONDS = 45;
const ASK_AGAIN_SECONDS = 15;

export const hasMounts: Check = (input) => {
  const { host, since, observed, groupFacts } = input;
  const { config, bootBaseline } = groupFacts;
  const request = askForReport(host, config, observed);
  if (request.is !== 'reported') return withoutReport(request, input);
  // The host needs the mounts in its fstab and its user data, and those that most old hosts have (`bootBaseline`),
  // unless the new user data has dropped them.
  const missing = missingMountsOf(request.report, expectationsOfHost(host, config), bootBaseline?.mounts ?? []);
  if (missing.length === 0) return PASSED;
  // The grace is measured to when the report was asked for, since a poll may read an early report late.
  if (secondsBetween(since, request.job.askedAt ?? since) < GRACE_SECONDS) {
    const what = `its mount of ${missing.map(({ path }) => path).join(', ')}`;
    return { is: 'waiting', what, effects: askAgainIn(ASK_AGAIN_SECONDS, host, observed.now) };
  }
  const symptom = { code: 'boot-failed', ...mountProblemOf(missing), output: excerpt(request.report.log) } as const;
  return { is: 'failed', symptom };
};
