// The long run of the random worlds: npm run soak -- [how many] [first seed]
import { checkRandomWorld } from './random-world.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
const [count = 2000, first = 1] = process.argv.slice(2).map(Number);
const outcomes = new Map<string, number>();
for (let seed = first; seed < first + count; seed++) {
  const outcome = await checkRandomWorld(seed).catch((error: Error) => {
    console.error(`${error.message}\n`);
    process.exitCode = 1;
    return 'VIOLATION';
  });
  outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
}
for (const [outcome, worlds] of [...outcomes].sort()) console.log(`${String(worlds).padStart(6)}  ${outcome}`);
