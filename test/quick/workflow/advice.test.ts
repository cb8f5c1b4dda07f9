// What a person is told to do when the ledger or the history refuses their request. Each command must be one that works.
import { describe, expect, test } from 'vitest';
import { problemOf } from '../../../core/workflow/ask-ledger.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import { following, version } from '../kit/edits.ts';
import { type Bench, type Loose, onBench } from '../kit/index.ts';
import { nextImage, quarantine, store } from '../kit/ledger.ts';
import { BLAMELESS, CANCELLED, start } from '../kit/refresh.ts';

describe('the refusal of a change by the ledger', () => {
  const problem = (objection: Loose, follow?: string) =>
    problemOf({ message: 'No', ...objection }, { name: 'web', follow } as Loose, 'B');

  test.each<[string, string | undefined, string, string]>([
    ['untested', undefined, 'image-not-found', 'fleet-refresh start web --image B'],
    ['soak', undefined, 'not-proven', 'fleet-refresh start web --image B'],
    ['after', 'latest', 'not-proven', 'fleet-refresh start web'],
  ])('for the objection %s, with follow %s, has the code %s and ends with "%s"', (code, follow, cause, command) => {
    const { code: given, message } = problem({ code }, follow);
    expect([given, message.split(': ').at(-1)]).toEqual([cause, command]);
    expect(message).toContain('No.');
  });

  const WAYS_OUT = [
    'quarantine B --lift',
    '--image',
    '--keep-image',
    'user data',
    'Make a version',
    '--ignore-quarantine',
  ];
  test.each<[string | undefined, string | undefined, string[]]>([
    ['ban', undefined, ['quarantine B --lift', '--keep-image']],
    ['image', 'latest', ['quarantine B --lift']],
    [undefined, undefined, ['quarantine B --lift', '--keep-image']],
    ['change', undefined, ['--image', '--keep-image', 'user data']],
    ['settings', undefined, ['user data']],
    ['change', 'latest', ['Make a version']],
    ['settings', 'latest', ['Make a version']],
  ])('for a restriction of the kind %s, with follow %s, offers only the ways out that apply', (kind, follow, ways) => {
    const { code, message } = problem({ code: 'quarantined', restriction: kind && { kind } }, follow);
    expect([code, message.split('\n').length]).toEqual(['image-quarantined', ways.includes('--keep-image') ? 4 : 3]);
    expect(WAYS_OUT.filter((way) => message.includes(way))).toEqual([...ways, '--ignore-quarantine']);
  });

  test('is quoted in the warning of a start that takes an older AMI instead', () =>
    onBench([nextImage], async (bench) => {
      await store(bench, { quarantines: [quarantine(NEXT_AMI)] });
      const { warnings } = await start(bench, { dryRun: true }).finish();
      const message = expect.stringMatching(`takes ${NEW_AMI}, .* ${NEXT_AMI} was quarantined by ann`);
      expect(warnings).toEqual([{ code: 'image-passed-over', message }]);
    }));
});

describe('a rollback that cannot go ahead', () => {
  const roll = (bench: Bench, imageId: string, end = {}) => start(bench, { imageId }).finish(end);
  async function answerTo(bench: Bench, input = {}): Promise<string> {
    await bench.wait(1);
    const { outcome, cause, warnings } = await start(bench, { rollback: true, ...input }).finish();
    return `${outcome} ${(cause ?? warnings[0]).code}: ${(cause ?? warnings[0]).message}`;
  }
  const FURTHER = `To go further back: fleet-refresh rollback shop --to ${OLD_AMI}$`;

  test.each<[string, (bench: Bench) => Promise<unknown>, string]>([
    ['went back by itself', (bench) => roll(bench, NEXT_AMI, { verdict: BLAMELESS }), `run-2. already went back to`],
    ['was cancelled', (bench) => roll(bench, NEXT_AMI, { verdict: CANCELLED }), `run-2. was cancelled, and left it on`],
    [
      'has been rolled back',
      async (bench) => (await roll(bench, NEXT_AMI)) && start(bench, { rollback: true }).finish(),
      'shop has already been rolled back to',
    ],
  ])('because the last refresh %s says where the fleet is, and names the AMI before that', (_, last, state) =>
    onBench([nextImage], async (bench) => {
      await roll(bench, NEW_AMI);
      await last(bench);
      expect(await answerTo(bench)).toMatch(
        new RegExp(`^unchanged already-undone: .*${state} ${NEW_AMI}.* ${FURTHER}`),
      );
    }),
  );

  test('looks past refreshes that kept the AMI or went back, for the AMI before the present one', () =>
    onBench([nextImage], async (bench) => {
      await roll(bench, NEW_AMI);
      await start(bench, { keepImage: true, force: true }).finish();
      await roll(bench, NEXT_AMI, { verdict: BLAMELESS });
      expect(await answerTo(bench)).toMatch(new RegExp(FURTHER));
    }));

  test('names no earlier AMI if the history holds none', () =>
    onBench([], async (bench) => {
      await roll(bench, NEW_AMI, { verdict: BLAMELESS });
      expect(await answerTo(bench)).toMatch(new RegExp(`already went back to ${OLD_AMI}\\.$`));
    }));

  test('for want of history says how to start a refresh instead, with the AMI if one was named', () =>
    onBench([], async (bench) => {
      expect(await answerTo(bench)).toMatch(/^refused bad-input: .*no refresh of shop.* start shop --image AMI$/);
      expect(await answerTo(bench, { imageId: NEW_AMI })).toMatch(
        new RegExp(`not show shop on ${NEW_AMI}.* start shop --image ${NEW_AMI}$`),
      );
    }));

  test('in a fleet that follows its template suggests --from-version, since --image would be refused', () =>
    onBench([following, version({ ImageId: NEW_AMI })], async (bench) => {
      expect(await answerTo(bench)).toMatch(/start shop --from-version NUMBER$/);
    }));

  test('after a refresh that could not go back is refused, and suggests a start', () =>
    onBench([], async (bench) => {
      await roll(bench, NEW_AMI, { verdict: { ...BLAMELESS, outcome: 'failed' } });
      expect(await answerTo(bench)).toMatch(/^refused bad-input: .*run-1.* could not go back.* --image AMI$/);
    }));

  test('because it names a refresh that is not the last suggests a plain rollback, and no start', () =>
    onBench([nextImage], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await roll(bench, imageId);
      expect(await answerTo(bench, { undoes: 'run-1' })).toMatch(/^refused bad-input: run-1 is not .*rollback shop$/);
    }));
});
