import { Socket } from 'node:net';
import { WebSocket } from 'ws';
import type { ReceiverInternals, SocketInternals, TcpInternals } from './internals.ts';
import { FINAL_BINARY, LONGEST_SHORT, MASK_BYTES, MASKED } from './websocket-frames.ts';

// Node allocates a buffer for each read, and passes it through two streams to `ws`. That costs more than all that a room
// does with a short packet. So sockets read into one buffer, and whole short messages are taken from there. Everything
// else, valid or not, is copied to the stream, where `ws` finds it as it would have.

const HEADER_BYTES = 2 + MASK_BYTES;
const incoming = Buffer.allocUnsafeSlow(64 * 1024);

/** Only a socket's constructor takes `onread`, so one is made to show where it keeps the buffer and the callback. */
function findKeys(): { buffer: symbol; callback: symbol } | undefined {
  const onread = { buffer: incoming, callback: () => true };
  const probe = new Socket({ onread } as object);
  const [buffer, callback] = [onread.buffer, onread.callback].map((value) =>
    Object.getOwnPropertySymbols(probe).find((key) => Reflect.get(probe, key) === value),
  );
  return buffer && callback && { buffer, callback };
}

const keys = findKeys();

/** Whether `ws` is between messages, and would hand on a short one at once and as a `Buffer`. */
const isAtRest = (receiver: ReceiverInternals): boolean =>
  receiver._state === 0 &&
  receiver._bufferedBytes === 0 &&
  receiver._fragmented === 0 &&
  receiver._allowSynchronousEvents === true &&
  receiver._binaryType === 'nodebuffer' &&
  (receiver._maxPayload === 0 || receiver._maxPayload >= LONGEST_SHORT);

class Reader {
  private readonly socket: SocketInternals;
  private readonly tcp: Socket;
  private readonly receiver: ReceiverInternals;
  /** The receiver was at rest, and has been given nothing since. */
  private isStillAtRest = false;

  constructor(socket: SocketInternals, tcp: Socket, receiver: ReceiverInternals) {
    this.socket = socket;
    this.tcp = tcp;
    this.receiver = receiver;
  }

  /** Takes the first `size` bytes of `incoming`. Returns false if reading should pause. */
  read(size: number): boolean {
    let at = 0;
    while (at + HEADER_BYTES <= size && incoming[at] === FINAL_BINARY && this.mayTakeMessage()) {
      const length = incoming[at + 1] - MASKED;
      const start = at + HEADER_BYTES;
      if (length < 0 || length > LONGEST_SHORT || start + length > size) break;
      const message = Buffer.allocUnsafe(length);
      for (let i = 0; i < length; i++)
        message[i] = incoming[start + i] ^ incoming[start - MASK_BYTES + (i % MASK_BYTES)];
      at = start + length;
      try {
        this.socket.emit('message', message, true);
      } catch (error) {
        // In a process that outlives this, the next read might otherwise start in the middle of a frame.
        this.passOn(at, size);
        throw error;
      }
    }
    return this.passOn(at, size);
  }

  private passOn(start: number, end: number): boolean {
    if (start === end) return true;
    this.isStillAtRest = false;
    // `ws` keeps the pieces of an unfinished frame, and one from Node's pool would keep 8 KiB alive for each byte.
    const piece = Buffer.allocUnsafeSlow(end - start);
    incoming.copy(piece, 0, start, end);
    return this.tcp.push(piece);
  }

  /** Not while earlier bytes wait in the stream, or anything but `ws` listens to it. */
  private mayTakeMessage(): boolean {
    const { socket, tcp } = this;
    const flows = tcp.readableFlowing === true && tcp.readableLength === 0 && tcp.listenerCount('data') === 1;
    return flows && socket.readyState === WebSocket.OPEN && (this.isStillAtRest ||= isAtRest(this.receiver));
  }
}

/** For a plain TCP socket with no extensions. It does nothing where Node or `ws` lacks what it needs. */
export function readDirectly(socket: SocketInternals, tcp: TcpInternals): void {
  const { _receiver: receiver } = socket;
  if (!keys || !receiver || !tcp._handle?.useUserBuffer || Reflect.get(tcp, keys.buffer)) return;
  Reflect.set(tcp, keys.buffer, incoming);
  Reflect.set(tcp, keys.callback, Reader.prototype.read.bind(new Reader(socket, tcp, receiver)));
  // biome-ignore lint/correctness/useHookAtTopLevel: it is a method of Node, and no React hook
  tcp._handle.useUserBuffer(incoming);
}
