export type { LaunchJournal } from './types.ts';
