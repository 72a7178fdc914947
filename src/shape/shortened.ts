// A catalog's type spells out every declaration, and would fill each hover and error that mentions a room or an entity.
// An alias inside a function is the one kind that the compiler shows without its arguments. A declaration file has no
// function bodies, so the build puts this source beside its own, where the compiler prefers it. Keep it free of imports.

function shorten<Catalog>(catalog: Catalog & object) {
  type Game = Catalog & object;
  return catalog as Game;
}

/** The same type, which an editor shows as `Game`. */
export type Shortened<Catalog> = Catalog extends unknown ? ReturnType<typeof shorten<Catalog>> : never;
