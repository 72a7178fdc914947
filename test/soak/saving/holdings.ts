// What a world or an account has, read from a room or from the store.

export interface Holdings {
  gold: number;
  deeds: number;
  /** Each serial with what it is in, sorted. */
  items: string[];
}

function sum(entities: { fields; inside: string; lent: string[] }[]): Holdings {
  const total = (name: string) => entities.reduce((all, { fields }) => all + (fields[name] ?? 0), 0);
  const items = entities.flatMap(({ fields: { serial }, inside, lent }) =>
    serial ? `${serial} in ${inside}` : lent.map((each) => `${each} with a guest`),
  );
  return { gold: total('gold'), deeds: total('deeds'), items: items.sort() };
}

export function holdingsOf(roots): Holdings {
  const within = (entity) => [entity, ...entity.children.flatMap(within)];
  return sum(
    roots.flatMap(within).map((entity) => ({
      fields: entity,
      inside: entity.parent?.serial ?? entity.parent?.archetype.name,
      lent: [...(entity.lent?.keys() ?? [])],
    })),
  );
}

export function holdingsIn(image): Holdings {
  const entities = image?.entities ?? [];
  return sum(
    entities.map(({ fields, parent: id }) => {
      const parent = entities.find((each) => each.id === id);
      const lent = (fields.lent?.$entries ?? []).map(([serial]) => serial);
      return { fields, inside: parent?.fields.serial ?? parent?.archetype, lent };
    }),
  );
}
