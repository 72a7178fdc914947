import { ErrorCode, ServerError } from '@colyseus/core';
import { needsOffer, OTHER_WIRE, offersText, refusalOf } from '../../engine/terms.ts';
import { PROTOCOL_NAME } from '../../protocol/control.ts';
import { type Introduction, MOST_VERDICTS, OFFERS, readIntroduction } from '../../protocol/introduction.ts';
import { type Offering, type Offerings, ownOffering } from './offerings.ts';

const CONFLICT = 409;
const PRECONDITION_REQUIRED = 428;

/** No failure: the client is to judge these catalogs, and ask again. */
export class Question extends ServerError {
  constructor(offerings: readonly Offering[]) {
    const distinct = [...new Map(offerings.map((each) => [each.hash, each])).values()];
    super(PRECONDITION_REQUIRED, OFFERS + offersText(distinct.slice(0, MOST_VERDICTS - 1)));
  }
}

/** In which processes one client can play rooms of one name. */
export class Eligibility {
  /** Equal only for clients that can play in the same places. */
  readonly key: string;
  private readonly offerings: Offerings;
  private readonly roomName: string;
  private readonly introduction: Introduction;
  /** A traveller cannot be asked, and judges a catalog only at their seat. */
  private readonly mayAsk: boolean;

  private constructor(
    offerings: Offerings,
    roomName: string,
    said: string,
    introduction: Introduction,
    mayAsk: boolean,
  ) {
    this.key = mayAsk ? said : `${said} unasked`;
    this.mayAsk = mayAsk;
    this.offerings = offerings;
    this.roomName = roomName;
    this.introduction = introduction;
  }

  /**
   * Throws a question or a refusal before the client has signed in, so that it signs in only once. Undefined for a plain
   * room, and for a request that says nothing of a catalog: its seat may be for someone else.
   */
  static async of(
    offerings: Offerings,
    roomName: string,
    options: object,
    mayAsk = true,
  ): Promise<Eligibility | undefined> {
    const said = (options as Record<string, unknown>)[PROTOCOL_NAME];
    if (said === undefined || !ownOffering(roomName)) return undefined;
    const introduction = readIntroduction(said);
    if (!introduction) throw new ServerError(CONFLICT, OTHER_WIRE);
    const eligibility = new Eligibility(offerings, roomName, said as string, introduction, mayAsk);
    if ((await eligibility.among(await offerings.processes(false))).length > 0) return eligibility;
    const processIds = await offerings.processes(true);
    if ((await eligibility.among(processIds)).length > 0) return eligibility;
    throw await eligibility.refusalBy(processIds);
  }

  /** Those of these processes where it can play. Throws a question if one has a catalog that it has not judged. */
  async among(processIds: readonly string[]): Promise<string[]> {
    const { introduction } = this;
    const found = await this.offeredBy(processIds);
    const unjudged = [...found.values()].filter((offering) => needsOffer(introduction, offering));
    if (unjudged.length > 0 && this.mayAsk) throw new Question(unjudged);
    const playable = [...found].flatMap(([processId, offering]) =>
      refusalOf(introduction, offering) ? [] : processId,
    );
    if (playable.length > 0) return playable;
    return [...found].flatMap(([processId, offering]) => (unjudged.includes(offering) ? processId : []));
  }

  /** Why it cannot play in these, in the words of the first that says. */
  async refusalBy(processIds: readonly string[]): Promise<ServerError> {
    const [refusal] = [...(await this.offeredBy(processIds)).values()].flatMap(
      (offering) => refusalOf(this.introduction, offering) ?? [],
    );
    if (refusal) return new ServerError(CONFLICT, refusal);
    return new ServerError(ErrorCode.MATCHMAKE_INVALID_CRITERIA, 'no process that this client can play in has a seat');
  }

  private async offeredBy(processIds: readonly string[]): Promise<Map<string, Offering>> {
    const asked = [...new Set(processIds)];
    const found = await Promise.all(asked.map((processId) => this.offerings.of(processId, this.roomName)));
    return new Map(found.flatMap((offering, index) => (offering ? [[asked[index], offering]] : [])));
  }
}
