import { loadValue } from '../../src/codec/codec.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import { MadeKind, type MadeNote } from '../../src/protocol/made.ts';
import { type Made, type Maker, makerOf } from '../../src/shape/making.ts';
import type { Message } from '../../src/shape/messages.ts';
import { guarded, type Unsubscribe } from '../../src/world/listeners.ts';
import type { Inbox } from '../replica/inbox.ts';
import type { LeaveReason, Row, Table } from '../replica/row.ts';
import { Flight, type FlightHost } from './flight.ts';

export interface GuessesHost extends FlightHost {
  readonly inbox: Inbox;
  wake(): void;
}

/** What led to a guess: an input, or a packet of the reliable stream, which gets its place as it is sent. */
export interface Cause {
  readonly place?: number;
  /** An input's term of control. The room runs none of a term that has ended, and says nothing of them. */
  readonly term?: number;
}

interface Guess {
  readonly message: MessageLayout | undefined;
  readonly cause: Cause;
  /** The name of its archetype or event. */
  readonly name: string;
  readonly at: number;
  readonly flight: Flight | undefined;
}

/** After a correction the room may make the same thing a few steps sooner or later. */
const SHIFT_SECONDS = 0.1;
/** With no word from the room, a spawn goes after the first of these, and an effect is forgotten after the second. */
const SPAWN_MS = 3000;
const EFFECT_MS = 60_000;

/** The spawns and effects that this client has shown ahead of the room, and their pairing with what the room made. */
export class Guesses {
  private readonly host: GuessesHost;
  /** Those that the room has not spoken of, oldest first. */
  private open: Guess[] = [];
  private readonly flights = new Map<Row, Flight>();
  /** The number of each input's latest step. */
  private readonly latest = new Map<string, number>();
  private stopFrames: Unsubscribe | undefined;

  constructor(host: GuessesHost) {
    this.host = host;
    host.timeline.overlays.push((row, field) => this.flights.get(row)?.read(field));
  }

  /** An input's step has run for the first time. A replay makes nothing, so nothing is shown twice. */
  stepped(input: Message, number: number, made: readonly Made[]): void {
    const { report, control } = this.host.replica;
    this.latest.set(input.name, number);
    for (const each of made) guarded(report, () => this.show(input, { place: number, term: control.term }, each));
  }

  makerFor(message: Message, cause: Cause): Maker {
    return makerOf(message, (made) => this.show(message, cause, made));
  }

  /** Returns whether it had been shown already. `event` is the one that the note has, if any. */
  hear({ message: index, key, kind, archetype, netId }: MadeNote, tick: number, event?: string): boolean {
    const { replica } = this.host;
    const about = this.open.filter(({ message }) => message?.index === index);
    if (about.length === 0) return false;
    const { name, description } = about[0].message as MessageLayout;
    const shift = Math.ceil((description.stepRate ?? 0) * SHIFT_SECONDS);
    const apart = ({ cause }: Guess): number => key - (cause.place ?? Infinity);
    if (kind === MadeKind.end) {
      const least = key === this.latest.get(name) ? 0 : shift;
      this.drop(about.filter((guess) => (shift ? apart(guess) >= least : apart(guess) === 0)));
      return false;
    }
    const [guess] = about
      .filter((each) => each.name === (event ?? replica.tables[archetype]?.name) && Math.abs(apart(each)) <= shift)
      .sort((a, b) => Math.abs(apart(a)) - Math.abs(apart(b)));
    if (!guess) return false;
    const { flight } = guess;
    const row = replica.entityOf(netId)?.$row;
    if (!flight || !row || row.table !== flight.row.table) {
      this.drop([guess], 'deleted');
      return true;
    }
    this.open = this.open.filter((each) => each !== guess);
    const shown = flight.row;
    this.flights.set(row, flight);
    flight.confirm(row, tick);
    this.flights.delete(shown);
    return true;
  }

  /** A new connection hears nothing of the old one's. A message that it sends again is still the same message. */
  reset(): void {
    this.drop(this.open.filter(({ flight, message }) => flight || message?.description.kind === 'input'));
  }

  private show({ name: cause }: Message, of: Cause, made: Made): void {
    const { host } = this;
    const { replica, timeline, inbox } = host;
    const { name, kind } = made.what;
    const guess = { message: replica.messages.get(cause), cause: of, name, at: host.now() };
    this.drop(this.open.filter(({ at }) => guess.at - at > EFFECT_MS));
    if (kind === 'event') {
      const { fields } = replica.messages.get(name) as MessageLayout;
      const stored = fields.is.store(made.values, name, replica.context);
      this.open.push({ ...guess, flight: undefined });
      inbox.deliver(name, loadValue(fields, stored, replica.entityOf));
      const drawn = (netId: number): unknown => timeline.entityOf(netId);
      if (!timeline.onEvent.isEmpty) timeline.onEvent.call(replica.report, name, loadValue(fields, stored, drawn));
      return;
    }
    const flight = new Flight(host, replica.tables.find((table) => table.name === name) as Table, made);
    this.open.push({ ...guess, flight });
    this.flights.set(flight.row, flight);
    this.stopFrames ??= timeline.onFrame.add(() => this.update());
    host.wake();
    timeline.show(flight.row);
  }

  private update(): void {
    const now = this.host.now();
    const { term } = this.host.replica.control;
    this.drop(
      this.open.filter(({ flight, at, cause }) => flight && (now - at > SPAWN_MS || (cause.term ?? term) < term)),
    );
    for (const [row, flight] of this.flights) {
      flight.update();
      if (flight.isOver) this.flights.delete(row);
    }
    if (this.flights.size > 0) return;
    this.stopFrames?.();
    this.stopFrames = undefined;
  }

  private drop(guesses: readonly Guess[], reason: LeaveReason = 'refused'): void {
    if (guesses.length > 0) this.open = this.open.filter((each) => !guesses.includes(each));
    for (const { flight } of guesses) {
      flight?.cancel(reason);
      if (flight) this.flights.delete(flight.row);
    }
  }
}
