// The peer at its best: 16-bit positions, and each rotation packed by the game into 32 bits, as its smallest three parts.
import { Decoder, Encoder, schema, t } from '@colyseus/schema';
import type { BodiesSubject } from './measure.ts';
import { BODIES, EXTENT, type Pose } from './scene.ts';

Encoder.BUFFER_SIZE = 1 << 20;

const SCALE = 511 / Math.SQRT1_2;

function pack({ x, y, z, w }: Pose['rotation']): number {
  const parts = [x, y, z, w];
  let largest = 0;
  for (let i = 1; i < 4; i++) if (Math.abs(parts[i]) > Math.abs(parts[largest])) largest = i;
  let code = largest;
  for (let i = 0; i < 4; i++)
    if (i !== largest) code = (code << 10) | (Math.round(parts[i] * Math.sign(parts[largest]) * SCALE) + 511);
  return code >>> 0;
}

function unpack(code: number): Pose['rotation'] {
  const parts = [20, 10, 0].map((shift) => (((code >>> shift) & 1023) - 511) / SCALE);
  parts.splice(code >>> 30, 0, Math.sqrt(1 - Math.hypot(...parts) ** 2));
  const [x, y, z, w] = parts;
  return { x, y, z, w };
}

export function schemaBodies(): BodiesSubject {
  const axis = () => t.quantized({ min: -EXTENT, max: EXTENT, bits: 16 });
  const Body = schema({ x: axis(), y: axis(), z: axis(), rotation: t.uint32() }, 'Body');
  const State = schema({ bodies: t.array(Body) }, 'State');
  const [state, mirror] = [new State(), new State()];
  const [encoder, decoder] = [new Encoder(state), new Decoder(mirror)];
  const bodies = Array.from({ length: BODIES }, () => new Body());
  state.bodies.push(...bodies);
  let packet = new Uint8Array(0);
  return {
    send(poses) {
      for (let i = 0; i < BODIES; i++) {
        const { position, rotation } = poses[i];
        bodies[i].x = position.x;
        bodies[i].y = position.y;
        bodies[i].z = position.z;
        bodies[i].rotation = pack(rotation);
      }
      packet = new Uint8Array(encoder.encode());
      encoder.discardChanges();
      return packet.length;
    },
    deliver() {
      decoder.decode(packet);
    },
    read(index) {
      const body = mirror.bodies[index];
      return { position: body, rotation: unpack(body.rotation) };
    },
  };
}
