// A refresh can be running while a new release is deployed. Each function converts its stored state (the "run") to the
// next format. A run's `progress` is the state of its rollout.

import { fromFormat1, type ProgressV1 } from '../../rollout/state/format-1.ts';
import { fromFormat2, type ProgressV2 } from '../../rollout/state/format-2.ts';
import type { Migrations } from '../../store/item.ts';

/** Only the fields that the migration reads. */
interface Format1 {
  request: object;
  fleet: { rollout: { trial: object } };
  plan?: { groups: { name: string; desired: number }[] };
  progress?: ProgressV1;
}

function toFormat2(run: Format1): object {
  const { request, fleet, plan } = run;
  const progress = run.progress && fromFormat1(run.progress, plan?.groups ?? []);
  const rollout = { pause: 0, ...fleet.rollout, trial: { required: false, ...fleet.rollout.trial } };
  return { ...run, progress, request: { trialOnly: false, ...request }, fleet: { ...fleet, rollout } };
}

/** The fleet's settings are not converted, so the refresh keeps the bake time and `maxFailures` that it began with. */
function toFormat3(run: { progress?: ProgressV2 }): object {
  return { ...run, progress: run.progress && fromFormat2(run.progress) };
}

export const RUN_MIGRATIONS: Migrations = [toFormat2, toFormat3];
