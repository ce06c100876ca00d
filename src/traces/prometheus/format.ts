import type { TraceFormat } from '../format';
import { headLines } from '../input/lines';
import { isUrl } from './options';

const RESPONSE = /^\s*[[{].*?("resultType"\s*:|"errorType"\s*:|"metric"\s*:\s*\{)/s;

/** A server, or responses that were saved from one. */
export const prometheus: TraceFormat = {
  name: 'Prometheus',
  afterJobs: true,

  claim({ path, head, options }) {
    if (isUrl(path)) return { inputs: [{ path, files: [], header: [], options }] };
    return RESPONSE.test(headLines(head).join(''))
      ? { inputs: [{ path, files: [path], header: [], options }] }
      : undefined;
  },

  load: async (db, inputs, context) => (await import('./load')).loadPrometheus(db, inputs, context),
};
