// Terraform's `csvdecode`. As in Terraform, each field is normalized to Unicode NFC.
import { fail } from '../failure.ts';
import { countWork } from '../limits.ts';
import { STRING } from '../values/types.ts';
import { normalize } from '../values/unicode.ts';
import { list, object, type Value } from '../values/value.ts';

const FIELD = /(?:"((?:[^"]|"")*)"|([^",\n]*))(,|\n|$)/y;

/** RFC 4180 as Go reads it: the first row names the columns, and empty lines are skipped. */
export function decodeCsv(text: string): Value {
  const [names, ...rows] = readRows(text.replace(/\r(?=\n|$)/g, ''));
  if (!names) return fail('The CSV has no header line.');
  if (new Set(names).size < names.length) fail('Two columns of the CSV have the same name.');
  const records = rows.map((row, index) => {
    if (row.length !== names.length) fail(`Row ${index + 1} has ${row.length} fields; the header has ${names.length}.`);
    return object(names.map((name, column) => [name, row[column] ?? '']));
  });
  return list({ kind: 'object', attributes: new Map(names.map((name) => [name, STRING])) }, records);
}

function readRows(text: string): string[][] {
  const rows: string[][] = [];
  let row: string[] = [];
  FIELD.lastIndex = 0;
  while (FIELD.lastIndex < text.length || row.length > 0) {
    // Each field counts against the template's limit on evaluation steps.
    countWork(2);
    const [field, quoted, plain = '', end] = FIELD.exec(text) ?? fail('The CSV has a stray or unclosed quote.');
    if (field === '\n' && row.length === 0) continue;
    row.push(normalize(quoted?.replaceAll('""', '"') ?? plain));
    if (end !== ',') {
      rows.push(row);
      row = [];
    }
  }
  return rows;
}
