import { execSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';

rmSync('dist/types', { recursive: true, force: true });
execSync('tsc --project tsconfig.types.json', { stdio: 'inherit' });
// The declarations describe a CommonJS bundle, and would otherwise count as ES modules like the rest of the package.
writeFileSync('dist/types/package.json', '{ "type": "commonjs" }\n');
