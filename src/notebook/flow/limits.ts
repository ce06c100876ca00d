const MOST_PARTS = 100_000;
const MOST_LINKS = 3_000_000;

/** A notebook that opens, but is too much to analyse. */
export class TooLarge extends Error {}

export function refuseManyParts(count: number): void {
  if (count > MOST_PARTS)
    throw new TooLarge(
      `A notebook can run at most ${MOST_PARTS.toLocaleString('en')} statements and steps. Split it, and keep data in files.`,
    );
}

/**
 * Counts the links that are followed while a graph is built. They can grow with the square of a notebook's size, as
 * when each statement reads all that the others make.
 */
export class Effort {
  private links = 0;

  spend(links: number): void {
    this.links += links;
    if (this.links > MOST_LINKS)
      throw new TooLarge(
        `A notebook's statements can depend on at most ${MOST_LINKS.toLocaleString('en')} tables, macros and files in all. Split it, or store long chains of views as tables.`,
      );
  }
}
