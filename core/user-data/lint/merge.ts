// Imitates for the lint how cloud-init merges several cloud-config parts. It merges them key by key, and unless a
// part's merge type says otherwise, its list replaces an earlier one.
import type { Boot } from './boot.ts';
import { lintWarning } from './finding.ts';

const APPEND = 'list(append)+dict(no_replace,recurse_list)+str()';

/**
 * Calls `read`, which adds a list's commands, writes and findings to `boot`, the lint's model of the user data. If the
 * list replaces an earlier one, what that one added is removed first.
 */
export function mergeList(boot: Boot, key: string, line: number, mergeType: string, read: () => void): void {
  const earlier = boot.lists.get(key) ?? [];
  const replaces = mergeType === '' || /dict[^+}]{0,100}\breplace/i.test(mergeType);
  const appends = !replaces && /(?:ap|pre)pend/i.test(mergeType) && /recurse_(?:array|list)/i.test(mergeType);
  if (earlier.length > 0 && !appends) {
    const loss = replaces ? 'replaces that of an earlier part' : 'is not added to that of an earlier part';
    const message = `This ${key} ${loss}, so items are lost. Give this part the merge type ${APPEND}.`;
    boot.findings.push(lintWarning('cloud-config-invalid', line, message));
  }
  if (replaces && earlier.length > 0) {
    const lost = new Set(earlier.splice(0));
    boot.calls = boot.calls.filter((call) => !lost.has(call));
    boot.writes = boot.writes.filter((write) => !lost.has(write));
    boot.findings = boot.findings.filter((finding) => !lost.has(finding));
  }
  // Remember what `read` adds, in case a later part replaces this list in turn.
  const lists = [boot.calls, boot.writes, boot.findings];
  const lengths = lists.map(({ length }) => length);
  read();
  boot.lists.set(key, earlier.concat(lists.flatMap((list, index): object[] => list.slice(lengths[index]))));
}
