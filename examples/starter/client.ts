import { MainCharacter } from 'shapewire';
import { join } from 'shapewire/client';
import { showConnection, showFailure } from './connection.ts';
import { game, Paint, SIZE, WalkTo } from './shapes.ts';

const canvas = document.querySelector('canvas') as HTMLCanvasElement;
const status = document.querySelector('output') as HTMLOutputElement;
const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
canvas.width = canvas.height = SIZE;

const room = await join(game, location.origin, 'meadow').catch(showFailure);
showConnection(room);
let notice = '';

canvas.onclick = ({ offsetX, offsetY }) => room.send(WalkTo, { x: offsetX, y: offsetY });
for (const colour of ['teal', 'tomato', 'gold'] as const) {
  const button = document.body.appendChild(document.createElement('button'));
  button.textContent = colour;
  button.onclick = () => {
    notice = '';
    room
      .call(Paint, { colour })
      .catch(({ code, message }) => (notice = `. ${code === 'noCoins' ? message : 'Try again.'}`));
  };
}

function draw(): void {
  status.textContent = `${room.player.coins} coins${notice}`;
  pen.clearRect(0, 0, SIZE, SIZE);
  for (const { x, y, colour } of room.drawn.query(MainCharacter)) {
    pen.fillStyle = colour;
    pen.fillRect(x - 10, y - 10, 20, 20);
  }
  requestAnimationFrame(draw);
}
draw();
