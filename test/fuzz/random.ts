import { seededRandom } from 'shapewire/testing';

export function randomFrom(seed: number) {
  const share = seededRandom(seed);
  const below = (count: number) => Math.floor(share() * count);
  return {
    share,
    below,
    chance: (odds: number) => share() < odds,
    pick: <T>(choices: readonly T[]) => choices[below(choices.length)],
    bytes: (length: number) => Uint8Array.from({ length }, () => below(256)),
  };
}

export type Random = ReturnType<typeof randomFrom>;
