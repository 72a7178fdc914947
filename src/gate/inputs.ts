import type { InputsPacket } from '../protocol/client-packets.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { optionsOf } from '../shape/input.ts';
import type { Message } from '../shape/messages.ts';
import type { Physics } from '../shape/physics.ts';
import { checkRole } from './checks.ts';
import { InputStream, type InputStreamParts } from './input-stream.ts';
import { type PhysicsParts, SharedPhysics } from './shared-physics.ts';
import { Turns, type TurnsParts } from './turns.ts';

type Parts = Omit<InputStreamParts, 'physicsOf'> & PhysicsParts & TurnsParts & Pick<RoomModel, 'layout'>;

/** Runs each client's numbered inputs at the declared rate, and tells it the state that they led to. */
export class Inputs {
  private readonly parts: Parts & InputStreamParts;
  private readonly settleTicks: number;
  private readonly messages: readonly Message[];
  private readonly physics: SharedPhysics[] = [];
  /** Those of a dropped player stay, for their idle steps. */
  private readonly players = new Map<Session, Turns>();

  constructor(parts: Parts, settleTicks: number) {
    this.parts = { ...parts, physicsOf: (input) => this.physicsOf(optionsOf(input).physics) };
    this.settleTicks = settleTicks;
    this.messages = parts.game.model.messages.map(({ message }) => message).filter(({ kind }) => kind === 'input');
    for (const input of this.messages) {
      const { physics, rate } = optionsOf(input);
      if (physics && !this.physicsOf(physics)) this.physics.push(new SharedPhysics(parts, physics, rate));
    }
  }

  connect(connection: Connection): void {
    const { parts, players } = this;
    const { session } = connection;
    if (!session.character || this.messages.length === 0) return;
    const earlier = players.get(session)?.streams;
    const streams = parts.layout.messages
      .filter(({ description }) => description.kind === 'input')
      .map((layout, i) => new InputStream(parts, connection, layout, this.settleTicks, earlier?.[i]));
    players.set(session, new Turns(parts, connection, streams));
  }

  disconnect(connection: Connection): void {
    this.turnsOf(connection)?.close();
  }

  /** `taken` is the count of the client's reliable stream. */
  receive(connection: Connection, packet: InputsPacket, taken: number): void {
    checkRole(connection.session);
    const turns = this.turnsOf(connection);
    // A datagram that has overtaken a message is as good as lost: the next one repeats it.
    if (!turns || (packet.after ?? 0) > taken + turns.heldCount) return;
    turns.streams.find(({ layout }) => layout === packet.message)?.receive(packet, turns.turn);
  }

  /** Keeps a packet from the socket and returns true, if it has to wait for inputs that came before it. */
  holdsBack(connection: Connection, bytes: Uint8Array, at: number): boolean {
    return this.players.size > 0 && this.turnsOf(connection)?.holdsBack(bytes, at) === true;
  }

  runWaitingOf(connection: Connection): void {
    this.turnsOf(connection)?.runHeld();
  }

  beginTick(): void {
    if (this.players.size === 0 && this.physics.length === 0) return;
    if (this.messages.some(this.isHandled)) this.parts.undo.inARow(this.runDue);
    else this.runDue();
  }

  acknowledge(): void {
    if (this.players.size === 0) return;
    for (const physics of this.physics) physics.endTick();
    for (const [session, { streams }] of this.players) {
      if (session.isOver) continue;
      for (const stream of streams) {
        try {
          stream.acknowledge();
        } catch (error) {
          this.parts.reporter.report(error);
        }
      }
    }
  }

  /** The room has ended. */
  close(): void {
    for (const physics of this.physics) physics.close();
  }

  physicsOf(physics: Physics | undefined): SharedPhysics | undefined {
    return this.physics.find(({ declaration }) => declaration === physics);
  }

  private turnsOf(connection: Connection): Turns | undefined {
    const turns = this.players.get(connection.session);
    return turns?.connection === connection ? turns : undefined;
  }

  private readonly isHandled = (message: Message): boolean => this.parts.handlers.handlerOf(message) !== undefined;

  private readonly runDue = (): void => {
    const { players } = this;
    for (const physics of this.physics) physics.beginTick();
    for (const [session, turns] of players) {
      if (session.isOver) players.delete(session);
      else turns.beginTick();
    }
    for (const physics of this.physics) {
      for (let steps = physics.due; steps > 0; steps--) {
        for (const turns of players.values()) turns.stepFor(physics);
        physics.step();
      }
    }
    for (const turns of players.values()) turns.runDue();
  };
}
