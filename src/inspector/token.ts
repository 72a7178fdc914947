import { createHash, timingSafeEqual } from 'node:crypto';
import type { RequestHandler } from 'express';
import { z } from 'zod';

const ADVICE = 'make one with `openssl rand -hex 24`';

/** No message quotes the token, so that a refused one reaches no log. */
export const inspectorToken = z
  .string(`expected text; ${ADVICE}`)
  .trim()
  .min(16, `expected at least 16 characters; ${ADVICE}`)
  .max(512, 'expected at most 512 characters')
  .regex(/^[!-~]*$/, 'expected only ASCII letters, digits and punctuation')
  .refine((token) => new Set(token).size >= 8, `expected at least 8 different characters; ${ADVICE}`);

/** Digests have one length, so comparing them tells nothing of the token's. */
const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Throws for a weak token. */
export function checkedDigestOf(token: string): Buffer {
  const parsed = inspectorToken.safeParse(token);
  if (!parsed.success) throw new TypeError(`The inspector's token: ${parsed.error.issues[0].message}`);
  return digestOf(parsed.data);
}

/** Lets through only requests with the token as their bearer. It is never read from a URL or a cookie. */
export function demandToken(expected: Buffer): RequestHandler {
  return (request, response, next) => {
    const given = /^bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    if (timingSafeEqual(digestOf(given), expected)) next();
    else response.status(401).set('WWW-Authenticate', 'Bearer').json({ error: 'The inspector needs its token' });
  };
}
