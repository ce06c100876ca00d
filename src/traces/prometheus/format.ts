import { constants, gunzipSync } from 'node:zlib';
import type { Entry, TraceFormat } from '../format';
import { isUrl } from './options';

const RESPONSE = /^\s*[[{].*?("resultType"\s*:|"errorType"\s*:|"metric"\s*:\s*\{)/s;

/** A server, or responses that were saved from one. */
export const prometheus: TraceFormat = {
  name: 'Prometheus',
  afterJobs: true,

  claim(entry) {
    const { path, options } = entry;
    if (isUrl(path)) return { inputs: [{ path, files: [], header: [], options }] };
    return RESPONSE.test(startOf(entry)) ? { inputs: [{ path, files: [path], header: [], options }] } : undefined;
  },

  load: async (db, inputs, context) => (await import('./load')).loadPrometheus(db, inputs, context),
};

function startOf({ path, head }: Entry): string {
  try {
    return (/\.gz$/i.test(path) ? gunzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH }) : head).toString(
      'utf8',
      0,
      head.length * 4,
    );
  } catch {
    // Another format may know what it is, or say what is wrong with it.
    return '';
  }
}
