import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** The package finds itself by name, which works alike from source, from a bundle and once installed. */
export const packageRoot: string = dirname(createRequire(import.meta.url).resolve('fleet-refresh/package.json'));
