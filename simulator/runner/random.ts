import crypto, { type UUID } from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';

/** Returns a random number from 0 up to 1. Each stream has its own sequence. */
export type Random = (stream: string) => number;

export function seededRandom(seed: number): Random {
  const states = new Map<string, number>();
  return (stream) => {
    const previous =
      states.get(stream) ?? crypto.createHash('sha256').update(`${seed} ${stream}`).digest().readInt32BE();
    // A Weyl sequence through MurmurHash3's finaliser.
    const state = (previous + 0x9e3779b9) | 0;
    states.set(stream, state);
    const once = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
    return ((twice ^ (twice >>> 16)) >>> 0) / 2 ** 32;
  };
}

export function uuidFrom(random: Random, stream: string): UUID {
  const hex = (digits: number): string =>
    Math.floor(random(stream) * 16 ** digits)
      .toString(16)
      .padStart(digits, '0');
  return `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(6)}${hex(6)}`;
}

/**
 * Seeds Math.random and randomUUID, which the service and the SDK use, for the whole process. Returns a function that
 * restores them.
 */
export function seedProcess(random: Random): () => void {
  const original = { random: Math.random, randomUUID: crypto.randomUUID };
  const use = (sources: typeof original): void => {
    Math.random = sources.random;
    crypto.randomUUID = sources.randomUUID;
    syncBuiltinESMExports();
  };
  use({ random: () => random('Math.random'), randomUUID: () => uuidFrom(random, 'randomUUID') });
  return () => use(original);
}
