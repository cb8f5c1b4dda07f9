// Repeats ECS reads whose reply is suspiciously empty. ECS is eventually consistent: a reply can be empty, or hold only
// `failures`, although what was asked for exists.
import { inBatches } from './batches.ts';

const MAX_ATTEMPTS = 4;

export function idOfArn(arn: string): string {
  return arn.slice(arn.lastIndexOf('/') + 1);
}

async function untilNotEmpty<Reply>(ask: () => Promise<Reply>, isEmpty: (reply: Reply) => boolean): Promise<Reply> {
  let reply = await ask();
  for (let attempts = 1; attempts < MAX_ATTEMPTS && isEmpty(reply); attempts++) reply = await ask();
  return reply;
}

/**
 * Describes resources whose IDs came from ECS itself. An empty reply is then likely stale, so it is requested again.
 */
export function describeListed<Item>(
  ids: readonly string[],
  size: number,
  describe: (batch: string[]) => Promise<Item[] | undefined>,
): Promise<Item[]> {
  return inBatches(ids, size, (batch) =>
    untilNotEmpty(
      () => describe(batch),
      (items) => !items?.length,
    ),
  );
}

export interface Page {
  arns?: string[];
  nextToken?: string;
}

/** IDs, a page at a time. An empty page is asked for again if it follows another, or if the caller expects something. */
export async function* pagesOfIds(
  list: (nextToken?: string) => Promise<Page>,
  expectsSome: boolean,
): AsyncGenerator<{ ids: string[]; isLast: boolean }> {
  let token: string | undefined;
  do {
    const mayBeEmpty = !expectsSome && token === undefined;
    const { arns = [], nextToken }: Page = await untilNotEmpty(
      () => list(token),
      (page) => !mayBeEmpty && !page.arns?.length && !page.nextToken,
    );
    token = nextToken;
    yield { ids: arns.map(idOfArn), isLast: !token };
  } while (token);
}
