export type Progress = Record<string, unknown>;
