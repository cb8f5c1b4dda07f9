import { readFile } from 'node:fs/promises';
import type { BuildOptions, Plugin } from 'esbuild';
import type { FunctionName } from '../functions/catalog.ts';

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

/** Each function gets a folder with one file, which is its Lambda asset. */
export function handlerBundles(names: readonly FunctionName[]): BuildOptions {
  return {
    ...shared,
    entryPoints: names.map((name) => `functions/${name}.ts`),
    outdir: 'dist/functions',
    entryNames: '[name]/[name]',
    outExtension: { '.js': '.mjs' },
    // Identifiers stay, so that a stack trace in the logs can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  };
}
