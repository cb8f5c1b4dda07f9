// A fleet's `after` makes it take only AMIs that an earlier fleet or environment has proven. This warns of such a rule
// that can never be met, because the earlier fleet will never prove the AMI that the later one waits for. The later
// fleet would wait for ever, and nothing would fail.
import type { Deployment, Fleet, ImageRule } from '../model/fleet.ts';

/** `deployments` are those of one fleet file. An earlier environment that is not among them is not judged. */
export function warnOfUnmetAfter(deployments: readonly Deployment[]): string[] {
  return deployments.flatMap(({ fleets }) =>
    fleets.flatMap((fleet) => [
      ...whyAfterIsNeverMet(fleet, fleets),
      ...(fleet.afterEnvironments ?? []).flatMap(({ name }) => {
        const there = deployments.find(({ environment }) => environment?.name === name);
        const earlier = there?.fleets.find((other) => other.name === fleet.name);
        // A copy of an AMI may have any name, so the image rules of two environments need not agree.
        const why = earlier && whyNeverProves(earlier);
        return why ? `Fleet ${fleet.name} comes after the environment ${name}, where it ${why}.` : [];
      }),
    ]),
  );
}

export function whyAfterIsNeverMet(fleet: Fleet, fleets: readonly Fleet[]): string[] {
  return fleet.after.flatMap((rule) => {
    const earlier = fleets.find(({ name }) => name === rule.fleet);
    if (!earlier) return [];
    // A fleet with `follow` has no image rule to compare: it takes whichever AMI another tool puts in its template.
    const difference = fleet.follow || earlier.follow ? undefined : howRulesDiffer(fleet.image, earlier.image);
    const why = difference ? `${difference}, and a proof counts only for the very same AMI` : whyNeverProves(earlier);
    return why ? `Fleet ${fleet.name} comes after ${earlier.name}, which ${why}.` : [];
  });
}

/** `acceptWeakProof` lets a fleet roll out although nothing can check its hosts, and the AMI then stays unproven. */
function whyNeverProves({ rollout, cluster }: Fleet): string | undefined {
  return rollout.acceptWeakProof && !cluster
    ? 'sets acceptWeakProof, and proves no AMI for as long as nothing can check its hosts'
    : undefined;
}

function howRulesDiffer(later: ImageRule, earlier: ImageRule): string | undefined {
  const differ = (key: 'parameter' | 'pipeline'): boolean =>
    !!later[key] && !!earlier[key] && later[key] !== earlier[key];
  if (differ('pipeline')) return `takes its AMIs from another pipeline (${earlier.pipeline})`;
  if (differ('parameter')) return `takes its AMIs from another parameter (${earlier.parameter})`;
  if (later.name && earlier.name && !mayMatchSameName(later.name, earlier.name))
    return `takes AMIs of other names (${earlier.name})`;
  const tag = Object.entries(earlier.tags ?? {}).find(([key, value]) => (later.tags?.[key] ?? value) !== value);
  return tag && `takes AMIs with another ${tag[0]} tag (${tag[1]})`;
}

/** Goes by the text before the first wildcard and after the last, which is where such patterns differ in practice. */
function mayMatchSameName(a: string, b: string): boolean {
  const [[startA = '', ...restA], [startB = '', ...restB]] = [a.split(/[*?]/), b.split(/[*?]/)];
  const [endA, endB] = [restA.at(-1) ?? startA, restB.at(-1) ?? startB];
  if (restA.length === 0 && restB.length === 0) return a === b;
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}
