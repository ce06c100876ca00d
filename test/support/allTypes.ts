/** A column's name, SQL for its value, and the text that must show. The texts are written out, not computed. */
export const ALL_TYPES = [
  ['bigint', '9007199254740993::BIGINT', '9007199254740993'],
  ['lowest', "'-9223372036854775808'::BIGINT", '-9223372036854775808'],
  ['unsigned', "'18446744073709551615'::UBIGINT", '18446744073709551615'],
  ['huge', "'170141183460469231731687303715884105727'::HUGEINT", '170141183460469231731687303715884105727'],
  ['decimal', "'1234567890123456789012345678.0123456780'::DECIMAL(38,10)", '1234567890123456789012345678.0123456780'],
  ['float', '0.1::FLOAT', '0.1'],
  ['double', '0.1::DOUBLE + 0.2::DOUBLE', '0.30000000000000004'],
  ['power', 'pow(2, 81)', '2.4178516392292583e24'],
  ['powers', '[pow(2, 807), 0.5]', '[8.535058474086213e242, 0.5]'],
  ['nan', "'NaN'::DOUBLE", 'nan'],
  ['infinite', "'-Infinity'::FLOAT", '-inf'],
  ['zero', "'-0'::DOUBLE", '-0.0'],
  ['nanos', 'make_timestamp_ns(1709251199123456789)', '2024-02-29 23:59:59.123456789'],
  ['zoned', "TIMESTAMPTZ '2024-03-31 03:30:00.000001+02'", '2024-03-31 01:30:00.000001+00'],
  ['clock', "TIMETZ '01:02:03+05:30'", '01:02:03+05:30'],
  ['date', 'make_date(33, 4, 3)', '0033-04-03'],
  ['interval', 'to_days(1) + to_microseconds(1)', '1 day 00:00:00.000001'],
  ['null', 'NULL::VARCHAR', null],
  ['empty', "''", ''],
  ['word', "'NULL'", 'NULL'],
  ['marked', "chr(65279) || 'é🦆'", '\ufeffé🦆'],
  ['markup', "'<img src=x onerror=alert(1)>'", '<img src=x onerror=alert(1)>'],
  ['binary', "unhex('00ff41')", '\\x00\\xFFA'],
  ['flag', 'true', 'true'],
  ['uuid', "'00112233-4455-6677-8899-aabbccddeeff'::UUID", '00112233-4455-6677-8899-aabbccddeeff'],
  ['list', "['NULL', NULL, '', 'a,b']", "['NULL', NULL, '', 'a,b']"],
  ['map', 'MAP {1: 0.1::FLOAT}', '{1=0.1}'],
  ['struct', '{id: 9007199254740993::HUGEINT, tags: [1, NULL]}', "{'id': 9007199254740993, 'tags': [1, NULL]}"],
];

export const ALL_TYPES_QUERY = `SELECT ${ALL_TYPES.map(([name, sql]) => `${sql} AS "${name}"`).join(', ')}`;
export const ALL_TYPES_TEXT = ALL_TYPES.map(([, , text]) => text);
