/** The build turns a built-in schema into data, so that loading a trace needs no YAML parser. */
declare module '*.trace.yaml' {
  const schema: import('./types').TraceSchema;
  export default schema;
}
