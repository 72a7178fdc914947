import { type CatalogDescription, PROTOCOL_VERSION } from '../shape/description.ts';

// What a client says of itself before it has a player. It never sends a catalog: it is offered each one that it has
// not seen, and says whether it can play there. One that lies only fails to read the room.

export interface Introduction {
  /** Its catalog's. Undefined for a client with no shapes compiled in, which plays on any. */
  readonly version: number | undefined;
  /** By hash, whether it can play on that catalog. Its own is among them. */
  readonly verdicts: ReadonlyMap<string, boolean>;
}

/** A catalog that a client is asked to judge. */
export interface Offer {
  readonly hash: string;
  readonly catalog: CatalogDescription;
}

export const MOST_VERDICTS = 16;
/** Starts the message of a matchmaking error that is a question: a JSON list of offers follows. */
export const OFFERS = 'shapewire offers ';
/** Ends the message of each refusal. */
export const MISMATCH = ' [catalogMismatch]';

const FORM = new RegExp(`^${PROTOCOL_VERSION}(\\.\\d{1,15}(\\.-?[0-9a-f]{16}){1,${MOST_VERDICTS}})?$`);

/** It is safe in an address as it stands. */
export function writeIntroduction({ version, verdicts }: Introduction): string {
  const hashes = [...verdicts].map(([hash, plays]) => (plays ? hash : `-${hash}`));
  return [PROTOCOL_VERSION, ...(version === undefined ? [] : [version, ...hashes])].join('.');
}

/** Undefined for anything but an introduction in this version of the wire. */
export function readIntroduction(text: unknown): Introduction | undefined {
  if (typeof text !== 'string' || !FORM.test(text)) return undefined;
  const [, version, ...hashes] = text.split('.');
  return {
    version: version === undefined ? undefined : Number(version),
    verdicts: new Map(hashes.map((hash) => [hash.slice(-16), hash[0] !== '-'])),
  };
}
