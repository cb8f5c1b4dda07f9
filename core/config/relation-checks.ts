// The fleet file's rules that involve several fleets. No two may share a group, or the SSM parameter to which they
// `publish` their proven AMI. And `after`, which lists the fleets that must prove an AMI first, must be an order that
// can be met.

import type { Fleet } from '../model/fleet.ts';
import type { Mistake } from './mistake.ts';
import { suggest } from './wording.ts';

function groupKey({ group }: Fleet): string {
  return 'name' in group ? group.name : JSON.stringify(Object.entries(group.tags).sort());
}

function* checkUnique(
  fleets: Fleet[],
  key: string,
  identify: (fleet: Fleet) => string | undefined,
  fix: string,
): Generator<Mistake> {
  const owners = new Map<string, string>();
  for (const fleet of fleets) {
    const identity = identify(fleet);
    if (!identity) continue;
    const owner = owners.get(identity);
    if (owner === undefined) owners.set(identity, fleet.name);
    else yield { path: ['fleets', fleet.name, key], message: `is ${identity}, as in the fleet "${owner}". ${fix}` };
  }
}

/** Finding a similar name takes a pass over all names, so only the first few unknown names get a suggestion. */
const MAX_SUGGESTIONS = 20;

function* checkPredecessorsExist(fleets: Fleet[], names: string[]): Generator<Mistake> {
  const known = new Set(names);
  let suggestions = 0;
  for (const { name, after } of fleets) {
    for (const [index, { fleet }] of after.entries()) {
      if (known.has(fleet)) continue;
      const hint = suggestions++ < MAX_SUGGESTIONS ? ` ${suggest(fleet, names)}` : '';
      yield { path: ['fleets', name, 'after', index], message: `names "${fleet}", which is no fleet here.${hint}` };
    }
  }
}

/** For each fleet or environment, the names in its `after`. */
type Order = ReadonlyMap<string, readonly string[]>;

/**
 * A topological sort, which repeatedly removes the names that wait for nothing. Those that remain are in a cycle or
 * wait for one, and are returned with what they wait for.
 */
function blockedByCycle(order: Order): Map<string, Set<string>> {
  const followers = new Map([...order.keys()].map((name): [string, string[]] => [name, []]));
  const waiting = new Map<string, Set<string>>();
  for (const [name, after] of order) {
    const predecessors = new Set(after.filter((other) => followers.has(other)));
    waiting.set(name, predecessors);
    for (const predecessor of predecessors) followers.get(predecessor)?.push(name);
  }
  const free = [...waiting].filter(([, predecessors]) => predecessors.size === 0).map(([name]) => name);
  for (const name of free) {
    waiting.delete(name);
    for (const follower of followers.get(name) ?? []) {
      waiting.get(follower)?.delete(name);
      if (waiting.get(follower)?.size === 0) free.push(follower);
    }
  }
  return waiting;
}

export function* checkCycles(kind: 'fleet' | 'environment', order: Order): Generator<Mistake> {
  const blocked = blockedByCycle(order);
  const seen = new Set<string>();
  // Every blocked name waits for another, so following those links leads into a cycle, or to a name already seen.
  for (let name of blocked.keys()) {
    const trail: string[] = [];
    while (!seen.has(name)) {
      seen.add(name);
      trail.push(name);
      const [predecessor] = blocked.get(name) ?? [];
      name = predecessor ?? name;
    }
    if (!trail.includes(name)) continue;
    const cycle = [...trail.slice(trail.indexOf(name)), name].join(' -> ');
    const message = `makes a cycle (${cycle}), in which no ${kind} can go first. Remove one of its links.`;
    yield { path: [`${kind}s`, name, 'after'], message };
  }
}

/** `names` lists every fleet in the file, including those that are missing from `fleets` because they are invalid. */
export function checkRelations(fleets: Fleet[], names: string[]): Mistake[] {
  if (names.length === 0) {
    const example = '{ group: web-asg, image: { name: web-base-* } }';
    return [{ path: ['fleets'], message: `is empty. Add a fleet, for example "web: ${example}".` }];
  }
  return [
    ...checkUnique(fleets, 'group', groupKey, 'A group can belong to one fleet only.'),
    ...checkUnique(fleets, 'publish', (fleet) => fleet.publish, 'Give each fleet its own parameter.'),
    ...checkPredecessorsExist(fleets, names),
    ...checkCycles('fleet', new Map(fleets.map(({ name, after }) => [name, after.map(({ fleet }) => fleet)]))),
  ];
}
