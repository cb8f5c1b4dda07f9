import { rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { handlerBundles, shared } from './bundles.ts';

const cli: BuildOptions = {
  ...shared,
  entryPoints: ['cli/main.ts'],
  outdir: 'dist/cli',
  splitting: true,
};

// CommonJS, because both kinds of CDK app can import that.
const construct: BuildOptions = {
  ...shared,
  entryPoints: ['infra/index.ts'],
  outfile: 'dist/construct/index.cjs',
  format: 'cjs',
  define: { 'import.meta.url': '__filename' },
  banner: {},
};

for (const folder of ['cli', 'functions', 'construct']) rmSync(`dist/${folder}`, { recursive: true, force: true });
await Promise.all([cli, handlerBundles, construct].map((options) => build(options)));
