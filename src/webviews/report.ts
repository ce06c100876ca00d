import type { Output } from '../protocol/outputs';
import { mountOutput } from './output';
import css from './report.css';

document.head.append(Object.assign(document.createElement('style'), { textContent: css }));
for (const container of document.querySelectorAll<HTMLElement>('[data-output]')) {
  mountOutput(container, JSON.parse(container.dataset.output ?? '') as Output);
}
