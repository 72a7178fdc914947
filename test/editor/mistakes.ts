/** Lines of a game's code, each with what must be underlined in «», and what its one error must say. */
export const MISTAKES: Record<string, [code: string, says: string][]> = {
  'a value of the wrong type in a payload': [
    [`client.call(Dig, { «depth»: '5' })`, `Type 'string' is not assignable to type 'number'`],
    [`client.send(Wave, { «hand»: 'up' })`, `Type '"up"' is not assignable`],
    [`room.emit(Boom, { «radius»: '1' }, 'everyone')`, `Type 'string' is not assignable to type 'number'`],
  ],
  'a field that a payload lacks, or misspells': [
    [`client.call(Dig, «{}»)`, `Property 'depth' is missing`],
    [`client.call(Dig, { «dpeth»: 5 })`, `Did you mean to write 'depth'?`],
    [`client.on(Boom, (boom) => boom.«raduis»)`, `Did you mean 'radius'?`],
  ],
  'a message of the wrong kind': [
    [`client.send(«Dig», { depth: 5 })`, 'This is an rpc: a client has call() for it'],
    [`client.call(«Wave», { hand: 'left' })`, 'This is a command: a client has send() for it'],
    [`client.send(«Run», { pace: 1 })`, 'This is an input: a client has predict() for it'],
    [`client.on(«Wave», () => {})`, 'This is a command'],
    [`client.drawn.on(«Wave», () => {})`, 'This is a command'],
    [`useEvent(client, «Wave», () => {})`, 'This is a command'],
    [`client.predict(«Dig»)`, 'This is an rpc'],
    [`room.handle(«Boom», () => {})`, 'This is an event: a room has emit() for it'],
    [`room.emit(«Wave», { hand: 'left' }, 'everyone')`, 'This is a command'],
  ],
  'an entity in place of a route': [
    [`room.emit(Boom, { radius: 1 }, «world.query(Player).first()!»)`, 'An entity is no route: write { player }'],
  ],
  'a wrong reply': [
    [`room.handle(Dig, () => ({ «found»: '1' }))`, `Type 'string' is not assignable to type 'number'`],
    [`room.handle(Dig, async () => «({ fuond: 1 })»)`, `Property 'found' is missing`],
  ],
  'a misspelt field': [
    [`creature.«helth»`, `does not exist on type 'ServerEntity<Game, "Creature">'. Did you mean 'health'?`],
    [`world.create(Creature, { «helth»: 1 })`, `Did you mean to write 'health'?`],
    [`client.world.onChange(Creature, () => {}, { previous: [«'helth'»] })`, `Did you mean '"health"'?`],
  ],
  'a field that is not there to read': [
    [`seen.«armour»`, `Property 'armour' does not exist on type 'ClientEntity<Game, "Creature">'`],
    [`creature.target?.«health»`, `Property 'health' does not exist on type 'AnyEntity<Game>'`],
    [`({ ...creature }).«children»`, `Property 'children' does not exist`],
    [`({ ...seen }).«parent»`, `Property 'parent' does not exist`],
    [`({ ...world.query(Player).first()! }).«character»`, `Property 'character' does not exist`],
    [`«seen.stamina» + 1`, `'seen.stamina' is possibly 'undefined'`],
  ],
  'a write that is not allowed': [
    [`seen.«health» = 1`, `Cannot assign to 'health' because it is a read-only property`],
    [`creature.«loot» = []`, `Cannot assign to 'loot' because it is a read-only property`],
    [`«seen».override(Flag.field.colour, 'red')`, `Property 'Flag' is missing`],
    [`client.map(Flag.field.colour, { «pull»: () => 'green' })`, `Type '"green"' is not assignable`],
  ],
  'a shape that cannot be created': [
    [`client.world.create(«archetype('Rock')»)`, 'Rock is not in the catalog: add it to catalog({ … })'],
    [`world.create(«archetype('Rock')»)`, 'Rock is not in the catalog'],
    [`world.create(«Health»)`, `Type '"mixin"' is not assignable to type '"archetype"'`],
  ],
  'a wrong option or field in a declaration': [
    [`mixin('M', «{ replicated: true, fields: { a: codec.u8 } }»)`, `Property 'propagates' is missing`],
    [`mixin('M', { replicated: true, «propagates»: 'server', fields: { a: codec.u8 } })`, `'Propagation | undefined'`],
    [`mixin('M', { saved: true, «field»: { a: codec.u8 } })`, 'there is no option \\"field\\"'],
    [`archetype('A', { saved: true, «extends»: [Item] })`, 'an archetype derives from another with `base`'],
    [`mixin('M', { ...server, fields: { «a»: local<number>() } })`, 'local() is for a shape that is not replicated'],
    [`mixin('M', { fields: { «a»: 0 } })`, `Type 'number' is not assignable to type 'CodecOrField'`],
    [`mixin('M', { fields: { «a»: listOf(codec.u8) } })`, 'use a plain Array or Map in local()'],
  ],
  'two fields of one name': [
    [
      `catalog({ Item, «Clash»: archetype('Clash', { includes: [Health], fields: { health: codec.u8 } }) })`,
      'Clash: duplicateMember: two fields are named \\"health\\"',
    ],
    [
      `catalog({ Item, «Own»: mixin('Own', { extends: [Player], fields: { owner: codec.u8 } }) })`,
      'Player: duplicateMember: every handle already has \\"owner\\"',
    ],
  ],
};
