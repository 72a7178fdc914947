import { archetype, catalog, codec, field, input, MainCharacter, mixin, Player, rpc } from 'shapewire';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
/** Processes on Redis cannot share SQLite. */
export const saved = !process.env.REDIS_URL;
const position = field(codec.pos2).motion({ teleport: 40 });

export const Named = mixin('Named', { ...server, extends: [Player], fields: { name: codec.str(64) } });
export const Body = mixin('Body', { ...server, extends: [MainCharacter], fields: { position } });
export const Wolf = archetype('Wolf', {
  ...server,
  fields: { position, health: codec.f64, maxHealth: codec.u16, mood: codec.enum(['calm', 'hungry']) },
});
export const Chest = archetype('Chest', {
  ...server,
  saved,
  fields: {
    position: field(codec.pos2).position(),
    code: field(codec.u16).notSent(),
    gold: field(codec.u16).owner(),
    wear: codec.unorm(8),
  },
});
export const Gem = archetype('Gem', { ...server, saved, fields: { cut: codec.str(16) } });

export const Buy = rpc('Buy', { fields: { item: codec.str(64) } });
export const Fumble = rpc('Fumble', { fields: { item: codec.str(64) } });
export const Cull = rpc('Cull', { fields: { keep: codec.u8 } });

/** A client that is built with another speed than the room's predicts wrongly. */
export function build(version: number, speed = 4) {
  const Walk = input('Walk', {
    fields: { ahead: codec.bool },
    predicts: [Body.field.position],
    step(body, { ahead }, seconds) {
      if (ahead) body.position.x += speed * seconds;
    },
  });
  return { Walk, game: catalog({ Named, Body, Wolf, Chest, Gem, Buy, Fumble, Cull, Walk }, { version }) };
}

export const { game } = build(7);
