// How the dispatcher starts executions: their pace, their names, and the slots that they take.
import { expect, test } from 'vitest';
import { dispatch } from '../../../core/triggers/dispatch/index.ts';
import { NEW_AMI, NEXT_AMI } from '../../support/scenario.ts';
import { following, instances, on, version } from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, onBench, START } from '../kit/index.ts';
import { alertsOf, automatic, nextImage, order, startsOf, tick } from '../kit/ledger.ts';
import { running } from '../kit/refresh.ts';

const namesOf = (bench: Bench): string[] =>
  bench.inputsOf('states:StartExecution').map(({ name }) => name.replace(/-\w{16}$/, ''));
const blog: Edit = (s) => s.addFleet('blog');
const oneAtATime: Edit = (s) => (s.config.maxConcurrent = 1);
const broken = [version({ ImageId: NEW_AMI }), instances(1, 1)];

test('five refreshes start at once, and the rest half a second apart, to stay within the rate limit of EC2', () => {
  const manyFleets: Edit = (s) => {
    for (let n = 0; n < 6; n++) s.addFleet(`more${n}`);
    s.config.maxConcurrent = 7;
  };
  return onBench([automatic, manyFleets], async (bench) => {
    const startedAfterMs: number[] = [];
    bench.intercept('states:StartExecution', (_, proceed) => startedAfterMs.push(Date.now() - START) && proceed());
    await tick(bench);
    expect(startedAfterMs).toEqual([0, 0, 0, 0, 0, 500, 1000]);
  });
});

test('a start is logged with its fleet, AMI and trigger', () =>
  onBench([automatic], async (bench) => {
    await tick(bench);
    const fields = { fleet: 'shop', imageId: NEW_AMI, trigger: 'schedule' };
    expect(bench.logs).toEqual([{ level: 'INFO', message: expect.stringContaining(`shop-${NEW_AMI}-`), fields }]);
  }));

test("a fleet that cannot be started is named in the dispatch's error, and the next fleet still starts", () =>
  onBench([automatic, blog], async (bench) => {
    bench.intercept('states:StartExecution', () => {
      bench.intercept('states:StartExecution');
      throw new Error('It broke.');
    });
    expect((await errorOf(tick(bench))).message).toBe('Could not dispatch shop: It broke.');
    expect(running(bench).map(({ execution }) => JSON.parse(execution.input).fleet)).toEqual(['blog']);
  }));

test('an execution that Step Functions does not list yet takes its slot all the same', () =>
  onBench([automatic, blog, oneAtATime], async (bench) => {
    bench.fail('states:DescribeExecution', 'ExecutionDoesNotExist');
    await tick(bench);
    expect(startsOf(bench).map(({ fleet }) => fleet)).toEqual(['shop']);
  }));

test('a run that only pins a group is named for that, and leaves the slot to another fleet', () =>
  onBench([blog, oneAtATime, automatic, following, on('$Latest')], async (bench) => {
    bench.fleet.window = { cron: '0 5 * * *', duration: 3600, timeZone: 'UTC' };
    await tick(bench);
    expect(namesOf(bench)).toEqual(['shop-pin', `blog-${NEW_AMI}`]);
  }));

test('a run that only points a group back is named for that, and leaves the slot to another fleet', () =>
  onBench([nextImage, ...broken, on('2'), blog, oneAtATime], async (bench) => {
    await order(bench, { action: 'quarantine', imageId: NEW_AMI });
    await tick(bench);
    expect(namesOf(bench)).toEqual(['shop-point-back', `blog-${NEXT_AMI}`]);
  }));

test('a dispatch during the run that points a group back neither starts another nor says that it cannot', () =>
  onBench([...broken, on('2')], async (bench) => {
    await order(bench, { action: 'quarantine', imageId: NEW_AMI });
    await tick(bench);
    await running(bench)[0].step('Claim');
    await dispatch(bench, { trigger: 'schedule' });
    expect([namesOf(bench), alertsOf(bench)]).toEqual([['shop-point-back'], []]);
  }));
