// The bundles that `deploy` uploads.
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { FUNCTIONS } from '../../functions/catalog.ts';
import { bundleOf, peakMemoryOfBundles } from './bundled-refresh.ts';
import { fleetOf } from './fleet.ts';
import { medianOf, startNode } from './measured-process.ts';
import { type Row, shared } from './row.ts';

/** Those that read the whole group. */
const READING_HOSTS = ['dispatch', 'prepare', 'rollout'] as const;

async function webhookImportMs(): Promise<number> {
  const bundle = JSON.stringify(pathToFileURL(bundleOf('webhook')));
  const script = `const began = performance.now(); await import(${bundle}); console.log(performance.now() - began);`;
  return Number((await startNode(['--input-type=module', '--eval', script]).measured).stdout);
}

const peaks = shared(() => peakMemoryOfBundles(fleetOf(1000, { trial: true }), READING_HOSTS));

export const handlerRows: Row[] = [
  {
    measure: 'largest handler bundle',
    kind: 'real',
    unit: 'MB',
    goal: 1.5,
    ours: async () => Math.max(...FUNCTIONS.map((name) => statSync(bundleOf(name)).size)) / 1e6,
  },
  { measure: "the webhook's imports", kind: 'real', unit: 'ms', goal: 200, ours: () => medianOf(webhookImportMs) },
  ...READING_HOSTS.map(
    (name): Row => ({
      measure: `the ${name} handler, 1,000 hosts: peak memory`,
      kind: 'real',
      unit: 'MB',
      goal: 256,
      ours: async () => Number((await peaks()).get(name)),
    }),
  ),
];
