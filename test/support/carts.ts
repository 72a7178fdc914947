import { archetype, catalog, codec, field, input, MainCharacter, mixin } from 'shapewire';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

export const TOP_SPEED = 12;
/** Where a driver sits, ahead of the middle of the cart. */
export const SEAT = 1;

export const seatOf = ({ position, heading }) => ({
  x: position.x + SEAT * Math.cos(heading),
  y: position.y + SEAT * Math.sin(heading),
});

/** People walk, and drive carts. Each kind's position travels as reliable segments, or as a datagram for each tick. */
export function cartGame(carts = 'segments', people = 'segments', { carries = true } = {}) {
  const moving = (travel) => ({ ...server, replicated: travel === 'segments' ? 'reliable' : 'unreliable' }) as const;
  const place = (travel) => field(codec.pos2)[travel === 'segments' ? 'motion' : 'position']({ teleport: 30 });
  const Cart = archetype('Cart', {
    ...moving(carts),
    fields: { position: place(carts), heading: field(codec.f32).heading(), speed: field(codec.f32).notSent() },
  });
  const Person = mixin('Person', {
    ...moving(people),
    extends: [MainCharacter],
    fields: { position: place(people), heading: field(codec.f32).heading() },
  });
  const Rider = mixin('Rider', { ...server, extends: [MainCharacter], fields: { cart: codec.ref(Cart) } });
  const Crate = archetype('Crate', { ...server, fields: { position: place('segments') } });
  const Walk = input('Walk', {
    fields: { x: codec.snorm(8) },
    predicts: [Person.field.position],
    step({ position }, { x }, seconds) {
      position.x += 5 * x * seconds;
    },
  });
  const Drive = input('Drive', {
    controls: Cart,
    fields: { gas: codec.snorm(8), turn: codec.snorm(8) },
    predicts: [Cart.field.position, Cart.field.heading, Cart.field.speed],
    riders: carries ? [Rider.field.cart] : [],
    step(cart, { gas, turn }, seconds) {
      cart.speed += (gas * TOP_SPEED - cart.speed) * 3 * seconds;
      cart.heading += turn * 2.5 * seconds;
      cart.position.x += Math.cos(cart.heading) * cart.speed * seconds;
      cart.position.y += Math.sin(cart.heading) * cart.speed * seconds;
    },
  });
  /** What a room does on each tick. */
  const seatRiders = (world) => {
    for (const rider of world.query(Rider)) {
      if (!rider.cart) continue;
      rider.position = seatOf(rider.cart);
      rider.heading = rider.cart.heading;
    }
  };
  return {
    Cart,
    Person,
    Rider,
    Crate,
    Walk,
    Drive,
    seatRiders,
    game: catalog({ Cart, Person, Rider, Crate, Walk, Drive }),
  };
}
