import { archetype, catalog, codec } from 'shapewire';

export const Runner = archetype('Runner', {
  replicated: 'unreliable',
  propagates: 'serverAuthoritative',
  fields: { x: codec.quant(-100, 100, 16), y: codec.quant(-100, 100, 16), writtenAt: codec.u32 },
});
/** `CRATES` of these change on every tick, at 80 bytes a second each. */
export const Crate = archetype('Crate', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { noise: codec.u32 },
});
export const game = catalog({ Runner, Crate });

export const SERVER = '10.77.0.1';
/** On the same interface. The server's packets come from the first, unless a socket is bound to this. */
export const SECOND_ADDRESS = '10.77.0.3';
export const CLIENT = '10.77.0.2';
export const PORT = 2567;
export const PROXY_PORT = 8080;

/** Milliseconds on a clock that all processes of one machine share. */
export const machineTime = (): number => Number(process.hrtime.bigint() / 1_000_000n) >>> 0;

/** A helper process ends with its parent, and after a quarter of an hour in any case. */
export function endWithParent(): void {
  process.on('disconnect', () => process.exit());
  setTimeout(() => process.exit(1), 900_000);
}
