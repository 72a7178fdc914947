import { randomYaw, type Setup, sideFor, type Unit, WORLD } from './rules.ts';

const SPEED = 4;
const HURT_EACH_TICK = 0.02;
/** With `--churn`, units respawn this many times as often. */
const HEAVY_CHURN = 10;
const NAMES = ['wolf', 'bandit', 'merchant', 'guard', 'skeleton archer', 'deer', 'mudcrab', 'troll'];

/** A unit, and the library's own object for it. */
export interface Actor<Body> extends Unit {
  body: Body;
}

/** The library under load. It is told of each change that the scenario makes. */
export interface Stage<Body> {
  /** Gives the actor its `id` and `body`. */
  spawn(actor: Actor<Body>): void;
  despawn(actor: Actor<Body>): void;
  move(actor: Actor<Body>): void;
  damage(actor: Actor<Body>): void;
}

/** Rounds up as often as the fraction says, so that a small world gets its share too. */
const about = (count: number): number => Math.floor(count + Math.random());

/** The game's logic and its true state, which are the same for both libraries and kept apart from them. */
export class Scenario<Body> {
  /** By session id. */
  readonly characters = new Map<string, Actor<Body>>();
  readonly units: Actor<Body>[] = [];
  commands = 0;
  private readonly stage: Stage<Body>;
  private readonly side: number;
  private readonly respawning: number;

  constructor({ entities, churn }: Setup, stage: Stage<Body>) {
    this.stage = stage;
    this.side = sideFor(entities);
    this.respawning = WORLD.churn * (churn ? HEAVY_CHURN : 1);
    for (let i = 0; i < entities; i++) this.spawn(i);
  }

  /** The caller gives the character its `id` and `body`. */
  join(sessionId: string): Actor<Body> {
    const character = this.place('bot');
    this.characters.set(sessionId, character);
    return character;
  }

  steer(sessionId: string, yaw: number): void {
    const character = this.characters.get(sessionId);
    if (!character) return;
    character.yaw = yaw;
    this.commands++;
  }

  step(seconds: number): void {
    const { units, stage } = this;
    const anyIndex = (): number => Math.floor(Math.random() * units.length);
    for (let left = about(units.length * this.respawning); left > 0; left--) {
      const index = anyIndex();
      stage.despawn(units[index]);
      this.spawn(index);
    }
    const walking = Math.round(units.length * WORLD.moving);
    for (let i = 0; i < walking; i++) {
      if (Math.random() < WORLD.turn) units[i].yaw = randomYaw();
      this.walk(units[i], seconds);
    }
    for (const character of this.characters.values()) this.walk(character, seconds);
    for (let left = about(units.length * HURT_EACH_TICK); left > 0; left--) {
      const unit = units[anyIndex()];
      unit.hp = (unit.hp + 93) % 101;
      stage.damage(unit);
    }
  }

  private spawn(index: number): void {
    this.units[index] = this.place(NAMES[index % NAMES.length]);
    this.stage.spawn(this.units[index]);
  }

  private place(name: string): Actor<Body> {
    const [x, y, z] = [Math.random() * this.side, 1 + Math.random(), Math.random() * this.side];
    return { id: '', x, y, z, yaw: randomYaw(), hp: 100, name, lean: 0, body: null as Body };
  }

  private walk(actor: Actor<Body>, seconds: number): void {
    const x = actor.x + Math.cos(actor.yaw) * SPEED * seconds;
    const z = actor.z + Math.sin(actor.yaw) * SPEED * seconds;
    if (x > 0 && x < this.side && z > 0 && z < this.side) {
      actor.x = x;
      actor.z = z;
    } else {
      actor.yaw += actor.yaw > 0 ? -Math.PI : Math.PI;
    }
    this.stage.move(actor);
  }
}
