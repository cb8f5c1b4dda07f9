import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { quotation, section } from '../../core/channels/chat/markup.ts';
import { helpText, parseSlashCommand } from '../../core/channels/chat/slash-command.ts';
import { InputError } from '../../core/model/errors.ts';
import { ACTIONS } from '../../core/model/fleet.ts';
import { parseCommandInput } from '../../core/triggers/commands/command-input.ts';
import { executionName } from '../../core/triggers/dispatch/names.ts';
import { NEW_AMI, Scenario } from '../support/scenario.ts';

const deployment = new Scenario().toDeployment();
const slash = (text: string): unknown => parseSlashCommand(text, deployment, Date.parse('2026-03-02T09:00Z'));

test.each([
  ['', 'help'],
  ['status', { action: 'status' }],
  [`  Start\u00a0shop ${NEW_AMI} `, { action: 'start', fleet: 'shop', imageId: NEW_AMI }],
  ['start shop force because a CVE', { action: 'start', fleet: 'shop', force: true, reason: 'a CVE' }],
  [`try shop ${NEW_AMI} force`, { action: 'try', fleet: 'shop', imageId: NEW_AMI, force: true }],
  [`status ${NEW_AMI}`, { action: 'status', imageId: NEW_AMI }],
  [`rollback shop ${NEW_AMI} slow`, { action: 'rollback', fleet: 'shop', imageId: NEW_AMI, reason: 'slow' }],
  [`rollback shop --to ${NEW_AMI}`, { action: 'rollback', fleet: 'shop', imageId: NEW_AMI }],
  [`rollback shop to ${NEW_AMI}`, { action: 'rollback', fleet: 'shop', imageId: NEW_AMI }],
  ['rollback shop to be safe', { action: 'rollback', fleet: 'shop', reason: 'to be safe' }],
  [
    `rollback shop ${NEW_AMI} ignore-quarantine`,
    { action: 'rollback', fleet: 'shop', imageId: NEW_AMI, ignoreQuarantine: true },
  ],
  [
    `quarantine ${NEW_AMI} --rollback because it leaks`,
    { action: 'quarantine', imageId: NEW_AMI, rollback: true, reason: 'it leaks' },
  ],
  [`quarantine ${NEW_AMI} lift`, { action: 'quarantine', imageId: NEW_AMI, lift: true }],
  [
    `rollback shop ignore-quarantine to ${NEW_AMI} slow`,
    { action: 'rollback', fleet: 'shop', imageId: NEW_AMI, ignoreQuarantine: true, reason: 'slow' },
  ],
  [`start shop force ${NEW_AMI}`, { action: 'start', fleet: 'shop', imageId: NEW_AMI, force: true }],
  [`rollback shop because ${NEW_AMI} leaks`, { action: 'rollback', fleet: 'shop', reason: `${NEW_AMI} leaks` }],
  ['start shop because the dry-run passed', { action: 'start', fleet: 'shop', reason: 'the dry-run passed' }],
  [
    'cancel shop stuck for 2h - must rollback',
    { action: 'cancel', fleet: 'shop', reason: 'stuck for 2h - must rollback' },
  ],
  ['reject shop not today', { action: 'reject', fleet: 'shop', reason: 'not today' }],
  ['pause all for the sale', { action: 'pause', reason: 'for the sale' }],
  ['pause shop for 2h sale', { action: 'pause', fleet: 'shop', until: '2026-03-02T11:00:00.000Z', reason: 'sale' }],
  ['pause shop 1h30m', { action: 'pause', fleet: 'shop', until: '2026-03-02T10:30:00.000Z' }],
  ['rollback shop 500 errors in shop', { action: 'rollback', fleet: 'shop', reason: '500 errors in shop' }],
  ['cancel shop because docker --gpus fails', { action: 'cancel', fleet: 'shop', reason: 'docker --gpus fails' }],
  ['pause shop 90m', { action: 'pause', fleet: 'shop', until: '2026-03-02T10:30:00.000Z' }],
  ['pause all until 2026-04-01T08:00+02:00', { action: 'pause', until: '2026-04-01T08:00+02:00' }],
])('the slash command "%s" is parsed', (text, order) => {
  expect(slash(text)).toEqual(order);
});

test.each([
  ['strat shop', 'Did you mean "start"?'],
  ['start shpo', 'There is no fleet "shpo". Did you mean "shop"?'],
  [`quarantine ${NEW_AMI} lfit`, 'Did not understand "lfit"'],
  ['start all', 'There is no fleet "all"'],
  ['cancel', 'Name the fleet to cancel'],
  ['start shop shop-2026-02', 'Did not understand "shop-2026-02"'],
  ['approve shop ami-12', 'imageId: expected an AMI ID'],
  ['rollback shop --dry-run', 'Did not understand "--dry-run"'],
  [`cancel shop ${NEW_AMI}`, 'cancel takes no "imageId"'],
  ['rollback shop dry-run', 'Did not understand "dry-run"'],
  ['rollback shop dry run', 'Did not understand "dry run"'],
  ['rollback shop too slow —yes', 'Did not understand "—yes"'],
  ['rollback shop because it is slow --dry-run', 'Did not understand "--dry-run"'],
  ['rollback shop slow ignore-quarantine', 'Did not understand "ignore-quarantine"'],
  [`rollback shop back to ${NEW_AMI}`, `Did not understand "${NEW_AMI}"`],
  [`rollback shop ${NEW_AMI} ${NEW_AMI}`, `Did not understand "${NEW_AMI}"`],
  [`reject shop not \`${NEW_AMI}\``, `Did not understand "${NEW_AMI}"`],
  ['cancel shop rollback', 'Did not understand "rollback"'],
  ['pause shop sale for 2h', 'Did not understand "for 2h"'],
  ['pause shop 1d 12h', '"12h". Give one duration, such as 1h30m'],
  ['pause shop for 1h 30 minutes', '"30 minutes". Give one duration'],
  ['pause shop because release for 2h', '"for 2h". Put options before the reason'],
  ['rollback shop to version 3', '"version 3". Name the AMI to go back to'],
  [`rollback shop ${executionName('shop', 'key')}`, 'Name the AMI to go back to'],
  ['rollback shop because test --dry-run please', '"--dry-run". Put options before the reason'],
  [`quarantine ${NEW_AMI} because false alarm lift`, '"lift". Put options before the reason'],
  ['resume shop 2h', 'Did not understand "2h"'],
  ['pause shop 2hours', '"2hours" is not a duration'],
  ['pause shop until 2026-04-01T08:00', 'a time with its zone'],
  ['pause shop until 2026-02-30T08:00Z', 'a time with its zone'],
])('the slash command "%s" is turned down', (text, message) => {
  expect(() => slash(text)).toThrow(message);
});

test.each(['pause', 'cancel'])('%s takes the name of a second fleet as a reason only after "because"', (action) => {
  const fleets = deployment.fleets.flatMap((fleet) => [fleet, { ...fleet, name: 'api' }]);
  const parseWords = (words: string) => parseSlashCommand(`${action} ${words}`, { ...deployment, fleets }, 0);
  expect(() => parseWords('shop api')).toThrow('"api". Send one command for each fleet.');
  expect(parseWords('shop because api is down')).toEqual({ action, fleet: 'shop', reason: 'api is down' });
});

test.each([
  [[], 'Expected a JSON object'],
  [{ fleet: 'shop' }, 'action: missing'],
  [{ action: 'start', fleet: 'shop', imageID: NEW_AMI }, 'Did you mean "imageId"?'],
  [{ action: 'start', fleet: 'shop', force: 'yes' }, 'force: expected true or false'],
  [{ action: 'pause', fleet: null }, "fleet: expected a fleet's name"],
  [{ action: 'pause', reason: 'x'.repeat(501) }, 'at most 500 characters'],
])('the command %j is turned down', (order, message) => {
  expect(() => parseCommandInput(order, deployment)).toThrow(message);
});

test('any text parses to a command, or to a one-line error', () => {
  const word = fc.oneof(fc.constantFrom('shop', 'all', 'for', 'until', '2h', 'because', NEW_AMI), fc.string());
  fc.assert(
    fc.property(fc.constantFrom(...ACTIONS), fc.array(word, { maxLength: 5 }), (action, words) => {
      try {
        expect(slash([action, ...words].join(' '))).toMatchObject({ action });
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        expect((error as Error).message).not.toContain('\n');
      }
    }),
    { seed: 5, numRuns: 500 },
  );
});

test('the help and the app manifest name every action', () => {
  const [command] = parse(readFileSync('docs/slack-manifest.yaml', 'utf8')).features.slash_commands;
  for (const action of ACTIONS) {
    expect(helpText('/fleet')).toContain(`/fleet ${action} `);
    expect(command.usage_hint).toContain(action);
  }
});

test('quoted text of any length stays text, inside its fence and the limit, and keeps its end', () => {
  const piece = fc.constantFrom('<!channel>', '&', '```', '`', '😀', 'word ', '<https://a|b>');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 1500, size: 'max' }), (pieces) => {
      const text = quotation(`${pieces.join('')} Do this.`).text?.text ?? '';
      expect(text.length).toBeLessThanOrEqual(3000);
      expect(text).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)|\p{Surrogate}/u);
      expect(text.match(/```/g)).toHaveLength(2);
      expect(text).toMatch(/Do this\.\n```$/);
    }),
    { seed: 5 },
  );
  expect(section('x'.repeat(5000)).text?.text).toHaveLength(3000);
});

test('execution names are valid, and differ where only the cut-off part does', () => {
  const names = ['a', 'b'].map((end) => executionName(`${'fleet.é'.repeat(20)}${end}`, 'key'));
  for (const name of names) expect(name).toMatch(/^[\w-]{80}$/);
  expect(names[0]).not.toBe(names[1]);
});
