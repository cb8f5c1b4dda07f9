// The lint rules cluster-missing and cluster-mismatch, which work out the ECS cluster that the agent will join. A
// `Boot` lists the user data's commands and file writes. In it, UNKNOWN_TEXT (`\0` in the patterns) stands for text
// that is known only on the instance.
import { posix } from 'node:path';
import {
  type Boot,
  type ClusterSetting,
  type CommandCall,
  linesOf,
  STAGES,
  UNKNOWN_TEXT,
  withoutComments,
} from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';
import { LINUX_AGENT_CONFIG } from './windows.ts';

const CONFIG = '/etc/ecs/ecs.config';

const HOW_TO_SET: Record<Boot['platform'], (cluster: string) => string> = {
  linux: (cluster) => `Add: echo ECS_CLUSTER=${cluster} >> ${CONFIG}`,
  windows: (cluster) => `Add: Initialize-ECSAgent -Cluster ${cluster}`,
  bottlerocket: (cluster) => `Add cluster = "${cluster}" under [settings.ecs].`,
};

interface Outcome {
  /** Every value that may be the last one set. */
  settings: ClusterSetting[];
  /** The line that replaced the file after the cluster was written to it. */
  erasedAt?: number;
}

function mayBeConfig(path: string): boolean {
  const plain = posix.normalize(path).replace(/\/$/, '');
  return [CONFIG, '/etc/ecs', 'ecs.config', '/var/lib/ecs/ecs.config'].includes(plain) || path.includes(UNKNOWN_TEXT);
}

/** The agent splits each line at its first `=`, and the last line for a key wins. */
function replayConfig({ writes }: Boot): Outcome {
  let outcome: Outcome = { settings: [] };
  const inOrder = writes.toSorted((a, b) => STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage));
  for (const { path, source, replaces, conditional } of inOrder.filter((write) => mayBeConfig(write.path))) {
    const isKnown = !path.includes(UNKNOWN_TEXT) || path.endsWith('/ecs.config');
    if (replaces && isKnown && !conditional && outcome.settings.length > 0) {
      outcome = { settings: [], erasedAt: source.lineOf(0) };
    }
    for (const { text, line } of linesOf(source)) {
      const value = /^\s*ECS_CLUSTER=(.*)/.exec(text)?.[1];
      if (value !== undefined) {
        if (!conditional) outcome.settings = [];
        outcome.settings.push({ value: value.trim().replace(/^(["'])(.*)\1$/, '$2'), line, conditional });
      } else if (isKnown && text.trimStart().startsWith(UNKNOWN_TEXT))
        outcome.settings.push({ value: UNKNOWN_TEXT, line });
    }
  }
  return outcome;
}

/** Commands that do not edit ecs.config in place: they leave it as it is, or their output is among the `writes`. */
const READS_OR_KNOWN_WRITES =
  /^(?:cat|tee|echo|printf|e?grep|test|\[|chmod|chown|touch|ls|head|tail|source|\.|logger|mkdir|rm|(?:ba)?sh|su)$/;
/** These run code that lint cannot see. */
const RUNS_UNSEEN_CODE = /^(?:(?:ba)?sh|ansible\S*|cfn-init|chef-\w+|puppet|salt-call|\S+\.(?:sh|py))$/;

/**
 * The cluster that a command sets by editing ecs.config in place, as sed does, or by starting the agent's container.
 * Its `guard` is the condition under which it runs, if any.
 */
function settingOf({ name, args, line, guard }: CommandCall): ClusterSetting[] {
  const text = args.join(' ');
  const edits =
    !READS_OR_KNOWN_WRITES.test(name) && /ecs\.config(?![\w.])/.test(text) && !/^(?:cp|mv|aws|curl|wget)$/.test(name);
  if (!edits && !['docker', 'podman'].includes(name)) return [];
  // The lookahead skips an old value that a sed expression deletes or replaces.
  const value = [...text.matchAll(/ECS_CLUSTER=([\w\0-]+)(?![\w\0-]|\/d\b|\/[^/]*\/g? )/g)].at(-1)?.[1];
  if (value !== undefined) return [{ value, line, conditional: guard !== undefined }];
  const mayChangeIt = edits
    ? !/\bECS_(?!CLUSTER)/.test(text)
    : text.includes('--env-file') && text.includes('ecs-agent');
  return mayChangeIt ? [{ value: UNKNOWN_TEXT, line }] : [];
}

/** Whether code that the lint cannot follow (`unread`), or a unit or script that runs later, may set the cluster. */
function maySetElsewhere({ unread, writes, platform }: Boot): boolean {
  const effective = platform === 'windows' ? unread.map((text) => text.replace(LINUX_AGENT_CONFIG, '')) : unread;
  if (
    effective.some((text) => text === UNKNOWN_TEXT || /ECS_CLUSTER|Initialize-ECSAgent +@/.test(withoutComments(text)))
  ) {
    return true;
  }
  return writes.some(({ path, source }) => {
    const code = mayBeConfig(path) ? '' : withoutComments(source.text);
    return code.includes('ECS_CLUSTER') && /ecs\.config|Environment=|ecs-agent/.test(code);
  });
}

function outcomeOf(boot: Boot): Outcome {
  const { settings, erasedAt } = replayConfig(boot);
  // `boot.clusters` holds the settings of Windows and Bottlerocket, which have no ecs.config.
  const overrides = [...boot.calls.flatMap(settingOf), ...boot.clusters];
  // An edit overrules the lines written to ecs.config only if it is certain to run, and comes after them.
  const lastLine = Math.max(0, ...overrides.filter(({ conditional }) => !conditional).map(({ line }) => line));
  const all = [...overrides, ...settings.filter(({ line }) => line > lastLine)];
  return { settings: all.length === 0 && maySetElsewhere(boot) ? [{ value: UNKNOWN_TEXT, line: 1 }] : all, erasedAt };
}

export function namesCluster(boot: Boot): boolean {
  return outcomeOf(boot).settings.length > 0;
}

/** The finding for user data that sets no cluster. It is an error only if the `current` user data does set one. */
function missing(boot: Boot, erasedAt?: number, cluster?: string, current?: Boot): LintFinding[] {
  const currentSetting = current && outcomeOf(current).settings.at(-1);
  if (cluster === 'default' || (!cluster && (!currentSetting || currentSetting.value === UNKNOWN_TEXT))) return [];
  const what = erasedAt ? `This replaces ${CONFIG}, and its ECS_CLUSTER line with it` : 'Nothing sets ECS_CLUSTER';
  const fix = erasedAt
    ? 'Append with ">>" instead.'
    : HOW_TO_SET[boot.platform](cluster ?? currentSetting?.value ?? '');
  const result = 'the agent joins the cluster "default"';
  const runs = ({ calls }: Boot): string[] =>
    calls.filter(({ name }) => RUNS_UNSEEN_CODE.test(name)).map(({ name, args }) => [name, ...args].join(' '));
  const before = new Set(current && runs(current));
  // If the new user data runs a script that the current one does not, the setting may have moved there, so only warn.
  if (currentSetting && runs(boot).every((command) => before.has(command))) {
    return [
      lintError('cluster-missing', erasedAt ?? 1, `${what}. The current user data does; without it ${result}. ${fix}`),
    ];
  }
  return [lintWarning('cluster-missing', erasedAt ?? 1, `${what}, so ${result} unless the AMI names another. ${fix}`)];
}

export function checkClusterSetting(boot: Boot, cluster?: string, current?: Boot): LintFinding[] {
  const { settings, erasedAt } = outcomeOf(boot);
  const last = settings.at(-1);
  if (!last) return missing(boot, erasedAt, cluster, current);
  const substitutes = boot.calls.some(({ name }) => name === 'envsubst');
  const mayMatch = ({ value }: ClusterSetting): boolean =>
    value.includes(UNKNOWN_TEXT) ||
    (substitutes && value.includes('$')) ||
    (value.replace(/^arn:.*:cluster\//, '') || 'default') === cluster;
  if (!cluster || settings.some(mayMatch)) return [];
  const message =
    `This sets the cluster to "${last.value}", but the fleet's is "${cluster}", so new instances would never join it. ` +
    "Write ${cluster_name} in a template, or correct the fleet's cluster.";
  const isCertain =
    settings.some(({ conditional }) => !conditional) && (boot.clusters.length > 0 || !maySetElsewhere(boot));
  return [(isCertain ? lintError : lintWarning)('cluster-mismatch', last.line, message)];
}
