import { expect, test } from 'vitest';
import { diagnoseHost, diagnoseLaunches } from '../../core/rollout/diagnosis/diagnose.ts';

const NOISE = '[    0.51] ACPI: error reading table\nCloud-init v. 22.2 running\n';

test.each([
  ['mount.nfs4: Connection timed out', 'Mounting EFS failed.'],
  ["mount: /srv: unknown filesystem type 'efs'.", 'no mount helper'],
  ['level=error msg="Unable to register" error="ClientException: Cluster not found."', 'cluster that does not exist'],
  ['AccessDeniedException: User: x is not authorized to perform: ecs:RegisterContainerInstance', 'lacks a permission'],
  ['Post "https://ecs.us-east-1.amazonaws.com/": dial tcp 192.0.2.1:443: i/o timeout', 'no route to ECS'],
  ['tar: write error: No space left on device', 'A disk is full.'],
])('the console line %j is recognised and quoted alone', (line, meaning) => {
  const message = diagnoseHost(
    'i-1',
    { code: 'never-registered', symptom: 'did not register' },
    `${NOISE}${line}\r\nlogin:`,
  );
  expect(message).toContain(meaning);
  expect(message.match(/^ {2}> .*/gm)).toEqual([`  > ${line}`]);
});

test('output that nothing recognises is quoted up to its end, without terminal codes', () => {
  const output = 'status: error\n\u001b[31mthe flux capacitor is missing\u001b[0m\n';
  expect(diagnoseHost('i-1', { code: 'boot-failed', symptom: 'did not boot', output }, NOISE)).toMatch(
    /^i-1 did not boot\.\n {2}> the flux capacitor is missing\nFix the user data/,
  );
});

const quoted = (message: string) => message.match(/(?<=^ {2}> ).*/gm);
const CAUSE = '[   3.10] setup[812]: Error: no value for the key';
const CONSEQUENCES = Array.from({ length: 20 }, (_, n) => `[DEPEND] Dependency failed for unit ${n}.`);

test.each([
  ['nothing else', undefined, []],
  ['the end of a log', 'Failed to start ecs.service', []],
  ['a consequence that is recognised', undefined, ['You are in emergency mode.']],
])("a console's first error is quoted first, beside %s", (_, output, more) => {
  const console = NOISE + [CAUSE, ...CONSEQUENCES, ...more].join('\n');
  const lines = quoted(diagnoseHost('i-1', { code: 'never-registered', symptom: 'did not register', output }, console));
  expect([lines[0], lines.at(-1)]).toEqual([CAUSE, output ?? more[0] ?? CONSEQUENCES.at(-1)]);
  expect(lines.length).toBeLessThanOrEqual(6);
});

test("a console's ordinary errors are no evidence against a task", () => {
  const symptom = { code: 'tasks-failing', symptom: 'crashed', output: 'app: exit code 1' } as const;
  expect(diagnoseHost('i-1', symptom, 'AccessDenied while fetching the motd')).not.toContain('permission');
});

test('a full disk is evidence against a task', () => {
  const symptom = { code: 'tasks-failing', symptom: 'crashed', output: 'app: exit code 1' } as const;
  expect(diagnoseHost('i-1', symptom, 'dockerd: No space left on device')).toContain('A disk is full.');
});

test.each([
  ['You have requested more vCPU capacity than your current vCPU limit of 32', /vCPU quota.*maxHealthyPercentage/s],
  ['20 instance(s) are already running. Launching EC2 instance failed.', /at a quota.*maxHealthyPercentage/s],
  [
    'Your Spot request price of 0.01 is lower than the minimum required Spot request fulfillment price',
    /maximum Spot price/,
  ],
  ['To use this product you need to accept terms and subscribe. Visit pp?sku=7kms1', /no subscription/],
  ['There is no Spot capacity available that matches your request.', /EC2 has no capacity/],
  ['Client.InvalidKMSKey.InvalidState: the key is in an incorrect state', /KMS key that/],
])('the failed launch %j is explained', (activity, advice) => {
  expect(diagnoseLaunches('web', activity)).toMatch(advice);
});
