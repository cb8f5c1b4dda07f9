// Splits user data as cloud-init does: into scripts, and the lines that cloud-config adds to /etc/fstab.
import { gunzipSync } from 'node:zlib';
import { parse as parseYaml } from 'yaml';

export interface Script {
  text: string;
  /** Whether cloud-init ends with an error if the script fails. It only logs the failure of a boothook. */
  failureCounts: boolean;
  isBoothook?: boolean;
}

export interface Parts {
  scripts: Script[];
  fstab: string[];
}

const MOST_BYTES = 2 ** 24;
/** What cloud-init puts in the fields that a `mounts` entry leaves out. */
const MOUNT_DEFAULTS = ['none', 'none', 'auto', 'defaults,nofail'];

export function decode(base64: string): string {
  const bytes = Buffer.from(base64, 'base64');
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes.toString();
  try {
    return gunzipSync(bytes, { maxOutputLength: MOST_BYTES }).toString();
  } catch {
    return ''; // cloud-init ignores what it cannot unpack.
  }
}

export function partsOf(userData: string): Parts {
  const all = documentsOf(userData.replaceAll('\r\n', '\n')).map(({ type, text }): Parts => {
    if (type === 'text/cloud-config' || /^\s*#cloud-config/.test(text)) return cloudConfigParts(text);
    const isBoothook = type === 'text/cloud-boothook' || /^\s*#cloud-boothook/.test(text);
    return { scripts: [{ text, failureCounts: !isBoothook, isBoothook }], fstab: [] };
  });
  return { scripts: all.flatMap(({ scripts }) => scripts), fstab: all.flatMap(({ fstab }) => fstab) };
}

function documentsOf(entity: string): { type?: string | undefined; text: string }[] {
  if (!/^(?:Content-[\w-]+|MIME-Version):/i.test(entity)) return [{ text: entity.replace(/^## *template:.*\n/, '') }];
  const [headers = '', ...rest] = entity.split('\n\n');
  const body = rest.join('\n\n');
  const boundary = /boundary="?([^";\n]+)/i.exec(headers)?.[1];
  if (boundary) {
    const parts = body.split(`--${boundary}`).slice(1);
    return parts.filter((part) => !part.startsWith('--')).flatMap((part) => documentsOf(part.trimStart()));
  }
  const text = /^Content-Transfer-Encoding: *base64/im.test(headers) ? decode(body).replaceAll('\r\n', '\n') : body;
  return [{ type: /^Content-Type: *([\w/-]+)/im.exec(headers)?.[1], text }];
}

function cloudConfigParts(text: string): Parts {
  const config = settingsIn(text);
  const listOf = (key: string): unknown[] => (Array.isArray(config[key]) ? config[key] : []);
  const scriptOf = (key: string): Script => ({
    text: listOf(key)
      .map((item) => [item].flat().join(' '))
      .join('\n'),
    failureCounts: true,
  });
  const files = listOf('write_files').map((file): Script => {
    const { content = '', encoding = '' } = Object(file) as Record<string, unknown>;
    return { text: /b(?:ase)?64/.test(`${encoding}`) ? decode(`${content}`) : `${content}`, failureCounts: false };
  });
  const fstab = listOf('mounts').map((entry) =>
    MOUNT_DEFAULTS.map((fallback, field) => (Array.isArray(entry) ? entry[field] : undefined) ?? fallback).join(' '),
  );
  return { scripts: [scriptOf('bootcmd'), ...files, scriptOf('runcmd')], fstab };
}

function settingsIn(text: string): Record<string, unknown> {
  try {
    return Object(parseYaml(text, { uniqueKeys: false, logLevel: 'error' }));
  } catch {
    return {}; // cloud-init ignores a cloud-config that does not parse.
  }
}
