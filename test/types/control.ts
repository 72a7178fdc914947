// What a step is given, and who controls what.
import { archetype, catalog, codec, field, input, type Vector2 } from 'shapewire';
import type { ClientRoom, AnyEntity as Seen } from 'shapewire/client';
import type { AnyEntity, PlayerOf, ReplicatedRoom } from 'shapewire/server';
import { typeOf } from './exact.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
export const Wall = archetype('Wall', { ...server, fields: { width: codec.u8, secret: field(codec.u8).notSent() } });
export const Cart = archetype('Cart', {
  ...server,
  fields: { position: field(codec.pos2).position(), hit: codec.ref(Wall), top: codec.u8, fuel: codec.u8 },
});
export const Drive = input('Drive', {
  controls: Cart,
  fields: { gas: codec.unorm(8), target: codec.entityRef },
  predicts: [Cart.field.position, Cart.field.hit],
  reads: [Cart.field.top, Wall.field.width],
  step(cart, { target }, _, context) {
    typeOf(cart.position).is<Vector2>();
    typeOf(cart.top).is<number>();
    typeOf(context.area).is<string | null>();
    typeOf(context.read(target, Wall)?.width).is<number | undefined>();
    const [wall] = context.query(Wall);
    cart.hit = wall;
    // @ts-expect-error: it is only read
    cart.top = 1;
    // @ts-expect-error: it is another entity's
    wall.width = 1;
    // @ts-expect-error: the step was not given it
    void cart.fuel;
    // @ts-expect-error: nor this
    void wall.secret;
  },
});

export const game = catalog({ Wall, Cart, Drive });
type Game = typeof game;
declare const room: ReplicatedRoom<Game>;
declare const player: PlayerOf<Game>;
declare const client: ClientRoom<Game>;

room.world.control(player, room.world.create(Cart));
typeOf(room.world.controlledBy(player)).is<AnyEntity<Game> | null>();
typeOf(client.controlled).is<Seen<Game> | null>();
client.predict(Drive).onMismatch((mismatch) => {
  typeOf(mismatch.input.gas).is<number>();
  if (mismatch.field === 'position') typeOf(mismatch.actual.x).is<number>();
});
