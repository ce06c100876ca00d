const MOST_LINKS = 3_000_000;

/**
 * Counts the links that are followed while a graph is built. They can grow with the square of a notebook's size, as
 * when each statement reads all that the others make.
 */
export class Effort {
  private links = 0;

  spend(links: number): void {
    this.links += links;
    if (this.links > MOST_LINKS)
      throw new Error(
        `A notebook's statements can depend on at most ${MOST_LINKS.toLocaleString('en')} tables, macros and files in all. Split it, or store long chains of views as tables.`,
      );
  }
}
