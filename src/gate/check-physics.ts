import { MOST_ENTRY_BYTES } from '../protocol/datagrams.ts';
import type { Layout } from '../protocol/layout.ts';
import { demand } from '../shape/check-shape.ts';
import { optionsOf } from '../shape/input.ts';
import type { GameModel } from '../shape/model.ts';
import { areaCodec } from '../shape/physics.ts';

/** More than a body's teleport entry takes. */
const TELEPORT_BYTES = 20;

/** What no input's own declaration can know: the other inputs, and the size of a datagram. */
export function checkPhysics({ messages, archetypes }: GameModel, layout: Layout): void {
  const inputs = messages.flatMap(({ name, message }, index) => {
    const { physics, ...options } = optionsOf(message);
    return physics ? { ...options, name, physics, reply: layout.messages[index].reply } : [];
  });
  for (const [i, { name, physics, rate, controls, reply }] of inputs.entries()) {
    const room = MOST_ENTRY_BYTES - reply.is.maxBytes - areaCodec().is.maxBytes - physics.kinds.length * 2;
    for (const { shape, codec } of physics.kinds) {
      const advice = `its fields can take ${codec.is.maxBytes} bytes, and ${name} leaves ${room - TELEPORT_BYTES} of a datagram`;
      demand(codec.is.maxBytes + TELEPORT_BYTES <= room, 'datagramTooLarge', `physics.${shape.name}`, advice);
    }
    for (const other of inputs.slice(0, i)) {
      if (other.physics !== physics) {
        const common = archetypes.find(({ shapes }) =>
          [physics, other.physics].every(({ kinds }) => kinds.some(({ shape }) => shapes.has(shape))),
        );
        demand(
          !common,
          'badOption',
          name,
          `${common?.name} is a body of ${other.name}'s physics too; give both the same one`,
        );
        continue;
      }
      demand(other.rate === rate, 'badOption', name, `it shares a physics with ${other.name}, so give both one rate`);
      const both = archetypes.find(({ shapes }) => shapes.has(controls) && shapes.has(other.controls));
      const advice = `it and ${other.name} would each step the physics for a ${both?.name}; make them one input`;
      demand(!both, 'badOption', name, advice);
    }
  }
}
