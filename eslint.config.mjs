import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

/** The folders under src that each may import; docs/architecture.md explains them. */
const mayUse = {
  protocol: [],
  engine: ['protocol'],
  traces: ['protocol', 'engine'],
  analysis: ['protocol', 'engine'],
  charts: ['protocol', 'engine'],
  notebook: ['protocol', 'engine', 'traces', 'analysis', 'charts'],
  cli: ['protocol', 'engine', 'traces', 'analysis', 'charts', 'notebook'],
  extension: ['protocol', 'engine', 'traces', 'analysis', 'charts', 'notebook'],
  webviews: ['protocol'],
};

function arrows([layer, allowed]) {
  const others = Object.keys(mayUse).filter((other) => other !== layer && !allowed.includes(other));
  const banned = [
    [`^(\\.\\./)+(${others.join('|')})(/|$)`, `${layer} may use only: ${allowed.join(', ') || 'itself'}.`],
    layer !== 'extension' && ['^vscode$', 'Only extension imports vscode.'],
    layer !== 'engine' && ['^@duckdb/', 'Only engine imports DuckDB.'],
    ['webviews', 'protocol'].includes(layer) && ['^node:', 'This code also runs in a browser.'],
  ].filter(Boolean);
  return {
    files: [`src/${layer}/**`],
    rules: {
      'no-restricted-imports': ['error', { patterns: banned.map(([regex, message]) => ({ regex, message })) }],
      'no-restricted-syntax': [
        'error',
        ...banned.map(([regex, message]) => ({
          selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\u002F')}/]`,
          message,
        })),
      ],
    },
  };
}

export default ts.config(
  { ignores: ['dist', '.cache', 'test-results'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  Object.entries(mayUse).map(arrows),
);
