// RFC 6455, 5.2. A frame starts with its kind and then its length, to which a client's adds `MASKED`.

export const FINAL_BINARY = 0x82;
/** A longer one has `LONGEST_SHORT + 1` there, and its length in the next two bytes. */
export const LONGEST_SHORT = 125;
export const MASKED = 0x80;
export const MASK_BYTES = 4;
