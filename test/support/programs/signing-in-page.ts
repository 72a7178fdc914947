import { Client } from '@colyseus/sdk';
import { join } from 'shapewire/client';
import { Ball, Pose, yard } from '../yard.ts';

// A page that signs in at the server in its address, and then copies the ball's step to its character.

const client = new Client(new URLSearchParams(location.search).get('server'));
const { data } = await client.http.post('/sign-in', { body: { name: 'Red' } });
const room = await join(yard, client, 'yard', { token: data.token });
setInterval(() => room.character.override(Pose.field.x, room.world.query(Ball).first().step), 30);
