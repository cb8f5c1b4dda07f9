// The lint rule settings-invalid, for lines of ecs.config, Docker's daemon.json and /etc/fstab that their programs
// cannot use. A `Write` is text that the user data puts in a file, and it `replaces` the file if it empties it first.
// In that text, UNKNOWN_TEXT (`\0` in the patterns) stands for text that is known only on the instance.
import { type Boot, linesOf, UNKNOWN_TEXT, type Write } from './boot.ts';
import { type LintFinding, lintWarning } from './finding.ts';

const RULE = 'settings-invalid';
const KEEP_QUOTES = 'The shell drops quotes that are not themselves quoted: put the whole text in single quotes.';
/** https://github.com/aws/amazon-ecs-agent#environment-variables */
const TAKES_JSON =
  /^ECS_(?:INSTANCE_ATTRIBUTES|CONTAINER_INSTANCE_TAGS|AVAILABLE_LOGGING_DRIVERS|ENGINE_AUTH_DATA|RESERVED_PORTS(?:_UDP)?|AWSVPC_ADDITIONAL_LOCAL_ROUTES|VOLUME_PLUGIN_CAPABILITIES|LOG_OPTS)$/;

function isJson(text: string): boolean {
  try {
    // Something filled in later may stand between quotes or for a number.
    JSON.parse(text.replaceAll(UNKNOWN_TEXT, '0'));
    return true;
  } catch {
    return false;
  }
}

/** The agent takes all that follows the first `=` as the value. */
function agentMistake(line: string): string | undefined {
  const [, key = '', written = ''] = /^(ECS_\w+)=(.*)/.exec(line) ?? [];
  const value = written.replace(/^(["'])(.*)\1$/, '$2');
  if (/^export +ECS_(?!CLUSTER)|^ECS_(?!CLUSTER)\w+ +=/.test(line))
    return 'The agent reads only KEY=value, with no "export" and no spaces.';
  if (/^ *(?:\S+ +#|\S+ +ECS_\w+=)/.test(value) && !/^[[{]/.test(value))
    return `The agent takes the rest of this line as the value of ${key}. Give each setting and comment its own line.`;
  const isUnknown = /^\0|\$\{?\w|^[[{]\0/.test(value);
  if (!TAKES_JSON.test(key) || value === '' || isUnknown || isJson(value)) return undefined;
  return `${key} must be JSON on one line, and is not once it is in the file. ${KEEP_QUOTES}`;
}

export function mountMistake(type: string, options: string, isInFstab: boolean): string | undefined {
  const has = (option: string): boolean => options.split(',').some((given) => given.split('=')[0] === option);
  if (type !== 'efs' || options.includes(UNKNOWN_TEXT)) return undefined;
  if (isInFstab && !has('_netdev') && !has('noauto') && !has('x-systemd.automount'))
    return 'Without _netdev, the next boot mounts EFS before the network is up, and can hang. Add it to the options.';
  const optionNeedingTls = ['iam', 'accesspoint'].find(has);
  return optionNeedingTls && !has('tls')
    ? `The EFS option ${optionNeedingTls} works only with tls. Add it to the options.`
    : undefined;
}

function fstabMistake(line: string): string | undefined {
  const fields = line.split(/\s+/);
  if (line.startsWith('#')) return undefined;
  if (fields.length > 6 && !/[\0#]/.test(line))
    return 'An fstab line has six fields, and this has more. Take the spaces out of its options.';
  return mountMistake(fields[2] ?? '', fields[3] ?? '', true);
}

function lineCheckOf(path: string): ((line: string) => string | undefined) | undefined {
  if (path === '/etc/fstab') return fstabMistake;
  return path.endsWith('/ecs.config') ? agentMistake : undefined;
}

function* checkLines({ path, source, replaces, stage }: Write): Generator<LintFinding> {
  if (path === '/etc/fstab' && replaces && stage !== 'write_files') {
    yield lintWarning(
      RULE,
      source.lineOf(0),
      'This replaces /etc/fstab, and with it the AMI\'s own mounts. Append with ">>".',
    );
  }
  const check = lineCheckOf(path);
  for (const { text, line } of check ? linesOf(source) : []) {
    const message = check?.(text.trim());
    if (message) yield lintWarning(RULE, line, message);
  }
}

export function checkSettings({ writes, calls }: Boot): LintFinding[] {
  // A file that is edited afterwards, or put together from a filter's output, is not what was written.
  const edited = new Set(
    calls.filter(({ name }) => ['sed', 'perl', 'envsubst'].includes(name)).flatMap(({ args }) => args),
  );
  const known = writes.filter(({ path }) => !edited.has(path));
  const findings = known.flatMap((write) => [...checkLines(write)]);
  const docker = known.filter(({ path }) => path === '/etc/docker/daemon.json');
  const lastOverwrite = docker.findLastIndex(({ replaces }) => replaces);
  const pieces = docker.slice(Math.max(0, lastOverwrite));
  const text = pieces.map(({ source }) => source.text).join('\n');
  if (
    text.trim() !== '' &&
    !text.includes(UNKNOWN_TEXT) &&
    !pieces.some(({ conditional }) => conditional) &&
    !isJson(text)
  ) {
    const message = `Docker does not start with a daemon.json that is not JSON. ${KEEP_QUOTES}`;
    findings.push(lintWarning(RULE, pieces[0]?.source.lineOf(0) ?? 1, message));
  }
  return findings;
}
