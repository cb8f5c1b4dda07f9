// The rules for one fleet that the schema cannot express. They run after `defaults` has been merged in, and the paths
// of their mistakes are relative to the fleet.
import { Cron } from 'croner';
import { messageOf } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import { builtInNames } from '../model/variables.ts';
import { type Alternatives, BATCH_SIZES, IMAGE_SOURCES, USER_DATA_SOURCES } from './defaults.ts';
import { type Mistake, type Path, valueAt } from './mistake.ts';
import type { FleetEntry } from './schema.ts';
import { nearest } from './wording.ts';

type Mistakes = Generator<Mistake>;

function* atMostOne(entry: FleetEntry, path: Path, alternatives: Alternatives): Mistakes {
  const [first, second] = alternatives.flatMap(
    (keys) => keys.find((key) => valueAt(entry, [...path, key]) !== undefined) ?? [],
  );
  if (second) yield { path: [...path, second], message: `cannot be used together with ${first}. Keep one of them.` };
}

function* exactlyOne(entry: FleetEntry, path: Path, alternatives: Alternatives): Mistakes {
  if (valueAt(entry, path) === undefined) return;
  const keys = alternatives.flat();
  if (keys.every((key) => valueAt(entry, [...path, key]) === undefined)) {
    yield { path, absent: true, message: `is incomplete. Add ${keys.join(' or ')}.` };
  }
  yield* atMostOne(entry, path, alternatives);
}

function* required(entry: FleetEntry, path: Path, example: string): Mistakes {
  if (valueAt(entry, path) !== undefined) return;
  yield { path, absent: true, message: `is missing. Add it, for example "${path.at(-1)}: ${example}".` };
}

/** With `follow`, another tool makes the launch template versions, so the keys that would shape one are mistakes. */
function* checkFollow(entry: FleetEntry): Mistakes {
  // `ignoreLint` is the only key of `userData` that a fleet with `follow` may have.
  const { ignoreLint: _, ...rendering } = entry.userData ?? {};
  const given = { ...entry, userData: Object.keys(rendering).length > 0 ? rendering : undefined };
  for (const key of (['image', 'userData', 'discover', 'launchTemplate'] as const).filter((key) => given[key])) {
    const message =
      "cannot be used together with follow, which rolls another tool's versions as they are and changes no template. Keep one of them.";
    yield { path: [key], message };
  }
}

function* checkChoices(entry: FleetEntry): Mistakes {
  yield* required(entry, ['group'], 'web-asg');
  yield* entry.follow ? checkFollow(entry) : required(entry, ['image'], '{ name: web-base-* }');
  yield* exactlyOne(entry, ['image'], IMAGE_SOURCES);
  yield* atMostOne(entry, ['userData'], USER_DATA_SOURCES);
  yield* atMostOne(entry, ['rollout'], BATCH_SIZES);
  for (const index of entry.userData?.parts?.keys() ?? []) {
    yield* exactlyOne(entry, ['userData', 'parts', index], [['template'], ['file']]);
  }
  for (const name of Object.keys(entry.discover ?? {})) {
    const path = ['discover', name];
    yield* exactlyOne(entry, path, [['efs'], ['accessPoint'], ['securityGroup'], ['parameter']]);
    yield* exactlyOne(entry, [...path, 'efs'], [['creationToken'], ['tags'], ['id']]);
    yield* exactlyOne(entry, [...path, 'accessPoint'], [['tags']]);
    yield* exactlyOne(entry, [...path, 'securityGroup'], [['name', 'tags']]);
  }
}

function* checkSteps(entry: FleetEntry): Mistakes {
  const names = new Set<string>();
  for (const [index, step] of entry.steps?.entries() ?? []) {
    const path = ['steps', index];
    yield* exactlyOne(entry, path, [['run'], ['invoke'], ['task']]);
    if (names.has(step.name)) {
      yield { path: [...path, 'name'], message: `repeats "${step.name}". Give each step its own name.` };
    }
    names.add(step.name);
    if (step.task && step.when === 'batch') {
      yield { path: [...path, 'task'], message: 'cannot be a batch step, which has no one host. Use run or invoke.' };
    } else if (step.task && !entry.cluster) {
      yield {
        path: [...path, 'task'],
        message: "needs an ECS cluster. Set the fleet's cluster, or use run or invoke.",
      };
    }
    if (step.drains && step.when !== 'terminate') {
      yield { path: [...path, 'drains'], message: 'applies only to a terminate step. Add "when: terminate".' };
    }
    if (step.roles && (step.run || step.invoke)) {
      yield { path: [...path, 'roles'], message: 'applies only to a task step. Remove it.' };
    }
  }
}

function* checkNumbers({ rollout, image }: Fleet): Mistakes {
  const highest = rollout.minHealthyPercentage + 100;
  if (rollout.maxHealthyPercentage > highest) {
    const message = `may be at most 100 above minHealthyPercentage. Lower it to ${highest}, or raise the minimum.`;
    yield { path: ['rollout', 'maxHealthyPercentage'], message };
  }
  if (rollout.trial.required && rollout.trial.hosts === 0) {
    const message = 'contradicts hosts: 0, which turns the trial off. Keep one of them.';
    yield { path: ['rollout', 'trial', 'required'], message };
  }
  if (image.maxAge !== undefined && image.maxAge < image.minAge) {
    const message = 'is shorter than minAge, so every AMI would be overdue before it is used. Raise it.';
    yield { path: ['image', 'maxAge'], message };
  }
}

function* checkVariables(fleet: Fleet): Mistakes {
  const builtIn = builtInNames(fleet);
  const message = 'is a variable that the service sets itself. Remove it, or use another name.';
  for (const name of Object.keys(fleet.discover)) {
    if (builtIn.includes(name)) yield { path: ['discover', name], message };
  }
  for (const name of Object.keys(fleet.userData.vars)) {
    const path = ['userData', 'vars', name];
    if (builtIn.includes(name)) yield { path, message };
    else if (Object.hasOwn(fleet.discover, name)) yield { path, message: 'is also under discover. Keep one of them.' };
  }
}

function cronProblem(cron: string): string | undefined {
  // A sixth field would be ambiguous: croner reads it as leading seconds, and EventBridge users mean a trailing year.
  if (cron.trim().split(/\s+/).length !== 5) return 'it needs five fields';
  try {
    return new Cron(cron.trim()).nextRun() ? undefined : 'that date never comes';
  } catch (error) {
    return messageOf(error).replace(/^CronPattern: |\.$/g, '');
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

function* checkWindow(entry: FleetEntry): Mistakes {
  if (!entry.window) return;
  const { cron, timezone } = entry.window;
  yield* required(entry, ['window', 'cron'], "'0 2 * * MON-THU'");
  yield* required(entry, ['window', 'duration'], '4h');
  const problem = cron && cronProblem(cron);
  if (problem) {
    const fix = 'Write minute, hour, day of month, month and day of week, as in "0 2 * * MON-THU".';
    yield { path: ['window', 'cron'], message: `cannot be "${cron}": ${problem}. ${fix}` };
  }
  if (timezone && !isTimeZone(timezone)) {
    const guess = nearest(timezone, Intl.supportedValuesOf('timeZone'));
    const fix = guess ? `Did you mean "${guess}"?` : 'Use an IANA name such as Europe/Berlin.';
    yield { path: ['window', 'timezone'], message: `names "${timezone}", which is no time zone. ${fix}` };
  }
}

/** `entry` is the fleet as written. `fleet` is the same with every default filled in, and durations in seconds. */
export function checkFleet(entry: FleetEntry, fleet: Fleet): Mistake[] {
  return [
    ...checkChoices(entry),
    ...checkSteps(entry),
    ...checkNumbers(fleet),
    ...checkVariables(fleet),
    ...checkWindow(entry),
  ];
}
