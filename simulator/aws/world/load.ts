import { readFileSync, statSync } from 'node:fs';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { parseWorld, WorldError } from './parse.ts';
import type { World, WorldProblem } from './schema.ts';

const MOST_MEGABYTES = 16;

/** Reads a world file, YAML or JSON. */
export function loadWorld(file: string): World {
  const lineCounter = new LineCounter();
  const place = (offset: number): string => `${file}:${Math.max(1, lineCounter.linePos(offset).line)}`;
  const document = parseDocument(readText(file), { lineCounter, merge: true, prettyErrors: false, logLevel: 'silent' });
  const [error] = document.errors;
  if (error) throw new WorldError(`${place(error.pos[0])}: not valid YAML or JSON: ${error.message}`);
  const value: unknown = attempt(
    () => document.toJS({ maxAliasCount: 10_000 }),
    (reason) => `${place(0)}: its aliases cannot be expanded (${reason}); write the values out`,
  );
  return parseWorld(value, (path) => place(offsetOf(document, path)));
}

function readText(file: string): string {
  const unreadable = (reason: string): string => `${file}: cannot be read (${reason}); check the path`;
  if (attempt(() => statSync(file), unreadable).size > MOST_MEGABYTES * 2 ** 20)
    throw new WorldError(`${file}: is over the limit of ${MOST_MEGABYTES} MB; keep only the groups to rehearse`);
  const bytes = attempt(() => readFileSync(file), unreadable);
  return attempt(
    () => new TextDecoder('utf-8', { fatal: true }).decode(bytes),
    () => `${file}:1: is not UTF-8 (Windows PowerShell writes UTF-16); save it as UTF-8`,
  );
}

function attempt<T>(action: () => T, explain: (reason: string) => string): T {
  try {
    return action();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new WorldError(explain(code ?? message), { cause });
  }
}

/** Where the path's last key stands or, if it is missing, the nearest thing that holds it. */
function offsetOf(document: Document, path: WorldProblem['path']): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const mark = pair?.key ?? node;
    if (isNode(mark)) offset = mark.range?.[0] ?? offset;
  }
  return offset;
}
