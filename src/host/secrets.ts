import { secretValuesIn } from '../colyseus/secret-names.ts';

const HIDDEN = '[Redacted]';
/** Each costs a pass over the text, and a client chooses how many there are. */
const MOST_SECRETS = 16;

/** A number of fewer digits is a count, and hiding it would only garble the text. */
const LEAST_PIN = 1000;

/** As it is, and as it reads in JSON. */
function spellingsOf(secret: unknown): string[] {
  if (typeof secret === 'number') return secret >= LEAST_PIN ? [`${secret}`] : [];
  return typeof secret === 'string' && secret !== '' ? [secret, JSON.stringify(secret).slice(1, -1)] : [];
}

/** A client's token, and those of its join options whose names suggest a secret. */
export function secretsOf(token: string | undefined, options: unknown): string[] {
  return [...new Set([token, ...secretValuesIn(options)].flatMap(spellingsOf))];
}

/** Marks first and replaces once, so that a text grows by a fixed factor at most, whatever secrets a client picks. */
export function without(secrets: readonly string[], text: string): string {
  if (secrets.length === 0) return text;
  if (secrets.length > MOST_SECRETS) return HIDDEN;
  const hidden = new Uint8Array(text.length);
  for (const secret of secrets)
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
      hidden.fill(1, at, at + secret.length);
  return text.replace(/./gs, (character, at) => (!hidden[at] ? character : hidden[at - 1] ? '' : HIDDEN));
}

/** Colyseus logs the stack of what `onAuth` throws, and such an error often quotes the token. */
export function scrubbed(secrets: readonly string[], thrown: unknown): unknown {
  if (thrown instanceof Error) thrown.stack = without(secrets, thrown.stack ?? thrown.message);
  return typeof thrown === 'string' ? without(secrets, thrown) : thrown;
}
