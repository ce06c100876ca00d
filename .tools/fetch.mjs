import { installCodeServer } from '../test/support/workbench-server.mjs';
import { ensureChromium } from './chromium.mjs';
import { ensurePrometheus } from './prometheus.mjs';

// Gets the programs that the tests need, as a process of its own, so that `npm test` can lint meanwhile.
await ensureChromium();
ensurePrometheus();
if (process.platform !== 'win32') installCodeServer();
