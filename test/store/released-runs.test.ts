// released/ holds refreshes that earlier releases ran on the simulator: their writes to the account, their items, and
// moments at which today's code is deployed over them. Never edit them.
import { describe, expect, test } from 'vitest';
import { viewOf } from '../../core/rollout/view.ts';
import { readRun } from '../../core/workflow/documents/runs.ts';
import type { Operator } from '../../simulator/runner/index.ts';
import {
  accountsForOutcomes,
  keepsCapacity,
  keepsOriginals,
  keepsTasksRunning,
  killsNoTask,
  leavesNothingBehind,
  touchesOnlyItsOwn,
} from '../support/invariants.ts';
import { HOUR, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';
import { type Moment, type Recording, readRecording, replay, resumeExecution } from './recording.ts';

/** By the release's commit. bd7638d stored runs in format 1, and 9042f9a in format 2. */
const RECORDINGS = {
  bd7638d: ['two-groups', 'failed-hosts', 'crashing-tasks', 'alarm', 'cancel'],
  '9042f9a': ['two-groups', 'defaults', 'warm-pool', 'try', 'failed-hosts', 'crashing-tasks', 'alarm', 'cancel'],
};

const NOT_YET_APPROVED = ['planning', 'awaiting-approval'];

async function deployAt(recording: Recording, moment: Moment, isStopped: boolean): Promise<Trace> {
  const scenario = new Scenario();
  const { config, files, world } = recording;
  Object.assign(scenario, structuredClone({ config, files, world }));
  // The recorded calls name each terminated instance. The model that they were made on chose by age alone, as it does
  // in one zone.
  for (const group of scenario.world.AutoScalingGroups) [group.VPCZoneIdentifier] = group.VPCZoneIdentifier.split(',');
  if (!isStopped && NOT_YET_APPROVED.includes(moment.view.phase))
    scenario.webhook(moment.at + 30, { action: 'approve', fleet: 'shop', imageId: NEW_AMI });

  async function act(operator: Operator): Promise<void> {
    await replay(operator, recording, moment);
    const run = await readRun(operator.table, moment.cursor.runId);
    const { phase, replaced, total, hosts = [] } = run ? viewOf(run.body) : {};
    const shown = { phase, replaced, total, hosts: hosts.map(({ side, status }) => `${side} ${status}`).sort() };
    expect(shown).toEqual(moment.view);
    const execution = resumeExecution(operator, recording, moment);
    if (isStopped) execution.stop({ status: 'ABORTED' });
  }
  return play(scenario, { seed: 7, actions: [{ at: 0, act }], patience: moment.at + HOUR });
}

function expectEnding(trace: Trace, { outcome }: Recording, { cursor, view }: Moment): void {
  killsNoTask(trace);
  accountsForOutcomes(trace);
  leavesNothingBehind(trace);
  touchesOnlyItsOwn(trace);
  // The faults take hosts and tasks down by themselves.
  if (!trace.before.faults.some(({ kind }) => kind === 'agent-disconnects')) keepsCapacity(trace);
  if (trace.before.faults.length === 0) keepsTasksRunning(trace);
  if (outcome === 'rolled-back: tasks-failing') keepsOriginals(trace);
  expect(trace.refreshes).toMatchObject([{ id: cursor.runId, imageId: NEW_AMI }]);
  const published = trace.after.Parameters.find(({ Name }) => Name === '/shop/ami')?.Value ?? OLD_AMI;
  expect(published).toBe(trace.outcomes[0] === 'succeeded' ? NEW_AMI : OLD_AMI);
  // A cancel leaves the new hosts that were admitted.
  const launched = view.hosts.filter((host) => host.startsWith('new')).length;
  if (trace.outcomes[0] === 'cancelled' && launched === 0) keepsOriginals(trace);
}

const recorded = Object.entries(RECORDINGS).flatMap(([release, names]) => names.map((name) => [release, name]));

describe.each(recorded)('%s ran %s', (release, name) => {
  const recording = readRecording(release, name);

  describe.each(recording.lines.filter((line) => 'moment' in line))('upgraded at the moment $moment', (moment) => {
    test('its own execution ends it as the release did', async () => {
      const trace = await deployAt(recording, moment, false);
      expect(trace.outcomes, trace.diagnosis).toEqual([recording.outcome]);
      expectEnding(trace, recording, moment);
    });

    test('the janitor undoes it', async () => {
      const trace = await deployAt(recording, moment, true);
      const isDecided = ['rolling-back', 'cleaning-up', 'ended'].includes(moment.view.phase);
      expect(trace.outcomes, trace.diagnosis).toEqual([isDecided ? recording.outcome : 'cancelled']);
      expectEnding(trace, recording, moment);
    });
  });
});
