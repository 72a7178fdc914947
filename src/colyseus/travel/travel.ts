import type { AuthContext, Client } from '@colyseus/core';
import { Refusal } from '../../protocol/refusal.ts';
import { Porter } from '../../room/images/luggage.ts';
import { internalsOf } from '../internals.ts';
import type { Arrival, Seat } from '../seat.ts';
import { Departure } from './departure.ts';
import type { Answer, Letter, Traveller } from './letters.ts';
import type { TravelParts } from './parts.ts';
import { Reception } from './reception.ts';
import { VisaDesk } from './visa-desk.ts';

/** A reception whose source has not heard its verdict is kept for this long. */
const REMEMBERED_MS = 60_000;

function copyOf(options: unknown): Record<string, unknown> {
  const isPlain = typeof options === 'object' && options !== null && !Array.isArray(options);
  if (isPlain) return JSON.parse(JSON.stringify(options));
  throw new TypeError('travel(): the options must be an object that is fit for JSON');
}

/** One process would pass it on as it is, and only several would fail. */
function demandPortable({ auth }: Client): void {
  try {
    JSON.stringify(auth);
  } catch (cause) {
    throw new TypeError('travel(): client.auth goes along, so it must be fit for JSON', { cause });
  }
}

/** A room's journeys, to it and from it. letters.ts has their steps. */
export class Travel {
  readonly visas: VisaDesk;
  private readonly parts: TravelParts;
  private readonly departures = new Set<Departure>();
  /** By the session id of the seat. */
  private readonly receptions = new Map<string, { readonly reception: Reception; forget(): void }>();
  /** Journeys whose players are back from destinations that fell silent, and may yet wake up. */
  private readonly takenBack = new Set<string>();
  /** By player. A portal that is tried on every tick is logged once, until it fails in another way. */
  private readonly lastFailures = new WeakMap<object, string>();

  constructor(parts: Omit<TravelParts, 'porter'>) {
    this.parts = { ...parts, porter: new Porter(parts.engine.model) };
    this.visas = new VisaDesk(this.parts);
    parts.seats.onGreeted.add((seat) => {
      this.receptionOf(seat.client)?.greeted(seat);
      this.departureOf(seat)?.offer();
    });
    parts.seats.onRemoved.add((seat) => {
      this.visas.removed(seat);
      this.receptionOf(seat.client)?.removed(seat);
      this.departureOf(seat)?.callOff();
    });
  }

  get isUnderWay(): boolean {
    return this.departures.size > 0 || this.allReceptions.some(({ verdict }) => !verdict);
  }

  /** A journey waits for the game's own code, and not for time to pass. */
  get isInHook(): boolean {
    return [...this.departures, ...this.allReceptions].some(({ isInHook }) => isInHook);
  }

  send(seat: Seat, roomName: string, options: unknown): Promise<void> {
    const { store, log, reporter } = this.parts.engine.model;
    if (typeof roomName !== 'string') throw new TypeError("travel(): the room's name must be a string");
    const copy = copyOf(options);
    const underWay = this.departureOf(seat);
    if (underWay) return underWay.promise;
    demandPortable(seat.client);
    const { player, sessionId } = seat.session;
    const departure = new Departure(this.parts, seat, copy);
    const forget = (): void => {
      this.departures.delete(departure);
      this.visas.journeyEnded(seat);
      if (departure.isTakenBack) this.takenBack.add(departure.destination?.sessionId as string);
    };
    this.departures.add(departure);
    // This comes before any of the game's own reactions, and means that a game need not catch.
    departure.promise.then(forget, ({ code, message }: Refusal) => {
      forget();
      const failure = `${code} ${roomName}`;
      if (this.lastFailures.get(player) === failure) return;
      this.lastFailures.set(player, failure);
      log.warn({ sessionId, to: roomName, code, reason: message }, 'a player did not travel');
    });
    store.undoLog.note(() => {
      this.departures.delete(departure);
      departure.callOff(new Refusal('undone', 'The handler that began the journey has failed'));
    });
    queueMicrotask(() => departure.start(roomName).catch(reporter.report));
    return departure.promise;
  }

  arrivalOf(client: Pick<Client, 'sessionId'>): Arrival | undefined {
    const known = this.parts.seats.get(client.sessionId)?.entry.arrival ?? this.receptionOf(client)?.arrival;
    const visa = known ? undefined : this.visas.shownBy(client.sessionId);
    return visa ? { from: visa.from, options: visa.options, isReturn: false, isReentry: true } : known;
  }

  /** An `onAuth` may let a traveller in unasked, so they get the sign-in that they had, whatever it returned. */
  keepSignIn(client: Client): void {
    const { auth } = this.receptionOf(client)?.traveller ?? this.visas.shownBy(client.sessionId) ?? {};
    if (auth !== undefined && auth !== true) client.auth = auth;
  }

  receptionOf({ sessionId }: Pick<Client, 'sessionId'>): Reception | undefined {
    return this.receptions.get(sessionId)?.reception;
  }

  /** That of a client whose player has left for another room, and who may yet come back. */
  absenceOf({ sessionId }: Client): Departure | undefined {
    for (const each of this.departures) if (each.isAway && each.seat.session.sessionId === sessionId) return each;
    return undefined;
  }

  /** A socket has come for a seat, which `join` gives it. */
  async accept(client: Client, context: AuthContext, join: () => Promise<void>): Promise<void> {
    const reception = this.receptionOf(client);
    const absence = this.absenceOf(client);
    const [, , isUsed, isHeld] = internalsOf(this.parts.room)._reservedSeats[client.sessionId] ?? [];
    if (isUsed === false && !isHeld) this.keepSignIn(client);
    if (absence) await absence.receive(client);
    if (!reception || isUsed !== false || isHeld) return join();
    reception.knock(context);
    await join().catch((error) => {
      reception.fail(error);
      throw error;
    });
  }

  async take(letter: Letter): Promise<Answer> {
    const { id } = letter;
    if (letter.type === 'expect') return this.expect(id, letter.traveller);
    if (letter.type === 'handOver' || letter.type === 'checkpoint' || letter.type === 'verdict') {
      const departure = [...this.departures].find(({ destination }) => destination?.sessionId === id);
      return departure?.take(letter) ?? { isOff: letter.type === 'handOver' || this.takenBack.has(id) };
    }
    const reception = this.receptionOf({ sessionId: id });
    if (letter.type === 'recall') reception?.recall('the client did not get through in time');
    return reception ? { verdict: reception.verdict } : { isOff: true };
  }

  beginClosing(): void {
    for (const departure of this.departures) departure.abandon();
    for (const reception of this.allReceptions) reception.close();
  }

  /** Resolves once each source has been told what became of its traveller. */
  async finishClosing(): Promise<void> {
    this.beginClosing();
    await Promise.all(this.allReceptions.map(({ telling }) => telling));
    for (const { forget } of this.receptions.values()) forget();
  }

  private get allReceptions(): Reception[] {
    return Array.from(this.receptions.values(), ({ reception }) => reception);
  }

  private departureOf(seat: Seat): Departure | undefined {
    for (const departure of this.departures) if (departure.seat === seat) return departure;
    return undefined;
  }

  private expect(id: string, traveller: Traveller): Answer {
    const { room, environment, hooks } = this.parts;
    const reserved = internalsOf(room)._reservedSeats[id];
    if (this.receptions.has(id)) return {};
    if (!reserved || !hooks.isOpen) return { isOff: true };
    const forget = (): void => {
      cancel();
      this.receptions.delete(id);
    };
    const reception = new Reception(this.parts, id, traveller, forget);
    const cancel = environment.after(REMEMBERED_MS, () => {
      reception.recall('the client did not get through in time');
      if (reception.verdict || !this.parts.seats.get(id)) forget();
    });
    this.receptions.set(id, { reception, forget });
    return {};
  }
}
