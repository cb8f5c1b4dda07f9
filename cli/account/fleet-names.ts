const LONGEST = 28;

/** Gives each group a fleet name of its own. They are short, since they get typed in chat. */
export function nameFleets<Named extends { name: string }>(groups: Named[]): [name: string, group: Named][] {
  // "all" means every fleet in chat, and every object has a "constructor".
  const taken = new Set(['all', 'constructor']);
  return groups.map((group) => {
    const words: string[] = group.name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    if (words.length > 1 && words.at(-1) === 'asg') words.pop();
    if (!/^[a-z]/.test(words[0] ?? '')) words.unshift('fleet');
    const base = words.join('-').slice(0, LONGEST).replace(/-$/, '');
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return [name, group];
  });
}
