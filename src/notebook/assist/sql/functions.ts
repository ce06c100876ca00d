import type { Runner } from '../../../engine/runner';
import type { About } from '../types';

export interface KnownFunction {
  name: string;
  /** Whether it stands in FROM. */
  givesTable: boolean;
  /** The parameters of each overload. */
  forms: string[][];
  meaning?: string | null;
  example?: string | null;
}

export const EXPAND_HOSTS: KnownFunction = {
  name: 'expand_hosts',
  givesTable: false,
  forms: [['host_list']],
  meaning: 'The hosts of a Slurm host list, in order.',
  example: "expand_hosts('r[1-2]n[08-09],login')",
};

const SHOWN_FORMS = 4;

/** DuckDB's own functions, without its operators and what it keeps for other programs. */
export function readFunctions(db: Runner): Promise<KnownFunction[]> {
  return db.rows(`SELECT function_name AS name, function_type LIKE 'table%' AS "givesTable",
      -- A table function lists its many named options too.
      list_sort(list(DISTINCT if(function_type = 'table', [], parameters))) AS forms,
      any_value(nullif(description, '')) AS meaning, any_value(examples[1]) AS example
    FROM duckdb_functions()
    WHERE internal AND function_type <> 'pragma' AND schema_name = 'main'
      AND regexp_full_match(function_name, '[a-z]\\w*') AND NOT starts_with(function_name, 'icu_collate')
    GROUP BY 1, 2 ORDER BY length(function_name), 1`);
}

export function aboutFunction({ name, forms, meaning, example }: KnownFunction): About {
  const lines = forms.slice(0, SHOWN_FORMS).map((parameters) => `${name}(${parameters.join(', ')})`);
  return { code: lines.join('\n'), paragraphs: [meaning ?? undefined, example ? `Example: ${example}` : undefined] };
}
