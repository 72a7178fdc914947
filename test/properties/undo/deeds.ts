// Random changes to a world, which depend only on their seed and on what the public API shows.
import { MainCharacter, Player } from 'shapewire';
import { seededRandom } from 'shapewire/testing';
import { diceFrom } from '../../soak/dice.ts';
import { AREAS, Cart, CELLS, KINDS, Rock, Said, Thing } from './game.ts';

export function doDeeds(room, seed: number) {
  const { world } = room;
  const dice = diceFrom(seededRandom(seed));
  const anyThing = () => dice.pick([...world.query(Thing)]);
  const anyPlayer = () => dice.pick([...world.query(Player)]);
  const somewhere = () => ({ x: dice.between(-70, 70), y: dice.between(-70, 70) });
  const anyArea = () => world.area(dice.pick(AREAS));
  const anyCell = (area) => area?.cell(dice.pick(CELLS));
  const anyScope = () => dice.pick([null, null, anyArea(), anyCell(anyArea()), anyPlayer()]) ?? null;
  const isInside = (entity, outer) => entity !== null && (entity === outer || isInside(entity.parent, outer));
  const isLoose = (entity) => !entity.is(MainCharacter) && !entity.parent;
  const editList = (list, item) => {
    if (list.count < 6 && dice.chance(0.6)) list.insert(dice.below(list.count + 1), item);
    else if (list.count > 0 && dice.chance(0.4)) list.set(dice.below(list.count), item);
    else if (list.count > 0) dice.chance(0.2) ? list.clear() : list.removeAt(dice.below(list.count));
  };
  let made = 0;
  const create = () => {
    const values = { name: `${seed}.${made++}`, position: somewhere(), target: anyThing(), friends: [anyThing()] };
    const options = dice.pick([{}, { parent: anyThing() }, { owner: anyPlayer(), scope: anyScope() }]);
    world.create(dice.pick([Rock, Cart]), values, options);
  };

  const deeds = [
    create,
    create,
    create,
    (entity) => entity.is(MainCharacter) || world.delete(entity),
    (entity) => (world.tick % 2 ? (entity.position = somewhere()) : world.teleport(entity, somewhere())),
    (entity) => (entity.position.x = dice.between(-70, 70)),
    (entity) => entity.setPosition(dice.between(-70, 70), dice.between(-70, 70)),
    (entity) => (entity.kind = dice.below(KINDS)),
    (entity) => (entity.target = anyThing()),
    (entity) => (entity.secret = `secret ${dice.below(5)}`),
    (entity) => (entity.mood = dice.pick(['calm', 'wild'])),
    (entity) => (entity.pair = { count: dice.below(9), other: anyThing() }),
    (entity) => entity.memo++,
    (entity) => entity.is(Rock) && (entity[dice.pick(['n0', 'n23'])] = dice.below(9)),
    (entity) => entity.is(Cart) && (entity.load = dice.below(3)),
    (entity) => entity.is(Cart) && editList(entity.cargo, dice.below(9)),
    (entity) => editList(entity.friends, anyThing()),
    (entity) => entity.friends.remove(null),
    (entity) => {
      for (let count = 3; count > 0; count--) entity.debts.set(dice.below(6), anyThing());
    },
    (entity) => (dice.chance(0.2) ? entity.debts.clear() : entity.debts.remove(dice.below(6))),
    (entity) => isLoose(entity) && world.transfer(entity, dice.pick([null, anyPlayer(), anyPlayer()])),
    (entity) => isLoose(entity) && world.move(entity, anyScope()),
    (entity) => {
      const parent = dice.pick([null, anyThing(), anyPlayer().character]);
      if (!entity.is(MainCharacter) && !isInside(parent, entity)) world.attach(entity, parent);
    },
    (entity) => world.showTo(entity, dice.pick(['everyone', 'owner', { team: 'red' }, (_, { kind }) => kind === 0])),
    () => world.setTeam(anyPlayer(), dice.pick(['red', 'blue', null])),
    (entity) =>
      world.setView(anyPlayer(), { centre: dice.pick([null, entity, somewhere()]), radius: dice.between(30, 90) }),
    () => world.move(anyPlayer(), anyArea() ?? null),
    () => {
      const player = anyPlayer();
      const cell = anyCell(world.areaOf(player));
      if (cell) world[dice.pick(['activate', 'activate', 'deactivate'])](player, cell);
    },
    () => {
      const [name, cellName] = [dice.pick(AREAS), dice.pick(CELLS)];
      const area = world.area(name) ?? world.createArea(name);
      const cell = area.cell(cellName) ?? world.createCell(area, cellName);
      if (dice.chance(0.3)) world.deleteScope(dice.pick([area, cell]));
    },
    () => world.near(somewhere(), 30, Thing),
    (about) => room.emit(Said, { number: dice.below(99), about }, dice.pick(['everyone', { seeing: about }])),
  ];
  for (let count = 1 + dice.below(25); count > 0; count--) dice.pick(deeds)(anyThing());
}
