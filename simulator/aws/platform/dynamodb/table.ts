import { type Item, invalid, sizeOf } from './items.ts';

const MAX_ITEM_BYTES = 400 * 1024;
const MAX_PARTITION_KEY_BYTES = 2048;
const MAX_SORT_KEY_BYTES = 1024;

/** A table's definition. The model supports only string partition keys and sort keys. */
export interface TableDefinition {
  name: string;
  partitionKey: string;
  sortKey: string;
}

/** A DynamoDB table. Items whose time to live has passed are kept, as DynamoDB may keep them for days. */
export class Table {
  readonly partitionKey: string;
  readonly sortKey: string;
  readonly #partitions = new Map<string, Map<string, Item>>();

  constructor({ partitionKey, sortKey }: TableDefinition) {
    this.partitionKey = partitionKey;
    this.sortKey = sortKey;
  }

  get(key: Item): Item | undefined {
    if (Object.keys(key).length !== 2) throw invalid('The provided key element does not match the schema');
    const [partition, sort] = this.#placeOf(key);
    return this.#partitions.get(partition)?.get(sort);
  }

  check(item: Item): void {
    if (sizeOf(item) > MAX_ITEM_BYTES) throw invalid('Item size has exceeded the maximum allowed size');
  }

  put(item: Item): void {
    const [partition, sort] = this.#placeOf(item);
    this.check(item);
    this.#partitions.set(partition, (this.#partitions.get(partition) ?? new Map()).set(sort, item));
  }

  delete(key: Item): void {
    const [partition, sort] = this.#placeOf(key);
    this.#partitions.get(partition)?.delete(sort);
  }

  /** The items of one partition, or of all, in key order. */
  items(partition?: string): Item[] {
    const partitions = partition === undefined ? [...this.#partitions.keys()] : [partition];
    return partitions
      .flatMap((name) => [...(this.#partitions.get(name)?.values() ?? [])])
      .map((item) => ({ item, position: this.positionOf(item) }))
      .sort((a, b) => Buffer.compare(a.position, b.position))
      .map(({ item }) => item);
  }

  /** DynamoDB orders strings by their UTF-8 bytes. */
  positionOf(item: Item): Buffer {
    return Buffer.from(this.#placeOf(item).join('\0'));
  }

  keyOf(item: Item): Item {
    const [partition, sort] = this.#placeOf(item);
    return { [this.partitionKey]: { S: partition }, [this.sortKey]: { S: sort } };
  }

  #placeOf(item: Item): [string, string] {
    return [keyText(item, this.partitionKey, MAX_PARTITION_KEY_BYTES), keyText(item, this.sortKey, MAX_SORT_KEY_BYTES)];
  }
}

function keyText(item: Item, name: string, longest: number): string {
  const text = item[name]?.S;
  if (!text || Buffer.byteLength(text) > longest) {
    throw invalid(
      `One or more parameter values were invalid: the key ${name} must be a string of 1 to ${longest} bytes`,
    );
  }
  return text;
}
