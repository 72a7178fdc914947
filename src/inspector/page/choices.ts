import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Overview } from '../reports.ts';

/** The entities that the table has. An empty text is no condition. */
export interface Filter {
  readonly archetype: string;
  readonly scope: string;
  readonly only: '' | 'serverOwned' | 'playerOwned' | 'contained' | keyof typeof ABOUT_A_PLAYER;
  readonly text: string;
}

export const NO_FILTER: Filter = { archetype: '', scope: '', only: '', text: '' };

export const ABOUT_A_PLAYER = { owned: 'Owned by', seen: 'Seen by', unseen: 'Not seen by' };

/** What the reader has chosen in the room on show. Players and entities go by net id. */
export interface Choices {
  readonly overview: Overview;
  readonly filter: Filter;
  readonly player: number | undefined;
  readonly entity: number | undefined;
  narrow(change: Partial<Filter>): void;
  togglePlayer(netId: number): void;
  chooseEntity(netId: number | undefined): void;
}

export const ChoicesContext = createContext<Choices | null>(null);

export const useChoices = (): Choices => useContext(ChoicesContext) as Choices;
