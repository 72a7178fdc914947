import type { RoomModel } from '../../room/model.ts';
import type { Session } from '../../room/session.ts';
import { returnTo, whereaboutsOf } from '../../storage/heads.ts';

/** Notes a player's team, area and position, and returns a function that gives them to their next session. */
export function markPlace(model: RoomModel, session: Session): (next: Session) => void {
  const [whereabouts = { world: '' }] = whereaboutsOf(model, session, '');
  const { character } = session;
  const name = character?.$table.plan.position?.name;
  const position = name && { ...(character[name] as object) };
  return (next) => {
    if (whereabouts.area === undefined) model.moves.toArea(next, null);
    model.teams.set(next, null);
    returnTo(model, next, whereabouts);
    if (name && next.character) next.character[name] = position;
  };
}
