import type { SchemaState } from '../../protocol/schema';
import { datasetText, isDataset, toPowerBi } from '../../traces/schema/powerBi';
import type { TraceSchema } from '../../traces/schema/types';
import { validateSchema } from '../../traces/schema/validate';
import { parseSchema } from './schemaFile';
import { differences } from './edits';
import { editText } from './editText';
import { blockText } from './yamlText';

/** The text of a schema's file, which is a trace schema or a Power BI dataset. */
export class Source {
  readonly schema: TraceSchema | undefined;
  readonly problems: SchemaState['problems'];
  private readonly value: unknown;

  constructor(
    readonly text: string,
    private readonly isJson: boolean,
  ) {
    ({ value: this.value, schema: this.schema, problems: this.problems } = parseSchema(text));
    if (this.isBlank) this.problems = [];
    else if (isJson && this.value !== undefined && !this.schema && !this.isPowerBi)
      this.problems = [{ message: 'This is no Power BI dataset, whose tables have columns with a dataType.', line: 1 }];
  }

  get isBlank(): boolean {
    return this.value === null;
  }

  get isPowerBi(): boolean {
    return isDataset(this.value) || (this.isJson && this.isBlank);
  }

  /** The schema, for a use that cannot live with a mistake in it. */
  sound(): TraceSchema {
    if (!this.schema || this.problems.length > 0) throw new Error('Put the problems of the schema right first.');
    return this.schema;
  }

  /** The text, changed no more than it must be to say `wanted`. */
  saying(wanted: unknown): string {
    const { schema, problems } = validateSchema(wanted);
    if (!schema) throw new Error(problems.map(({ path, message }) => `${String(path.at(-1))}: ${message}.`).join(' '));
    const { dataset } = toPowerBi(schema);
    if (this.isPowerBi && dataset.relationships?.length !== schema.relationships?.length)
      throw new Error('Power BI relates one column to one key. Save the dataset as a trace schema to relate several.');
    // The user's own order of keys, which validation does not keep.
    const value = this.isPowerBi ? dataset : wanted;
    if (!this.isBlank) return editText(this.text, [...differences(this.value, value)], this.isJson ? 'json' : 'yaml');
    return this.isJson ? datasetText(dataset) : `${this.text.replace(/(?<=[^\n])$/, '\n')}${blockText(value)}\n`;
  }
}

/** A new file for a schema, under some lines of comment. */
export function schemaText(schema: TraceSchema, comments: string[] = []): string {
  const lines = comments.flatMap((comment) => comment.split(/[\r\n]+/)).map((line) => `# ${line}`);
  return [...lines, blockText(schema), ''].join('\n');
}
