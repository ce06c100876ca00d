import { button, element, setAttributes } from '../dom';

/** A row of tabs over a stack of panes. A pane that is not shown keeps its size, and so its scroll position. */
export class Tabs<Name extends string> {
  readonly list = element('div', { role: 'tablist', 'aria-label': 'Views of the file' });
  readonly panes = element('div', { class: 'hp-panes' });

  constructor(
    private readonly names: readonly Name[],
    private readonly onSelect: (name: Name, pane: HTMLElement) => void,
  ) {
    for (const [index, name] of names.entries()) {
      const [id, paneId] = [`tab-${index}`, `pane-${index}`];
      const tab = button(name, () => this.select(name), { id, role: 'tab', 'aria-controls': paneId });
      tab.addEventListener('keydown', ({ key }) => {
        const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % names.length, Home: 0, End: -1 }[key];
        const target = next === undefined ? undefined : [...this.list.querySelectorAll('button')].at(next);
        target?.click();
        target?.focus();
      });
      this.list.append(tab);
      this.panes.append(element('div', { id: paneId, role: 'tabpanel', 'aria-labelledby': id }));
    }
  }

  pane(name: Name): HTMLElement {
    return this.panes.children[this.names.indexOf(name)] as HTMLElement;
  }

  select(chosen: Name): void {
    for (const [index, name] of this.names.entries()) {
      const selected = name === chosen;
      setAttributes(this.list.children[index] as Element, { 'aria-selected': selected, tabindex: selected ? 0 : -1 });
      this.pane(name).inert = !selected;
    }
    this.onSelect(chosen, this.pane(chosen));
  }
}
