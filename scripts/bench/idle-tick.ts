// One tick of the schedule, when every fleet already runs its newest AMI.
import assert from 'node:assert/strict';
import { MINUTE } from '../../test/support/scenario.ts';
import { play, type Trace } from '../../test/support/trace.ts';
import { fleetOf } from './fleet.ts';
import { type Row, shared, sum } from './row.ts';

const [FEW, MANY] = [20, 200];
/** More fleets fill a few more pages. Even one call for each fleet would go far past this. */
const MOST_GROWTH = 2;

async function tickWith(fleets: number): Promise<Trace> {
  const scenario = fleetOf(2).until(5 * MINUTE + 1);
  scenario.world.events = [];
  for (let n = 1; n < fleets; n++) scenario.addFleet(`fleet-${n}`);
  const trace = await play(scenario);
  assert.equal(trace.usage.lambdaInvocations, 1);
  return trace;
}

const callsIn = ({ usage }: Trace): number => sum(Object.values(usage.apiCalls));
const many = shared(() => tickWith(MANY));

export const idleRows: Row[] = [
  {
    measure: `idle tick, ${MANY} fleets: executions`,
    kind: 'simulated',
    unit: '',
    goal: 0,
    ours: async () => (await many()).extras.executions.length,
  },
  { measure: `idle tick, ${MANY} fleets: API calls`, kind: 'simulated', unit: '', ours: () => many().then(callsIn) },
  {
    measure: `idle tick, ${MANY} fleets: API calls over those of ${FEW}`,
    kind: 'simulated',
    unit: '×',
    goal: MOST_GROWTH,
    ours: async () => callsIn(await many()) / callsIn(await tickWith(FEW)),
  },
];
