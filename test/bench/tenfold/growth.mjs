import { check } from '../measure.mjs';

/** A sort of ten times the rows takes a little over ten times as long, and caches hold less of them. */
const MOST_GROWTH = 13;

const shown = ({ seconds, peak }) => `${seconds.toFixed(2)} s${peak ? `, ${peak.toFixed(2)} GB` : ''}`;

/**
 * Times one path on a small input, one of the usual size, and one of ten times that. `run` takes a size, and gives
 * the seconds and, for a whole process, its peak in GB.
 */
export async function growth(label, { small, usual, unit }, run) {
  const runs = [];
  for (const size of [small, usual, usual * 10]) runs.push({ size, ...(await run(size)) });
  console.log(`${label}: ${runs.map((each) => `${each.size.toLocaleString('en')} ${unit} ${shown(each)}`).join('; ')}`);
  const [, ordinary, large] = runs;
  check('time at ten times the size', large.seconds / ordinary.seconds, '<=', MOST_GROWTH, 'x');
  if (ordinary.peak) check('memory at ten times the size', large.peak / ordinary.peak, '<=', 10, 'x');
}
