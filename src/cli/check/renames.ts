import { type Named, pairUp } from '../../shape/pairing.ts';

/** Each thing that is gone, with a new one that looks like it. */
export function likelyRenames<Each extends Named>(
  before: readonly Each[],
  now: readonly Each[],
  looksLike: (gone: Each, added: Each) => boolean,
): [gone: Each, added: Each][] {
  const paired = new Set([...pairUp(before, now)].flat());
  return before.flatMap((gone): [Each, Each][] => {
    const added = !paired.has(gone) && now.find((each) => !paired.has(each) && looksLike(gone, each));
    if (added) paired.add(added);
    return added ? [[gone, added]] : [];
  });
}
