import { readFile } from 'node:fs/promises';
import type { BuildOptions, Plugin } from 'esbuild';
import { FUNCTIONS } from '../functions/catalog.ts';

/**
 * The SDK's schemas write keys as `[_xN]:`, with `_xN` a string constant. esbuild keeps every object that has a
 * computed key, which is 800 KB for EC2 alone. Spelling the keys out lets it drop the unused ones.
 */
const shakeSchemas: Plugin = {
  name: 'shake-schemas',
  setup({ onLoad }) {
    onLoad({ filter: /client-[\w-]+[\\/]dist-es[\\/]schemas[\\/]schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const constants = new Map(
        [...source.matchAll(/^const (_\w+) = (".*");$/gm)].map(([, name, text]) => [name, text]),
      );
      return {
        contents: source.replace(/\[(_\w+)\]:/g, (key, name) =>
          constants.has(name) ? `${constants.get(name)}:` : key,
        ),
      };
    });
  },
};

export const shared: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // The SDK's ES modules can be tree-shaken, which halves a bundle.
  mainFields: ['module', 'main'],
  external: ['aws-cdk-lib', 'constructs'],
  plugins: [shakeSchemas],
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  },
};

/** Lambda puts credentials in the environment, so the SDK never gets as far as importing these. */
const UNUSED_IN_LAMBDA = ['sso', 'ini', 'process', 'web-identity'].map(
  (name) => `@aws-sdk/credential-provider-${name}`,
);

/** Each function gets a folder, which is its Lambda asset. */
export const handlerBundles: BuildOptions = {
  ...shared,
  entryPoints: FUNCTIONS.map((name) => `functions/${name}.ts`),
  outdir: 'dist/functions',
  entryNames: '[name]/[name]',
  outExtension: { '.js': '.mjs' },
  external: UNUSED_IN_LAMBDA,
  minify: true,
  lineLimit: 200,
  sourcemap: true,
  sourcesContent: false,
};
