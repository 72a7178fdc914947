import type { CloseReason } from '../../protocol/refusal.ts';
import type { Letter, Peer, Session } from '../../room/session.ts';
import type { Router } from './router.ts';
import type { Viewer } from './viewer.ts';

/** A client's sockets. The engine never reuses or changes bytes that it has handed to a link. */
export interface Link {
  send(bytes: Uint8Array): void;
  /** Bytes that `send` has taken and the network has not. */
  buffered(): number;
  close(reason: CloseReason): void;
  /** Absent where the server has no datagram channel. */
  readonly datagrams?: {
    /** Answers a client's offer, or gives null if no channel can open. */
    answer(offer: string): Promise<string | null>;
    send(bytes: Uint8Array): void;
  };
}

export interface ConnectionHost {
  readonly router: Router;
  readonly mostQueuedBytes: number;
  expel(connection: Connection, reason: CloseReason): void;
}

/** One socket's part in a room, from before its hello until it closes. */
export class Connection implements Peer {
  readonly link: Link;
  /** Null for a client that was built on another catalog, and is only here to be told so. */
  readonly session: Session | null;
  /** Since when its hello has been due. */
  openedAt: number;
  /** Set by its hello. */
  viewer: Viewer | null = null;
  closed = false;
  datagramsWork = false;
  offered = false;
  /** Since when its socket has been backed up, or -1. */
  stalledSince = -1;
  mail: Letter[] = [];
  mailBytes = 0;
  private readonly host: ConnectionHost;

  constructor(host: ConnectionHost, link: Link, session: Session | null, now: number) {
    this.host = host;
    this.link = link;
    this.session = session;
    this.openedAt = now;
  }

  shows(netId: number): boolean {
    const { viewer } = this;
    if (!viewer || viewer.fresh) return false;
    return viewer.backlog ? viewer.backlog.known.has(netId) : this.host.router.isInView(viewer, netId);
  }

  post(letter: Letter): void {
    if (this.closed) return;
    this.mail.push(letter);
    if (this.viewer) this.viewer.needsCare = true;
    this.mailBytes += letter.bytes.length;
    if (this.mailBytes > this.host.mostQueuedBytes) this.close('queuedBytes');
  }

  postLoose(entry: Uint8Array): void {
    if (!this.viewer) return;
    this.host.router.letters.to(this.viewer.address).raw(entry).seal();
    this.viewer.needsCare = true;
  }

  close(reason: CloseReason): void {
    if (!this.closed) this.host.expel(this, reason);
  }
}
