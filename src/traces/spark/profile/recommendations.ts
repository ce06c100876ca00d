/* The profiler gives its recommendations in no CSV file, only as a section of profile.log. */

export const PROFILE_LOG = 'profile.log';
const HEADING = '### D. Recommended Configuration ###';

interface Recommendations {
  properties: [name: string, value: string][];
  comments: string[];
}

export function parseRecommendations(log: string): Recommendations {
  const lines = (log.split(HEADING)[1] ?? '').replace(/\r?\n +/g, ' ').split(/\r?\n/);
  return {
    properties: lines.flatMap((line) => {
      const [, name, value = ''] = /^--conf ([^=]+)=(.*)/.exec(line) ?? [];
      return name ? [[name, value]] : [];
    }),
    comments: lines.flatMap((line) => /^- (.*)/.exec(line)?.[1] ?? []),
  };
}

export function recommendationsText({ properties, comments }: Recommendations): string {
  const settings = properties.map(([name, value]) => `--conf ${name}=${value}`);
  return [
    HEADING,
    '',
    'Spark Properties:',
    ...settings,
    '',
    'Comments:',
    ...comments.map((each) => `- ${each}`),
    '',
  ].join('\n');
}
