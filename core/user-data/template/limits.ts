// Limits on the size, nesting and work of rendering a template, so that no template can hang or exhaust the process.
import { unsupported } from './failure.ts';

export const MAX_BYTES = 1024 * 1024;
const MAX_NESTING = 100;
const MAX_STEPS = 10_000_000;
const BYTES_PER_STEP = 32;

// Rendering is synchronous, so one module-level counter of steps can serve every render without being passed around.
let stepsLeft = MAX_STEPS;

export function resetWorkLimit(): void {
  stepsLeft = MAX_STEPS;
}

/**
 * Counts steps toward the work limit, and throws once it is passed. A step is about the cost of evaluating one simple
 * expression. This bounds even loops that produce no text.
 */
export function countWork(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) unsupported('The template passes the work limit of 10 million steps. Use fewer or smaller loops.');
}

export function countWorkOnText(length: number): void {
  countWork(length / BYTES_PER_STEP);
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_BYTES) unsupported('The result here is over the size limit of 1 MB. Use smaller loops or values.');
}

export function checkNesting(depth: number, at?: number): void {
  if (depth > MAX_NESTING) unsupported(`The nesting here is over the limit of ${MAX_NESTING} levels. Flatten it.`, at);
}

/** Collects text, and refuses as soon as it passes the size limit. */
export class TextBuilder {
  text = '';

  add(piece: string): void {
    checkSize(this.text.length + piece.length);
    this.text += piece;
  }
}

/** Joins pieces after checking the size of the result. */
export function joinWithin(pieces: readonly string[], separator: string): string {
  checkSize(pieces.reduce((size, piece) => size + piece.length + separator.length, -separator.length));
  return pieces.join(separator);
}
