// Every write is one call of one of these, and so one round trip. No lock is held while the game's process has the turn.
//
// They cannot deadlock. Each first locks one holder's row. A commit or a retirement then locks only that holder's
// entries, which no other commit or retirement can be locking. A claim locks one entry, and after that waits for nothing.
import { createHash } from 'node:crypto';
import { LEASE_MS } from '../../database.ts';

/** What the functions raise for a holder that is retired, and, with its index, for a write that is not the holder's. */
export const RETIRED = 'SW001';
export const TAKEN_OVER = 'SW002';

const LOCK_MS = 1000;
const LEASE_END = `clock_timestamp() + interval '${LEASE_MS} ms'`;
/** Any other value is at least as safe, and is the operator's choice. */
const BE_DURABLE = `
  IF current_setting('synchronous_commit') = 'off' THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;`;

export interface StoredFunction {
  readonly name: string;
  readonly definition: string;
  readonly call: string;
}

/** The name ends in a hash of the text, so that two versions of Shapewire can share a database during a deploy. */
function define(verb: string, inputs: string, outputs: string, variables: string, body: string): StoredFunction {
  // A plan outlives the empty tables that it was made for, so it must not be one that scans them.
  const text = `(${inputs}) RETURNS ${outputs} LANGUAGE plpgsql
    SET lock_timeout = ${LOCK_MS} SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
    AS $$ DECLARE ${variables} BEGIN ${BE_DURABLE} ${body} END $$`;
  const name = `shapewire_${verb}_${createHash('sha256').update(text).digest('hex').slice(0, 8)}`;
  const parameters = inputs.split(',').map((_, at) => `$${at + 1}`);
  return { name, definition: `CREATE FUNCTION ${name} ${text}`, call: `SELECT * FROM ${name}(${parameters})` };
}

export const ENROL = define(
  'enrol',
  '_holder text',
  'void',
  '',
  `INSERT INTO shapewire_holders VALUES (_holder, 0, ${LEASE_END}) ON CONFLICT DO NOTHING;`,
);

/** Gives the new epoch, or else who has the key. */
export const CLAIM = define(
  'claim',
  '_holder text, _kind text, _name text, _ask boolean',
  'TABLE (new_epoch bigint, is_empty boolean, other text, is_expired boolean)',
  '',
  `PERFORM FROM shapewire_holders WHERE id = _holder FOR KEY SHARE;
  IF NOT FOUND THEN RAISE SQLSTATE '${RETIRED}'; END IF;
  SELECT holder INTO other FROM shapewire_entries WHERE kind = _kind AND name = _name;
  IF other IS NULL OR other = _holder THEN
    INSERT INTO shapewire_entries AS e (kind, name, holder) VALUES (_kind, _name, _holder)
      ON CONFLICT (kind, name) DO UPDATE SET holder = _holder, epoch = e.epoch + 1, wanted = false
      WHERE e.holder IS NULL OR e.holder = _holder
      RETURNING e.epoch, e.next = 0 AND e.tick = 0 INTO new_epoch, is_empty;
    IF FOUND THEN RETURN NEXT; RETURN; END IF;
    SELECT holder INTO other FROM shapewire_entries WHERE kind = _kind AND name = _name;
  END IF;
  is_expired := NOT EXISTS (SELECT FROM shapewire_holders WHERE id = other AND expires_at > clock_timestamp());
  IF _ask THEN
    UPDATE shapewire_entries SET wanted = true
      WHERE kind = _kind AND name = _name AND holder IS NOT DISTINCT FROM other AND NOT wanted;
  END IF;
  RETURN NEXT;`,
);

export const COMMIT = define(
  'commit',
  `_holder text, _number bigint,
    _kinds text[], _names text[], _epochs bigint[], _ticks bigint[], _firsts bigint[], _nexts bigint[], _releases boolean[],
    _writes integer[], _numbers bigint[], _starts integer[], _lengths integer[], _bytes bytea`,
  'TABLE (wanted_kind text, wanted_name text)',
  '_made bigint; _ids bigint[];',
  `SELECT commits INTO _made FROM shapewire_holders WHERE id = _holder FOR NO KEY UPDATE;
  IF NOT FOUND THEN RAISE SQLSTATE '${RETIRED}'; END IF;
  IF _number > _made AND cardinality(_kinds) > 0 THEN
    _ids := ARRAY(
      SELECT (
        SELECT e.id FROM shapewire_entries e
        WHERE e.kind = w.kind AND e.name = w.name AND e.holder IS NOT DISTINCT FROM _holder AND e.epoch = w.epoch
        FOR NO KEY UPDATE
      ) FROM unnest(_kinds, _names, _epochs) WITH ORDINALITY w (kind, name, epoch, place) ORDER BY w.place
    );
    IF array_position(_ids, NULL) IS NOT NULL THEN
      RAISE SQLSTATE '${TAKEN_OVER}' USING MESSAGE = array_position(_ids, NULL) - 1;
    END IF;
    -- A write that starts past the end replaces everything, and so also what lies astray in a damaged key.
    DELETE FROM shapewire_segments s USING unnest(_ids, _firsts) w (id, first), shapewire_entries e
      WHERE e.id = w.id AND w.first > e.first AND s.entry = w.id AND s.number < w.first
        AND s.number >= CASE WHEN w.first > e.next THEN 0 ELSE e.first END;
    INSERT INTO shapewire_segments SELECT _ids[s.write + 1], s.number, substr(_bytes, s.start + 1, s.length)
      FROM unnest(_writes, _numbers, _starts, _lengths) s (write, number, start, length);
    UPDATE shapewire_entries e SET tick = w.tick, first = w.first, next = w.next,
        holder = CASE WHEN NOT w.release THEN _holder END, wanted = e.wanted AND NOT w.release
      FROM unnest(_ids, _ticks, _firsts, _nexts, _releases) w (id, tick, first, next, release) WHERE e.id = w.id;
    DELETE FROM shapewire_entries e USING unnest(_ids, _firsts, _nexts, _releases) w (id, first, next, release)
      WHERE e.id = w.id AND w.release AND w.first = w.next;
  END IF;
  UPDATE shapewire_holders SET commits = greatest(commits, _number), expires_at = ${LEASE_END} WHERE id = _holder;
  RETURN QUERY SELECT kind, name FROM shapewire_entries WHERE holder = _holder AND wanted;`,
);

/** With `_if_expired`, a holder whose commit gets in first is spared. */
export const RETIRE = define(
  'retire',
  '_holder text, _if_expired boolean',
  'void',
  '_expires_at timestamptz;',
  `SELECT expires_at INTO _expires_at FROM shapewire_holders WHERE id = _holder FOR UPDATE;
  IF _if_expired AND _expires_at > clock_timestamp() THEN RETURN; END IF;
  DELETE FROM shapewire_entries WHERE holder = _holder AND first = next;
  UPDATE shapewire_entries SET holder = NULL, wanted = false WHERE holder = _holder;
  DELETE FROM shapewire_holders WHERE id = _holder;`,
);

export const FUNCTIONS: readonly StoredFunction[] = [ENROL, CLAIM, COMMIT, RETIRE];

/**
 * A call commits when the message after it arrives. If its process is paused or cut off between the two, it keeps its
 * locks, and none of the server's timeouts applies. This ends such calls, which their callers see as `unavailable`.
 */
export const END_STALLED_CALLS = `
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND usename = session_user AND starts_with(query, 'SELECT * FROM shapewire_')
    AND state = 'active' AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
    AND query_start < clock_timestamp() - interval '${LOCK_MS} ms'`;
