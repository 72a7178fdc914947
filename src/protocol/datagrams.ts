// A datagram from the server is a kind byte, the tick's low 32 bits, a byte that counts the connection's datagrams,
// a byte that says how long ago its last state frame was sent, and then entries.
// Where a client has no datagram channel, the same entries travel in an `unreliable` note of its state frame.

/** The most that WebRTC sends as one UDP packet. A longer message takes two, and is lost if either is. */
export const DATAGRAM_BYTES = 1156;
export const DATAGRAM_HEADER_BYTES = 7;
/** The most that one entry's values may take, leaving room for the datagram's header and the entry's. */
export const MOST_ENTRY_BYTES = DATAGRAM_BYTES - 40;

/**
 * How long SCTP may wait for a datagram to carry its acknowledgement. node-datachannel's 20 ms is less than most ticks,
 * so that most would be packets of their own. It stays well under the 200 ms after which a sender gives a packet up.
 */
export const SCTP_ACK_DELAY_MS = 75;

export const DatagramKind = { state: 0, pong: 1 } as const;

/** An entry starts with one of these. A record's is `record` plus its section's `datagramIndex`. */
export const Entry = { event: 0, inputAck: 1, record: 2 } as const;

/** Seconds after which a value at rest is sent exactly, and an unreliable one reliably. */
export const SETTLE_SECONDS = 0.25;

/** The ticks by which an owner's write may be held up on its way to the room. */
export const BUNCHED_TICKS = 3;
