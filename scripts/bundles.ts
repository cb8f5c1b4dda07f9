import type { BuildOptions } from 'esbuild';
import type { FunctionName } from '../functions/catalog.ts';

export const shared: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // The SDK's ES modules can be tree-shaken, which halves a bundle.
  mainFields: ['module', 'main'],
  external: ['aws-cdk-lib', 'constructs'],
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
