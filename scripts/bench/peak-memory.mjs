// Preloaded into a measured process. As the process exits, it writes its peak resident bytes to descriptor 3.
import { readFileSync, writeSync } from 'node:fs';

// On Linux, maxRSS starts at the size of the parent that forked the process.
const peakKilobytes = () =>
  process.platform === 'linux'
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1])
    : process.resourceUsage().maxRSS;

process.on('exit', () => writeSync(3, String(peakKilobytes() * 1024)));
