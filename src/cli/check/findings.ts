/** What a comparison of two catalogs has to say. A problem fails the check, and a warning does not. */
export interface Findings {
  readonly problems: string[];
  readonly warnings: string[];
}
