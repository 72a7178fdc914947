import { archetype, catalog, codec, dictionaryOf, event, field, listOf, mixin, Player } from 'shapewire';
import type { ClientRoom, Entity } from 'shapewire/client';
import { useEntity, useEvent, useJoin, useQuery, useRoom } from 'shapewire/react';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Purse = mixin('Purse', { ...server, extends: [Player], fields: { gold: field(codec.u16).owner() } });
const Named = mixin('Named', { ...server, fields: { name: codec.str(8) } });
const Unit = archetype('Unit', {
  ...server,
  includes: [Named],
  fields: { target: codec.ref('Unit'), bag: listOf(codec.u8), ranks: dictionaryOf(codec.str(8), codec.u8) },
});
const Hit = event('Hit', { fields: { unit: codec.ref(Unit), damage: codec.u8 } });
const game = catalog({ Purse, Unit, Hit });
type SeenUnit = Entity<typeof game, typeof Unit>;

export function useAll(room: ClientRoom<typeof game>, unit: SeenUnit): void {
  const joined = useJoin(game, 'ws://localhost', 'arena');
  // @ts-expect-error there may be no room yet
  joined.room.leave();
  if (joined.status === 'connected') joined.room satisfies typeof room;
  if (joined.status === 'failed') joined.error.message satisfies string;
  if (joined.status === 'closed') joined.closure.reason satisfies string;

  useRoom(room, ({ player }) => player.gold) satisfies number;
  // @ts-expect-error undefined with no room
  useRoom(joined.room, ({ player }) => player.gold) satisfies number;
  useRoom(room, ({ world }) => world.query(Unit)) satisfies readonly SeenUnit[];
  useRoom(room, () => new Date()) satisfies Date;

  useQuery(joined.room, Unit) satisfies readonly SeenUnit[];
  useQuery(room, [Unit, Named])[0].name satisfies string;
  const rows = useQuery(room, Unit, (units) => units.map(({ bag, ranks, target }) => ({ bag, ranks, target })));
  rows[0].bag satisfies readonly number[];
  rows[0].ranks satisfies ReadonlyMap<string, number>;
  rows[0].target satisfies SeenUnit | null;
  // @ts-expect-error another player's is hidden
  useQuery(room, Player, ([player]) => player.gold) satisfies number;
  // @ts-expect-error no such field
  useQuery(room, Unit, ([first]) => first.nmae);

  // @ts-expect-error it may have left
  useEntity(room, unit).name;
  useEntity(room, unit)?.bag satisfies readonly number[] | undefined;
  // @ts-expect-error fields alone
  useEntity(room, unit)?.override;
  useEntity(room, unit.target, ({ name }) => name) satisfies string | undefined;

  useEvent(room, Hit, (hit) => {
    hit.damage satisfies number;
    hit.unit satisfies SeenUnit | null;
  });
  // @ts-expect-error no event
  useEvent(room, Unit, () => {});
}
