import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { InputError } from '../../core/model/errors.ts';
import { deploymentFrom } from '../../core/planning/deployment.ts';
import { EVERY_FEATURE, everyFeature, propertiesOf, templateOf } from './support.ts';

const REFERENCE = '{{resolve:secretsmanager:db}}';

/** Copies of `value`, each with the reference added to one of its strings or keys. */
function withReference(value: unknown): unknown[] {
  if (typeof value === 'string') return [value + REFERENCE];
  if (Array.isArray(value)) return value.flatMap((item, n) => withReference(item).map((each) => value.with(n, each)));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    { ...value, [key + REFERENCE]: item },
    ...withReference(item).map((each) => ({ ...value, [key]: each })),
  ]);
}

test('no text of the fleet file reaches the template as a dynamic reference', () => {
  const file = parse(readFileSync(EVERY_FEATURE, 'utf8'));
  file.fleets.shop.launchTemplate = { tags: { app: 'shop' } };
  file.fleets.edge.launchTemplate = file.fleets.batch.launchTemplate = 'lt-0123abcd';
  file.fleets.edge.image = { name: 'edge-*' };
  const accepted = withReference(file).flatMap((variant) => {
    try {
      return [deploymentFrom(variant, '.')];
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
  // A step's command and an AMI's name may hold anything, since they travel in the layer.
  expect(accepted).toHaveLength(2);
  for (const deployment of accepted) expect(JSON.stringify(templateOf(deployment))).not.toContain('{{resolve');
});

test("the API's access log is under /aws/vendedlogs/", () => {
  const names = propertiesOf(templateOf(everyFeature), 'AWS::Logs::LogGroup').map((logs) => logs.LogGroupName);
  expect(names.filter((name) => !name.startsWith('/aws/lambda/'))).toEqual(['/aws/vendedlogs/fleet-refresh/api']);
});

test("an upgrade that renames the API's log group keeps the old one", () => {
  const resources = Object.values(templateOf(everyFeature).Resources);
  const logs = resources.find(({ Properties }) => Properties?.LogGroupName?.startsWith?.('/aws/vendedlogs/'));
  expect(logs).toMatchObject({ UpdateReplacePolicy: 'Retain', DeletionPolicy: 'Delete' });
});
