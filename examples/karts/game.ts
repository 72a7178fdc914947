import { catalog, codec, input } from 'shapewire';
import { football } from './physics.ts';
import { Ball, Car, Score, Scored } from './shapes.ts';

export const Drive = input('Drive', {
  controls: Car,
  physics: football,
  fields: { throttle: codec.snorm(8), steer: codec.snorm(8), boost: codec.bool },
  predicts: [Car.field.throttle, Car.field.steer, Car.field.boost],
  step(car, { throttle, steer, boost }) {
    car.throttle = throttle;
    car.steer = steer;
    car.boost = boost;
  },
});

export const game = catalog({ Ball, Car, Score, Scored, Drive });
