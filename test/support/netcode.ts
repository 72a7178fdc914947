import { catalog, codec, command, field, input, MainCharacter, mixin } from 'shapewire';

export const SPEED = 7;
export const FRAME_MS = 1000 / 60;
export const BAD_LINK = { latency: 150, jitter: 30, loss: 0.05 };
export const GRID = { min: -2048, max: 2048 };
/** The distance between two neighbouring codes of a position. */
export const GRID_STEP = 4096 / 2 ** 24;

/** A game of walking and shooting, whose positions travel as reliable segments or as a datagram for each tick. */
export function walkingGame(travel: 'segments' | 'datagrams' = 'segments') {
  const position = field(codec.pos2);
  const Body = mixin('Body', {
    extends: [MainCharacter],
    replicated: travel === 'segments' ? 'reliable' : 'unreliable',
    propagates: 'serverAuthoritative',
    fields: {
      position: travel === 'segments' ? position.motion({ teleport: 12 }) : position.position({ teleport: 12 }),
    },
  });
  const Walk = input('Walk', {
    fields: { x: codec.snorm(8), y: codec.snorm(8) },
    predicts: [Body.field.position],
    step({ position }, { x, y }, seconds) {
      position.x += x * SPEED * seconds;
      position.y += y * SPEED * seconds;
    },
  });
  const Fire = command('Fire', { fields: { at: codec.pos2 }, rewinds: [Body.field.position] });
  return { Body, Walk, Fire, game: catalog({ Body, Walk, Fire }) };
}

/** Runs `frame` at a steady rate for this long, as a game loop would. */
export async function frames(sim, ms: number, frame: (index: number) => void, frameMs = FRAME_MS) {
  for (let index = 0; index < Math.round(ms / frameMs); index++) {
    frame(index);
    await sim.advance(frameMs);
  }
}

export const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
export const stepsOf = (values: number[]) => values.slice(1).map((value, i) => value - values[i]);
