export const COMBINERS = ['sum', 'mean', 'max', 'min'] as const;

/** How a node's several series of one metric become one value. */
export type Combiner = (typeof COMBINERS)[number];

/** The options of `load` for a Prometheus server or its saved responses. */
export interface PrometheusOptions {
  /** Milliseconds since 1970, as is `until`. */
  from?: number | undefined;
  until?: number | undefined;
  /** Seconds. */
  step?: number | undefined;
  /** PromQL. Without a name, a result is called after its metric. */
  queries?: { name?: string | undefined; query: string }[] | undefined;
  /** The folder for what is fetched. */
  keep?: string | undefined;
  /** The name of a saved result. */
  metric?: string | undefined;
  /** The values that labels must have. */
  labels?: Record<string, string> | undefined;
  node_label?: string | undefined;
  combine?: Record<string, Combiner> | undefined;
  counters?: { metric: string; wrap?: number | undefined }[] | undefined;
}

export function isUrl(path: string): boolean {
  return /^https?:\/\//i.test(path);
}

/** A server's address with no closing slash. What could be a secret is refused, and never repeated. */
export function serverAddress(text: string): string {
  const url = isUrl(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url) throw new Error('The address of a Prometheus server looks like http://host:9090.');
  if (text.includes('@') || url.search || url.hash) {
    throw new Error(
      'The address of a Prometheus server takes no user, password or query, as in http://host:9090. ' +
        'Give credentials with the command "hpcnb: Set Prometheus Credentials" or in the environment, and PromQL with the option queries.',
    );
  }
  return url.origin + url.pathname.replace(/(\/api\/v1(\/query(_range)?)?|\/graph|\/query)?\/?$/, '');
}
