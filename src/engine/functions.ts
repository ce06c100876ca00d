import type { DuckDBVarCharVector } from '@duckdb/node-api';
import type { Connection } from './connection';
import { loadDuckDB } from './native';

/** Adds an SQL function from text to text, for every connection of the database. It runs on the JavaScript thread. */
export async function defineTextFunction(
  connection: Connection,
  name: string,
  compute: (text: string) => string,
): Promise<void> {
  const { DuckDBScalarFunction, VARCHAR } = await loadDuckDB();
  connection.native.registerScalarFunction(
    DuckDBScalarFunction.create({
      name,
      parameterTypes: [VARCHAR],
      returnType: VARCHAR,
      mainFunction: (info, input, output) => {
        const texts = input.getColumnVector(0) as DuckDBVarCharVector;
        try {
          for (let row = 0; row < input.rowCount; row++) {
            const text = texts.getItem(row);
            output.setItem(row, text === null ? null : compute(text));
          }
          output.flush();
        } catch (error) {
          info.setError((error as Error).message);
        }
      },
    }),
  );
}
