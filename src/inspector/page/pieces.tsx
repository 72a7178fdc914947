/** @jsxImportSource preact */
// What several panels are made of. A player's text goes in a `bdi`, so that its right-to-left marks reorder nothing else.
import type { ComponentChildren, VNode } from 'preact';
import type { EntityName, FieldValue, PlayerName } from '../reports.ts';
import { kindOf } from './canvas.ts';
import { useChoices } from './choices.ts';
import { duration } from './format.ts';
import type { Pace, Polled } from './polling.ts';

interface PanelProps {
  id: string;
  title: ComponentChildren;
  /** Beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ id, title, aside, children }: PanelProps): VNode {
  return (
    <section id={id}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export const Empty = ({ children }: { children: ComponentChildren }): VNode => <p class="empty">{children}</p>;

/** A walk through a large room is slow and rare, so each panel that needs one says when it is behind the page. */
export function Lag({ polled, pace }: { polled: Polled<unknown>; pace: Pace }): VNode | null {
  const { problem, overdueMs, isFresh, ageMs, report } = polled;
  const age = report === undefined ? '' : `${duration(ageMs)} old`;
  const state = problem?.message ?? (overdueMs > 0 ? 'Waiting for an answer' : '');
  if (!state && (!age || isFresh || !pace.isLive)) return null;
  return <span class="lag">{[state, age].filter(Boolean).join(' · ')}</span>;
}

interface PagerProps {
  of: string;
  label: string;
  /** Each is undefined at that end. */
  onBack: (() => void) | undefined;
  onNext: (() => void) | undefined;
}

export function Pager({ of, label, onBack, onNext }: PagerProps): VNode | null {
  if (!onBack && !onNext) return null;
  return (
    <nav aria-label={`Pages of ${of}`}>
      <span class="faint">{label}</span>
      <button type="button" aria-label={`Previous ${of}`} disabled={!onBack} onClick={onBack}>
        ‹
      </button>
      <button type="button" aria-label={`Next ${of}`} disabled={!onNext} onClick={onNext}>
        ›
      </button>
    </nav>
  );
}

/** A button that looks like a link. A row that it is in does not hear the click. */
export function Link({ onClick, children }: { onClick(): void; children: ComponentChildren }): VNode {
  const click = (event: Event): void => {
    event.stopPropagation();
    onClick();
  };
  return (
    <button type="button" class="link" onClick={click}>
      {children}
    </button>
  );
}

export function Archetype({ name }: { name: string }): VNode {
  const index = useChoices().overview.archetypes.findIndex((archetype) => archetype.name === name);
  return <span class={`archetype ${kindOf(index)}`}>{name}</span>;
}

export function EntityLink({ netId, archetype }: EntityName): VNode {
  const { chooseEntity } = useChoices();
  return (
    <Link onClick={() => chooseEntity(netId)}>
      {archetype} #{netId}
    </Link>
  );
}

/** Null is the server. */
export function PlayerLink({ player }: { player: PlayerName | null }): VNode {
  const { togglePlayer } = useChoices();
  if (!player) return <span class="faint">server</span>;
  return (
    <Link onClick={() => togglePlayer(player.netId)}>
      <bdi>{player.name}</bdi>
    </Link>
  );
}

export const Value = ({ value, isUnknown }: FieldValue): VNode =>
  isUnknown ? <em class="unknown">{value}</em> : <bdi class="value">{value}</bdi>;
