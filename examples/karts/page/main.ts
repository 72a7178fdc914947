import { join } from 'shapewire/client';
import { Drive, game } from '../game.ts';
import { Ball, Car, Scored } from '../shapes.ts';
import { Confetti } from './confetti.ts';
import { show, startHud } from './hud.ts';
import { readKeys } from './keys.ts';
import { BallModel, CarModel } from './models.ts';
import { Stage } from './stage.ts';

async function play(): Promise<void> {
  const stage = new Stage(document.querySelector('canvas') as HTMLCanvasElement);
  const confetti = new Confetti(stage.scene);
  const room = await join(game, location.origin, 'match');
  const me = room.predict(Drive);
  startHud(room);

  // Every car and the ball are predicted, so `drawn` has them all at this player's present.
  room.drawn.bind(Car, {
    create: (car) => new CarModel(stage.scene, car.team),
    update(model, car) {
      const isMine = car.netId === room.controlled?.netId;
      model.update(car, isMine);
      if (isMine) stage.car.copy(car.position);
    },
    destroy: (model) => model.removeFromParent(),
  });
  room.drawn.bind(Ball, {
    create: () => new BallModel(stage.scene),
    update(model, ball) {
      model.update(ball);
      stage.ball.copy(ball.position);
    },
    destroy: (model) => model.removeFromParent(),
  });
  room.on(Scored, ({ team, at }) => confetti.burst(team, at));

  stage.run((seconds) => {
    me.update(readKeys());
    room.update();
    confetti.update(seconds);
  });
  // For trying the API in the browser's console.
  Object.assign(window, { room, me, stage });
}

play().catch((error) => show('banner', error.message));
