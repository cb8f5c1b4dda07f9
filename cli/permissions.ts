import { loadDeployment } from '../core/config/load.ts';
import type { PolicyDocument, Statement } from '../infra/iam/statement.ts';
import { ANY_SITE, permissionsOf } from '../infra/permissions.ts';

export function permissions({ config, json }: { config: string; json?: boolean }): void {
  const deployment = loadDeployment(config);
  const roles = permissionsOf(deployment, ANY_SITE);
  if (json) {
    process.stdout.write(`${JSON.stringify(roles, null, 2)}\n`);
    return;
  }
  const boundary = `Permissions boundary on every role: ${deployment.permissionsBoundary ?? 'none'}`;
  const sections = Object.entries(roles).map(([role, document]) => describeRole(role, document));
  process.stdout.write(`${[...sections, boundary].join('\n\n')}\n`);
}

function describeRole(role: string, document: PolicyDocument): string {
  return `${role}\n${document.Statement.map(describeStatement).join('\n\n') || '  nothing'}`;
}

function describeStatement({ Effect, Action, Resource, Condition = {} }: Statement): string {
  const conditions = Object.entries(Condition).flatMap(([operator, tests]) =>
    Object.entries(tests).map(([key, values]) => `${key} ${operator} ${[values].flat().join(' | ')}`),
  );
  const rows = (label: string, values: string[]): string[] =>
    values.map((value, index) => `  ${(index === 0 ? label : '').padEnd(6)}${value}`);
  return [...rows(Effect.toLowerCase(), Action), ...rows('on', Resource), ...rows('if', conditions)].join('\n');
}
