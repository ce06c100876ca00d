import { literal } from '../../engine/sql';

/** As Spark and the profiler write it. */
const MASK = '*********(redacted)';

const PLAIN_WORDS = String.raw`secret|passw(?:or)?d|passphrase|storepass|(?:access|account|api|private|encryption|license)[._-]?key`;
/** These also stand in ordinary messages, as in `Unexpected token: x`. */
const WORDS = `${PLAIN_WORDS}|token|credentials?|authorization`;

/** Names of properties. The short words must stand alone: `sas` is a signature, `sasl` a protocol. */
const SECRET_NAME = String.raw`(?i)${WORDS}|(?:^|[._-])(?:pass|sas)(?:$|[._-])|pwd(?:$|[._-])|[._-]key$|keyfile|auth\.user\.info|(?-i:[a-z]Pass$)`;

// The patterns below run on JSON text. None takes half an escape or a closing quotation mark, so it stays JSON.
const QUOTE = String.raw`(?:'|\\")`;
const QUOTED = String.raw`'(?:[^'"\\]|\\.)*'|\\"(?:[^"\\]|\\[^"])*\\"`;
/** Ends at a line break, also one that the profiler has spelt with a backslash. A mask is taken alone, so it stays as it is. */
const BARE = String.raw`(?:\*{9}\(redacted\)|(?:[^\s;&"\\]|\\[u/]|\\\\[^nrt"\\])+)`;
const NAME = String.raw`(?:(?:${WORDS})(?:[._-]?(?:key|id))?|account\.key\.[\w.-]+|pwd|(?:\b|_)pass|\bsig|signature)`;

/** Text that leads to a secret, and the secret. */
const IN_TEXT = [
  [String.raw`${NAME}${QUOTE}?(?:=| -> )`, `${QUOTED}|(?:Basic |Bearer )?${BARE}`],
  [String.raw`${NAME}${QUOTE}?(?: ?[=:] ?| )|IDENTIFIED BY `, QUOTED],
  [String.raw`--[\w-]*${NAME} |\bBearer |Authorization: ?Basic |(?:${PLAIN_WORDS})(?:[._-]?key)?(?:: | = )`, BARE],
];
/** A password, a token in place of a user, or an S3 key, which may hold slashes. */
const IN_URL = [
  String.raw`(s3[an]?://\w+:)[^\s@"\\]+@`,
  String.raw`(://[^\s/:@"\\]*:|jdbc:oracle:\w+:\w+/)[^\s/"\\]+@`,
  String.raw`(https?://)[\w.-]+@`,
].join('|');

/** SQL for JSON with the secrets in its strings masked: `password=…`, `token '…'`, `user:…@host` and the like. */
export function maskedJson(json: string): string {
  const pattern = `(?i)${IN_TEXT.map(([lead, secret]) => `(${lead})(?:${secret})`).join('|')}`;
  const named = `regexp_replace(${json}::VARCHAR, ${literal(pattern)}, '\\1\\2\\3${MASK}', 'g')`;
  return `regexp_replace(${named}, ${literal(IN_URL)}, '\\1\\2\\3${MASK}@', 'g')`;
}

export function maskedText(text: string): string {
  return `(${maskedJson(`to_json(${text})`)} ->> '$')`;
}

/** SQL for a property's value, masked whole if its name or any part of it suggests a secret. */
export function maskedProperty(name: string, value: string): string {
  return `CASE WHEN lower(${value}) IN ('true', 'false', '') THEN ${value}
    WHEN regexp_matches(${name}, ${literal(SECRET_NAME)}) AND ${value} IS NOT NULL OR ${maskedText(value)} <> ${value}
    THEN '${MASK}' ELSE ${value} END`;
}
