import { invariant } from '../world/invariant.ts';

/** For each named transition: the states that it may start from, and the state that it leads to. */
export type Transitions<State, Name extends string> = Readonly<
  Record<Name, { readonly from: readonly State[]; readonly to: State }>
>;

export function nextState<State, Name extends string>(all: Transitions<State, Name>, state: State, name: Name): State {
  invariant(all[name].from.includes(state), `${name} does not start from ${state}`);
  return all[name].to;
}
