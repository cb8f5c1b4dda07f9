// Reads what user data would do. Nothing is executed, and none of the service's own parsing is used.
import { parse as parseToml } from 'smol-toml';
import { lastName } from '../world/names.ts';
import { type Commands, commandsOf } from './user-data-commands.ts';
import { decode, partsOf } from './user-data-parts.ts';

export type OperatingSystem = 'linux' | 'windows' | 'bottlerocket';

export interface Intent extends Commands {
  os: OperatingSystem;
  cluster: string | undefined;
  /**
   * The EFS file systems that the user data names, by ID. The value is the zone or address of the mount target, if the
   * mount names one.
   */
  fileSystems: Map<string, string | undefined>;
  drainsOnSpotNotice: boolean;
  /** The custom attributes that it gives the ECS agent. */
  attributes: Map<string, string>;
  /**
   * How EC2Launch v2 runs the user data: XML in a detached process, YAML 1.1 before the SSM agent starts, and the rest
   * inline after it.
   */
  launchMode?: 'detached' | 'before-ssm' | 'inline';
}

const CLUSTER_SETTINGS = [
  /ECS_CLUSTER=\\?["']?([$\w{}:/-]+)/g,
  /Initialize-ECSAgent\b(?:`\r?\n|.)*?[-\u2013-\u2015]Cluster\s+["'\u2018-\u201E]?([$\w{}:/-]+)/gi,
  /SetEnvironmentVariable\(\s*["'\u2018-\u201E]ECS_CLUSTER["'\u2018-\u201E]\s*,\s*["'\u2018-\u201E]?([$\w{}:/-]+)/gi,
];
/** A base64 MIME part, and a cloud-config file whose content is base64. */
const ENCODED_PARTS = [
  /^Content-Transfer-Encoding: *base64\r?\n(?:.+\r?\n)*\r?\n([A-Za-z0-9+/=\r\n]+)/gim,
  /\bcontent"?: *(?:!!binary *)?[|"']?\s*([A-Za-z0-9+/]{16,}={0,2})["']?\r?$/gm,
];

export function intentOf(base64: string): Intent {
  const text = ENCODED_PARTS.reduce(
    (whole, part) => whole.replace(part, (_, encoded: string) => `${decode(encoded)}\n`),
    decode(base64),
  ).replace(/^[ \t]*#.*$/gm, '');
  const fileSystems = fileSystemsIn(text);
  const drainsOnSpotNotice = /enable[_-]spot[_-]instance[_-]draining\W+true/i.test(text);
  const attributes = attributesIn(text);
  if (/^\[?settings[.\]]/m.test(text) && !decode(base64).startsWith('#!'))
    return {
      os: 'bottlerocket',
      cluster: tomlCluster(text),
      mounts: [],
      boothookMounts: [],
      fileSystems,
      drainsOnSpotNotice,
      attributes,
    };
  const setting = CLUSTER_SETTINGS.flatMap((pattern) => [...text.matchAll(pattern)]).at(-1)?.[1];
  const cluster = setting && lastName(valueIn(text, setting));
  return {
    os: /^\s*<(powershell|script)>/i.test(text) ? 'windows' : 'linux',
    cluster,
    ...commandsOf(partsOf(decode(base64))),
    fileSystems,
    drainsOnSpotNotice,
    attributes,
    launchMode: launchModeOf(text),
  };
}

/**
 * The EFS file systems that the text names, with any zone or address:
 * https://docs.aws.amazon.com/efs/latest/ug/mounting-one-zone.html
 */
function fileSystemsIn(text: string): Intent['fileSystems'] {
  const lines = valueIn(text, text)
    .replace(/\\\r?\n/g, '')
    .split('\n');
  const found: Intent['fileSystems'] = new Map();
  for (const line of lines) {
    const [, option, prefix] = /\b(?:az|mounttargetip)=["']?([\w.-]+)|\b([a-z-]+\d[a-z])\.fs-/.exec(line) ?? [];
    for (const id of line.match(/\bfs-[0-9a-f]{8,40}\b/g) ?? []) found.set(id, option ?? prefix ?? found.get(id));
  }
  return found;
}

function launchModeOf(text: string): NonNullable<Intent['launchMode']> {
  if (/^version: *["']?1\.1\b/m.test(text)) return 'before-ssm';
  const isXml = !/^version:/m.test(text) && /<(powershell|script)>/i.test(text);
  return (isXml ? !/<detach>\s*false/i.test(text) : /^[ -]*detach: *true/m.test(text)) ? 'detached' : 'inline';
}

/** Follows `$name` to a plain assignment in the same script. */
function valueIn(script: string, word: string): string {
  return word.replace(/\$\{?(\w+)\}?/g, (reference, name: string) => {
    return new RegExp(`\\b${name} *= *["']?([\\w:/-]+)`).exec(script)?.[1] ?? reference;
  });
}

function tomlCluster(text: string): string | undefined {
  try {
    return (parseToml(text) as { settings?: { ecs?: { cluster?: string } } }).settings?.ecs?.cluster;
  } catch {
    return undefined; // Bottlerocket applies no setting from a file that does not parse.
  }
}

/** The JSON of `ECS_INSTANCE_ATTRIBUTES`, however the shell quotes it, or Bottlerocket's table of them. */
function attributesIn(text: string): Intent['attributes'] {
  const json = [...text.matchAll(/ECS_INSTANCE_ATTRIBUTES\W*?\{(.*)\}/g)].at(-1)?.[1];
  const table = /^\[settings\.ecs\.instance-attributes\]([^[]*)/m.exec(text)?.[1];
  const pairs = valueIn(text, json ?? table ?? '').matchAll(/([\w./-]+)[\\"']*\s*[:=]\s*[\\"']+([^\\"']*)/g);
  return new Map([...pairs].map(([, name = '', value = '']) => [name, value]));
}
