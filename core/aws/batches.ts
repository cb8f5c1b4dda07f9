// Helpers for making many AWS calls: reading every page, limiting concurrency, and splitting a list that is too long
// for one call.
import pMap from 'p-map';

const CALLS_AT_ONCE = 10;

/** Every item of a paginator's pages. */
export async function collect<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

/**
 * Runs `call` for each item, a few at a time. A failure is thrown only after every call in flight has ended, because
 * Lambda would freeze an unfinished call and resume it in a later invocation.
 */
export async function forEachCall<Item, Result>(
  items: readonly Item[],
  call: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const failures: unknown[] = [];
  const results: Result[] = [];
  await pMap(
    items,
    async (item, index) => {
      if (failures.length > 0) return;
      try {
        results[index] = await call(item);
      } catch (error) {
        failures.push(error);
      }
    },
    { concurrency: CALLS_AT_ONCE },
  );
  if (failures.length > 0) throw failures[0];
  return results;
}

/**
 * Splits `items` for an operation that takes at most `size` at once, and joins the results. With no items it makes no
 * call, because AWS reads an empty list as "all", or rejects it.
 */
export async function inBatches<Item, Result>(
  items: readonly Item[],
  size: number,
  call: (batch: Item[]) => Promise<Result[] | undefined>,
): Promise<Result[]> {
  const batches = Array.from({ length: Math.ceil(items.length / size) }, (_, n) =>
    items.slice(n * size, (n + 1) * size),
  );
  return (await forEachCall(batches, call)).flatMap((results) => results ?? []);
}
