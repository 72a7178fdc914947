const KEY = 'shapewire:inspector';

/** The token in a link, or undefined for any other text. */
function tokenOfLink(text: string): string | undefined {
  const encoded = /#token=(\S+)/.exec(text)?.[1];
  try {
    return encoded && decodeURIComponent(encoded);
  } catch {
    // A link that was put together by hand may have a bare per cent sign.
    return encoded;
  }
}

export const keptToken = (): string | null => sessionStorage.getItem(KEY);

/** Takes the token itself, or the link that has it. */
export const keepToken = (typed: string): void => sessionStorage.setItem(KEY, tokenOfLink(typed) ?? typed.trim());

export const forgetToken = (): void => sessionStorage.removeItem(KEY);

/** Moves the address's token into this tab's storage, so that the address can be shown or shared. */
export function takeTokenFromAddress(): string | null {
  if (tokenOfLink(location.hash)) {
    keepToken(location.hash);
    history.replaceState(null, '', location.pathname);
  }
  return keptToken();
}
