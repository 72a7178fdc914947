/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { ABOUT_A_PLAYER, type Filter, useChoices } from '../choices.ts';

type Option = readonly [value: string, label: string];

function Choice({ name, label, options }: { name: keyof Filter; label: string; options: readonly Option[] }): VNode {
  const { filter, narrow } = useChoices();
  const value = filter[name];
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => narrow({ [name]: currentTarget.value })}>
      {options.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
      {!options.some(([each]) => each === value) && <option value={value}>One that is gone</option>}
    </select>
  );
}

export function Filters({ playerName }: { playerName: string }): VNode {
  const { overview, filter, player, narrow } = useChoices();
  const archetypes = overview.archetypes.map(({ name }): Option => [name, name]);
  const scopes = overview.scopes.map(({ id, name }): Option => [String(id), name]);
  const aboutPlayer = Object.entries(ABOUT_A_PLAYER).map(([value, label]): Option => [value, `${label} ${playerName}`]);
  const holders: Option[] = [
    ['', 'Any owner'],
    ['serverOwned', 'Owned by the server'],
    ['playerOwned', 'Owned by a player'],
    ['contained', 'Inside another entity'],
    ...(player === undefined ? [] : aboutPlayer),
  ];
  return (
    <div id="filters">
      <input
        type="search"
        maxLength={200}
        placeholder="Text, field=value or id"
        aria-label="Search"
        autocapitalize="off"
        spellcheck={false}
        value={filter.text}
        onInput={({ currentTarget }) => narrow({ text: currentTarget.value })}
      />
      <Choice name="archetype" label="Archetype" options={[['', 'Every archetype'], ...archetypes]} />
      <Choice name="scope" label="Scope" options={[['', 'Every scope'], ...scopes, ['player', 'player']]} />
      <Choice name="only" label="Owner or viewer" options={holders} />
    </div>
  );
}
