const FIELDS = {
  mid: /^a=mid:([\w-]{1,32})$/m,
  'ice-ufrag': /^a=ice-ufrag:([A-Za-z0-9+/]{4,128})$/m,
  'ice-pwd': /^a=ice-pwd:([A-Za-z0-9+/]{22,128})$/m,
  fingerprint: /^a=fingerprint:(sha-256 [0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){31})$/m,
};

/**
 * Writes an offer of our own around a client's credentials, or gives null if it has none. So the native parser never
 * reads a client's text, and with no candidates the server only ever answers the address that it hears from.
 */
export function cleanOffer(offer: string): string | null {
  const attributes: string[] = [];
  for (const [name, pattern] of Object.entries(FIELDS)) {
    const value = pattern.exec(offer)?.[1];
    if (value === undefined) return null;
    attributes.push(`a=${name}:${value}`);
  }
  return [
    'v=0',
    'o=- 0 0 IN IP4 0.0.0.0',
    's=-',
    't=0 0',
    'm=application 9 UDP/DTLS/SCTP webrtc-datachannel',
    'c=IN IP4 0.0.0.0',
    ...attributes,
    'a=setup:actpass',
    'a=sctp-port:5000',
    '',
  ].join('\r\n');
}

const HOST_PRIORITY = 2130706431;

/** Puts these addresses, the best first, in place of all the machine's own. */
export function answerAt(answer: string, addresses: readonly string[], port: number): string {
  const lines = answer
    .split('\r\n')
    .filter((line) => line !== '' && !/^a=(candidate|end-of-candidates)/.test(line))
    .map((line) => (line.startsWith('c=') ? 'c=IN IP4 0.0.0.0' : line));
  const candidates = addresses.map(
    (address, rank) => `a=candidate:${rank + 1} 1 UDP ${HOST_PRIORITY - rank * 256} ${address} ${port} typ host`,
  );
  return [...lines, ...candidates, 'a=end-of-candidates', ''].join('\r\n');
}
