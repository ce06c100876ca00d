export type Credentials = { token: string } | { user: string; password: string };

/** Finds what was given for an origin, such as `https://host:9090`. */
export type CredentialStore = (origin: string) => Promise<Credentials | undefined>;

/** The environment's credentials are for one server, so that a notebook cannot have them sent to another. */
export function fromEnvironment(origin: string): Credentials | undefined {
  const {
    HPCNB_PROMETHEUS_URL: url = '',
    HPCNB_PROMETHEUS_TOKEN: token,
    HPCNB_PROMETHEUS_USER: user,
    HPCNB_PROMETHEUS_PASSWORD: password = '',
  } = process.env;
  if (!URL.canParse(url) || new URL(url).origin !== origin) return undefined;
  return token ? { token: token.trim() } : user ? { user, password } : undefined;
}

/** The header `Authorization`, and the texts that must not be shown. */
export function authorization(credentials: Credentials): { header: string; secrets: string[] } {
  if ('user' in credentials) {
    const encoded = Buffer.from(`${credentials.user}:${credentials.password}`).toString('base64');
    return { header: `Basic ${encoded}`, secrets: [encoded, credentials.password].filter(Boolean) };
  }
  // `fetch` would quote it in its own refusal.
  if (!/^[\x21-\x7e]+$/.test(credentials.token))
    throw new Error(
      'The token for Prometheus holds a space, a line break or another character that a token cannot have.',
    );
  return { header: `Bearer ${credentials.token}`, secrets: [credentials.token] };
}
