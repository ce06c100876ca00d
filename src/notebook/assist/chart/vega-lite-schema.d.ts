/** Declared, since inferring a type from its two megabytes would slow every type check. */
declare module 'vega-lite/vega-lite-schema.json' {
  const schema: unknown;
  export default schema;
}
