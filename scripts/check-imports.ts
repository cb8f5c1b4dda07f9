// Checks that imports point one way, from what esbuild finds. It leaves out `import type`, which loads nothing.
import { readdirSync } from 'node:fs';
import { build } from 'esbuild';

/** Each may import those after it. */
const LAYERS = ['cli/', 'simulator/runner/', 'infra/', 'state-machines/', 'functions/', 'core/'];
const MODEL = 'simulator/aws/';

const isIn = (path: string, ...folders: string[]): boolean => folders.some((folder) => path.startsWith(folder));
const layerOf = (path: string): number => LAYERS.findIndex((layer) => path.startsWith(layer));

const RULES: Record<string, (file: string, target: string) => boolean> = {
  [`imports point one way: ${LAYERS.join(' > ')}`]: (file, target) =>
    layerOf(target) >= 0 && layerOf(target) < layerOf(file),
  'the model of AWS shares no code with the service, so that one mistake cannot hide on both sides': (file, target) =>
    isIn(file, MODEL) && layerOf(target) >= 0,
  'the service never knows that it is simulated': (file, target) =>
    isIn(target, 'simulator/') && !isIn(file, 'cli/', 'simulator/'),
  'only core/aws and core/store call the SDK': (file, target) =>
    isIn(target, '@aws-sdk/') && isIn(file, 'core/', 'functions/') && !isIn(file, 'core/aws/', 'core/store/'),
  'code that runs in Lambda does not load CDK': (file, target) =>
    isIn(target, 'aws-cdk-lib', 'constructs') && isIn(file, 'core/', 'functions/'),
  'the root of aws-cdk-lib is slow to load: import aws-cdk-lib/core': (_, target) => target === 'aws-cdk-lib',
  'the product does not import its tests or scripts': (_, target) => isIn(target, 'test/', 'scripts/'),
};

const entryPoints = [...LAYERS, MODEL].flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts') && !name.endsWith('.d.ts'))
    .map((name) => folder + name),
);
const { metafile } = await build({
  entryPoints,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  outdir: 'unwritten',
  write: false,
  metafile: true,
});

for (const [file, { imports }] of Object.entries(metafile.inputs)) {
  for (const { path } of imports) {
    for (const [rule, isBroken] of Object.entries(RULES)) {
      if (!isBroken(file, path)) continue;
      console.error(`${file} imports ${path}, but ${rule}.`);
      process.exitCode = 1;
    }
  }
}
