// `npm run mutate` puts faults into the code that decides, one at a time, and counts those that test/rules and
// test/quick notice.
// `npm run mutate -- --mutate FILE` takes one file, and `--force` ignores earlier results. No mutator is left out.
export default {
  plugins: ['./scripts/mutation-runner.mjs'],
  testRunner: 'rules',
  coverageAnalysis: 'perTest',
  mutate: ['core/{rollout/analysis,rollout/decide,launch,workflow,triggers}/**/*.ts', 'core/model/constraint.ts'],
  // Only these are copied. Stryker would rewrite a tsconfig.json through an API that TypeScript 7 does not have.
  ignorePatterns: [
    '/*',
    '!/core',
    '!/simulator',
    '!/test',
    '/test/*',
    '!/test/{rules,quick,support}',
    '!/package.json',
  ],
  // A timeout counts as a kill, so a busy machine must not cause one. Stryker ends an endless loop by its count.
  timeoutMS: 60_000,
  thresholds: { high: 95, low: 90, break: 90 },
  incremental: true,
  incrementalFile: 'coverage/mutants.json',
  reporters: ['clear-text', 'progress', 'html'],
  clearTextReporter: { reportTests: false, reportMutants: false },
  htmlReporter: { fileName: 'coverage/mutants.html' },
  tempDirName: 'coverage/stryker',
};
