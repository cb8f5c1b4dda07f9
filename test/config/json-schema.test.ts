import { expect, test } from 'vitest';
import * as z from 'zod';
import { fleetFileSchema } from '../../core/config/schema.ts';

test('the shipped JSON Schema is current (run this test with --update to write it)', async () => {
  const generated = z.toJSONSchema(fleetFileSchema, { target: 'draft-7', io: 'input' });
  const text = `${JSON.stringify({ title: 'fleet-refresh fleet file', ...generated }, null, 2)}\n`;
  await expect(text).toMatchFileSnapshot('../../schema/fleets.schema.json');
});
