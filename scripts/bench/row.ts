export interface Row {
  measure: string;
  /** A `simulated` figure is the same on every machine. A `real` one is measured on this machine. */
  kind: 'simulated' | 'real';
  unit: string;
  /** The highest figure that passes. A row without one only informs. */
  goal?: number;
  ours(): Promise<number>;
  /** The same figure for AWS's plain instance refresh. */
  plain?(): Promise<number>;
}

/** Lets rows share a run, which is only made if one of them is selected. */
export function shared<Result>(run: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => (result ??= run());
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
