import { AwsError } from '../service.ts';

/** Auto Scaling has one code for nearly every request that it refuses. */
export function invalid(message: string): AwsError {
  return new AwsError('ValidationError', message);
}

export function checkRange(name: string, value: number | undefined, least: number, most: number): void {
  if (value !== undefined && (value < least || value > most))
    throw invalid(`Value '${value}' at '${name}' failed to satisfy constraint: must be from ${least} to ${most}`);
}
