// Parses and formats the durations of the fleet file and the command line, such as `1h30m`.

/** Each unit with its length in seconds, in the order of the groups in `DURATION`. */
const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

export const DURATION = /^(?=\d)(?:(\d{1,5})d)?(?:(\d{1,6})h)?(?:(\d{1,8})m)?(?:(\d{1,9})s)?$/;

/** The seconds in `90s`, `10m`, `2h`, `3d` or `1h30m`. */
export function parseDuration(text: string): number | undefined {
  const match = DURATION.exec(text);
  if (!match) return undefined;
  return UNITS.reduce((total, [, size], index) => total + Number(match[index + 1] ?? 0) * size, 0);
}

/** Writes seconds in their two largest units, such as `1h30m`. Any smaller remainder is dropped. */
export function formatDuration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const first = UNITS.findIndex(([, size]) => whole >= size);
  if (first < 0) return '0s';
  let rest = whole;
  let text = '';
  for (const [unit, size] of UNITS.slice(first, first + 2)) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text;
}
