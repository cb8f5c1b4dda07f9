// Turns a group's user data into a template that renders to the same bytes.
import { isUtf8 } from 'node:buffer';
import type { FileSystem } from '../../core/aws/file-systems.ts';
import { InputError } from '../../core/model/errors.ts';
import { contentOf, isGzip } from '../../core/user-data/content.ts';
import { lintUserData } from '../../core/user-data/lint/index.ts';
import { escapeTemplate, renderTemplate } from '../../core/user-data/template/index.ts';

export interface UserDataDraft {
  /** The fleet's `discover` and `userData` keys, where they apply. */
  keys: Record<string, unknown>;
  file?: { path: string; content: string };
  notes: string[];
}

export function draftUserData(
  fleet: string,
  bytes: Uint8Array,
  cluster: string | undefined,
  fileSystems: FileSystem[],
): UserDataDraft {
  if (bytes.length === 0) return { keys: {}, notes: [] };
  const findings = lintUserData(bytes, { cluster });
  // User data with a secret is not copied: a template gets committed and deployed, which would spread the secret.
  const secret = findings.find(({ rule }) => rule === 'secret');
  if (secret) {
    const note = `Its user data was not copied, because line ${secret.line} seems to hold a secret. Every refresh keeps it as it is.`;
    return { keys: {}, notes: [note] };
  }
  const content = Buffer.from(contentOf(bytes));
  const text = content.toString();
  const mounted = fileSystems.filter(({ id }) => new RegExp(`\\b${id}\\b`).test(text));
  const lookups = mounted.map((system, index) => ({
    variable: index === 0 ? 'efs_id' : `efs_id_${index + 1}`,
    ...system,
  }));

  let template = escapeTemplate(text);
  for (const { id, variable } of lookups)
    template = template.replace(new RegExp(`\\b${id}\\b`, 'g'), () => `\${${variable}}`);
  if (cluster)
    template = template.replace(new RegExp(`(?<=ECS_CLUSTER=["']?)${cluster}(?![\\w-])`, 'g'), () => '${cluster_name}');
  const variables = {
    cluster_name: cluster ?? '',
    ...Object.fromEntries(lookups.map(({ variable, id }) => [variable, id])),
  };
  if (!isUtf8(content) || !rendersTo(text, template, variables)) {
    return { keys: {}, notes: ['No template gives exactly its user data, so every refresh keeps that as it is.'] };
  }

  // This user data boots today's instances, so its lint errors must not block a later change to it.
  const errors = [...new Set(findings.flatMap(({ rule, severity }) => (severity === 'error' ? [rule] : [])))];
  const path = `user-data/${fleet}.tpl`;
  const discover = lookups.map(({ variable, id, creationToken }) => [
    variable,
    { efs: creationToken ? { creationToken } : { id } },
  ]);
  return {
    keys: {
      discover: discover.length > 0 ? Object.fromEntries(discover) : undefined,
      userData: {
        template: path,
        gzip: isGzip(bytes) || undefined,
        ignoreLint: errors.length > 0 ? errors : undefined,
      },
    },
    file: { path, content: template },
    notes: findings.map(({ rule, line, message }) => `${path}:${line} (${rule}): ${message}`),
  };
}

function rendersTo(expected: string, template: string, variables: Record<string, string>): boolean {
  try {
    return renderTemplate(Buffer.from(template), 'template', variables) === expected;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}
