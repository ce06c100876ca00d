import { root } from './paths.mjs';
import { installAndBuild } from './setup.mjs';

installAndBuild();
// Loaded late, because it needs packages.
const { hostTarget, packageVsix, targets } = await import('./vsix.mjs');

const known = Object.keys(targets);
const asked = process.argv.slice(2).map((target) => (target === 'host' ? hostTarget : target));
const unknown = asked.find((target) => !known.includes(target));
if (unknown) {
  console.error(`There is no target "${unknown}". Choose from: host, ${known.join(', ')}.`);
  process.exit(1);
}

for (const target of asked.length > 0 ? asked : known) await packageVsix(target, root);
