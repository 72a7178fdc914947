import { archetype, catalog, codec, field } from 'shapewire';
import { headless, listener } from 'shapewire/testing';
import type { BodiesSubject } from './measure.ts';
import { BODIES, ERROR, EXTENT, TICK_RATE } from './scene.ts';

const Body = archetype('Body', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    position: field(codec.pos3).motion({ tolerance: ERROR.position }),
    rotation: field(codec.quat3).motion({ tolerance: ERROR.rotation }),
  },
});
const game = catalog({ Body });

export function shapewireBodies(): BodiesSubject {
  // The peer's 16 bits.
  const server = headless(game, { tickRate: TICK_RATE, grid: { min: -EXTENT, max: EXTENT, bits: 16 } });
  const bodies = Array.from({ length: BODIES }, () => server.world.create(Body));
  const client = listener(game);
  const inbox: Uint8Array[] = [];
  server.connect((packet) => inbox.push(packet));
  return {
    send(poses) {
      for (let i = 0; i < BODIES; i++) {
        bodies[i].position = poses[i].position;
        bodies[i].rotation = poses[i].rotation;
      }
      server.flush();
      return inbox.reduce((sum, { length }) => sum + length, 0);
    },
    deliver() {
      for (const packet of inbox.splice(0)) client.receive(packet);
    },
    read(index) {
      const body = client.room.world.get(bodies[index].netId);
      if (!body?.is(Body)) throw new Error(`body ${index} is missing`);
      return body;
    },
  };
}
