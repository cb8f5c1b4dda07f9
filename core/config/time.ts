// Validates a time that a person gives, such as the end of a pause.

const TIME_WITH_ZONE = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;

/** Whether `value` is an ISO 8601 time with a time zone, on a day that exists. */
export function isTime(value: unknown): boolean {
  const day = typeof value === 'string' && !Number.isNaN(Date.parse(value)) && TIME_WITH_ZONE.exec(value)?.[1];
  // Date accepts 30 February and turns it into a day in March, so check that the day comes back unchanged.
  return typeof day === 'string' && new Date(day).toISOString().startsWith(day);
}
