/** Reads and drives the grid that shows in a page or frame. Rows and columns count from 1, as on screen. */
export function gridIn(page) {
  const shown = (selector) => page.locator(selector).filter({ visible: true });
  const line = (row) => shown(`[aria-rowindex="${row + 1}"]:not(:has([data-state="pending"]))`);
  return {
    cell: (row, column) => line(row).locator(`[aria-colindex="${column + 1}"]`),
    header: (name) => page.getByRole('columnheader', { name, exact: true }),
    /** The values on screen in a row, once they have come. */
    row: (row) =>
      line(row).evaluate((node) =>
        [...node.children].slice(1).map((cell) => (cell.dataset.state === 'null' ? null : cell.textContent)),
      ),
    active: () =>
      shown('[role="grid"]').evaluate(
        (grid) => document.getElementById(grid.getAttribute('aria-activedescendant'))?.textContent,
      ),
    async goTo(row) {
      const field = page.getByRole('textbox', { name: 'Go to row' });
      await field.fill(String(row));
      await field.press('Enter');
    },
  };
}

/** Opens a folder of the workbench's Explorer as a table. */
export async function openParquetFolder(page, name) {
  await page.getByRole('treeitem', { name }).click({ button: 'right' });
  // A menu ignores clicks for a moment after it opens.
  await page.getByRole('menuitem', { name: 'Open as Parquet Table' }).hover();
  await page.keyboard.press('Enter');
}
