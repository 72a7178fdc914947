import { archetype, type Codec, catalog, codec, field, listOf } from 'shapewire';
import { headless, listener, seededRandom } from 'shapewire/testing';

const ARCHETYPES = 20;
const NUMBERS: Codec<number>[] = [
  codec.u8,
  codec.varInt,
  codec.f32,
  codec.f16,
  codec.unorm(16),
  codec.angle(8),
  codec.bits(7),
];

/** Plays another game first, on both ends, so that no call site that archetypes share is still monomorphic. */
export function playTwentyArchetypes(): void {
  const kinds = Array.from({ length: ARCHETYPES }, (_, i) => {
    const spare: Record<string, Codec<number>> = Object.fromEntries(
      NUMBERS.slice(0, i % 7).map((of, n) => [`spare${n}`, of]),
    );
    const position = i % 2 ? field(codec.pos3).motion({ teleport: 50 }) : field(codec.pos3).position();
    return archetype(`Kind${i}`, {
      replicated: i % 5 === 4 ? 'unreliable' : 'reliable',
      propagates: i % 3 ? 'serverAuthoritative' : 'ownershipBased',
      fields: {
        ...spare,
        position,
        level: NUMBERS[i % 7],
        label: i % 4 ? codec.interned(8) : codec.str(8),
        bag: listOf(codec.u8, 4),
      },
    });
  });
  const game = catalog(Object.fromEntries(kinds.map((kind) => [kind.name, kind])));
  const server = headless(game, { grid: { min: 0, max: 512, axes: 'xz' }, viewRadius: 96 });
  const { world } = server;
  const client = listener(game);
  const random = seededRandom(20);
  const somewhere = () => ({ x: random() * 512, y: 1, z: random() * 512 });
  const players = Array.from({ length: 8 }, (_, i) => server.connect(i === 0 ? client.receive : () => {}));
  const spawn = (i: number) =>
    world.create(
      kinds[i % ARCHETYPES],
      { position: somewhere(), label: `n${i % 9}` },
      i % 50 === 7 ? { owner: players[i % 8] } : undefined,
    );
  const entities = Array.from({ length: 2000 }, (_, i) => spawn(i));
  for (const player of players) world.setView(player, { centre: somewhere() });
  for (let tick = 0; tick < 200; tick++) {
    entities.forEach((entity, i) => {
      entity.position.x = (entity.position.x + 0.3) % 512;
      if ((i + tick) % 11 === 0) entity.level = tick % 100;
      if ((i + tick) % 97 === 0 && entity.bag.count < 4) entity.bag.add(tick);
      if ((i + tick) % 101 > 0) return;
      world.delete(entity);
      entities[i] = spawn(i);
    });
    server.flush();
  }
}
