export function diceFrom(random: () => number) {
  const below = (count: number) => Math.floor(random() * count);
  return {
    below,
    chance: (share: number) => random() < share,
    between: (low: number, high: number) => low + random() * (high - low),
    pick: <Item>(items: readonly Item[]): Item => items[below(items.length)],
  };
}

export type Dice = ReturnType<typeof diceFrom>;
