import { type Client, type Entity, replicatedRoom } from 'shapewire/server';
import { Bot, distance } from './bot.ts';
import { game } from './game.ts';
import { BALL_RADIUS, CAR, forwardOf, HALF_LENGTH, type Team } from './pitch.ts';
import { Ball, Car, Score, Scored } from './shapes.ts';
import { rotationOf } from './turns.ts';

/** Where each car kicks off, in the order in which players take them. No two are equally far from the ball. */
const STARTS = [
  { team: 'blue', x: -14, z: 4 },
  { team: 'orange', x: 18, z: -7 },
  { team: 'blue', x: -24, z: -3 },
  { team: 'orange', x: 25, z: 3 },
] as const;
const STILL = { velocity: { x: 0, y: 0, z: 0 }, spin: { x: 0, y: 0, z: 0 } };
const CELEBRATION_MS = 2500;

/** Two against two. A bot drives each car that no player has. */
export class Match extends replicatedRoom(game, { tickRate: 30, grid: { min: -64, max: 64 } }) {
  maxClients = STARTS.length;
  readonly score = this.world.create(Score);
  readonly ball = this.world.create(Ball);
  readonly cars = STARTS.map(({ team }) => this.world.create(Car, { team }));
  readonly bots = new Map(this.cars.map((car, i) => [car, new Bot(0.4 + i * 0.15)]));
  private isCelebrating = false;

  onCreate(): void {
    this.kickOff();
  }

  onJoin(client: Client): void {
    this.world.control(this.playerOf(client), this.cars.find((car) => !this.world.controllerOf(car)) ?? null);
  }

  onTick(seconds: number): void {
    for (const [car, bot] of this.bots) {
      if (!this.world.controllerOf(car))
        Object.assign(car, bot.drive(car, this.ball.position, this.attacks(car), seconds));
    }
    const { x } = this.ball.position;
    if (Math.abs(x) > HALF_LENGTH + BALL_RADIUS && !this.isCelebrating) this.celebrate(x > 0 ? 'blue' : 'orange');
  }

  /** The nearer of a team's bots goes for the ball. */
  private attacks(car: Entity<typeof game, typeof Car>): boolean {
    const ball = this.ball.position;
    const away = distance(car.position, ball);
    const mateIsNearer = this.cars.some(
      (mate) => mate.team === car.team && !this.world.controllerOf(mate) && distance(mate.position, ball) < away,
    );
    return !mateIsNearer && !this.isCelebrating;
  }

  private celebrate(team: Team): void {
    this.isCelebrating = true;
    this.score[team]++;
    this.emit(Scored, { team, at: this.ball.position }, 'everyone');
    this.clock.setTimeout(() => this.kickOff(), CELEBRATION_MS);
  }

  /** The physics follows the fields, so this is all that it takes to move a body. */
  private kickOff(): void {
    this.isCelebrating = false;
    // From the same spot, bots would play the same goal every time.
    this.world.teleport(this.ball, { x: 0, y: 5, z: 5 * Math.sin(2 * (this.score.blue + this.score.orange)) });
    Object.assign(this.ball, STILL);
    for (const [i, car] of this.cars.entries()) {
      const { team, x, z } = STARTS[i];
      this.world.teleport(car, { x, y: CAR.halfHeight, z });
      Object.assign(car, STILL, { rotation: rotationOf(forwardOf(team) > 0 ? 0 : Math.PI) });
    }
  }
}
