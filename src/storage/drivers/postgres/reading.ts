import { type Key, NOTHING_STORED, type Stored } from '../../database.ts';
import type { Query } from './connections.ts';

/** pg takes rows only as text, and decodes each in one go on the game's thread. So a large segment comes in pieces. */
const PIECE_BYTES = 2 ** 18;

/** One statement, and so one commit's view. */
const READ = `
  SELECT tick, first, next, number, length(bytes) AS length, start, substr(bytes, start + 1, ${PIECE_BYTES}) AS piece
  FROM shapewire_entries e
    LEFT JOIN shapewire_segments ON entry = e.id
    LEFT JOIN generate_series(0, length(bytes), ${PIECE_BYTES}) start ON true
  WHERE kind = $1 AND name = $2`;

interface Row extends Omit<Stored, 'segments'> {
  readonly number: number | null;
  readonly length: number;
  readonly start: number;
  readonly piece: Uint8Array;
}

export async function readStored(query: Query, { kind, name }: Key): Promise<Stored> {
  const rows = await query<Row>(READ, [kind, name]);
  if (rows.length === 0) return NOTHING_STORED;
  const found = new Map<number, Uint8Array>();
  for (const { number, length, start, piece } of rows) {
    if (number === null) continue;
    const bytes = found.get(number) ?? new Uint8Array(length);
    bytes.set(piece, start);
    found.set(number, bytes);
  }
  const segments = Array.from(found, ([number, bytes]) => ({ number, bytes })).sort((a, b) => a.number - b.number);
  const [{ tick, first, next }] = rows;
  return { tick, first, next, segments };
}
