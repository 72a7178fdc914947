import { type Introduction, MISMATCH, readIntroduction, writeIntroduction } from '../protocol/introduction.ts';
import { HIGHEST_VERSION, PROTOCOL_VERSION } from '../shape/description.ts';

/** Which clients a class of rooms takes. */
export interface Terms {
  /** Of its catalog. */
  readonly hash: string;
  readonly lowestVersion: number;
}

export const OTHER_WIRE = `This client was built on another version of Shapewire than the server, whose wire is version ${PROTOCOL_VERSION}${MISMATCH}`;

/** A list of offers as JSON, from each catalog's own text. */
export const offersText = (catalogs: readonly { readonly hash: string; readonly text: string }[]): string =>
  `[${catalogs.map(({ hash, text }) => `{"hash":"${hash}","catalog":${text}}`)}]`;

/** Whether the client has yet to judge this catalog, and its verdict would matter. */
export const needsOffer = ({ version, verdicts }: Introduction, { hash, lowestVersion }: Terms): boolean =>
  version !== undefined && version >= lowestVersion && !verdicts.has(hash);

/** What a client that may not play on these terms is told. Undefined for one that may. */
export function refusalOf({ version, verdicts }: Introduction, { hash, lowestVersion }: Terms): string | undefined {
  if (version === undefined) return undefined;
  if (version < lowestVersion)
    return `This client is of version ${version}, and the room takes none below ${lowestVersion}${MISMATCH}`;
  return verdicts.get(hash) ? undefined : `This client cannot play on the room's catalog, ${hash}${MISMATCH}`;
}

/**
 * What to say for a client that said one thing as it joined, and has since said hello with this hash. Of a page that
 * has reloaded into another build only the hash is known, so nothing is ruled out: it speaks for itself at its seat.
 */
export function currentIntroduction(said: unknown, hash: string | undefined): unknown {
  const [joinedWith = ''] = readIntroduction(said)?.verdicts.keys() ?? [];
  if (hash === undefined || hash === joinedWith) return said;
  return writeIntroduction({ version: hash ? HIGHEST_VERSION : undefined, verdicts: new Map([[hash, true]]) });
}
