import type { Output } from '../protocol/outputs';
import { adoptStyles } from './dom';
import { mountOutput } from './output';
import css from './report.css';

adoptStyles(css);
for (const container of document.querySelectorAll<HTMLElement>('[data-output]')) {
  mountOutput(container, JSON.parse(container.dataset.output ?? '') as Output);
}
