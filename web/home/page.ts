import { info } from 'rushlight';
import { showCode } from '../shell/code';
import { byId, setText } from '../shell/dom';
import { showRuntime, startPage } from '../shell/page';
import { playgroundLink } from '../shell/playground-link';
import { fitLine } from './fit';
import source from './fit.ts?raw';

showCode(source);
const example = document.querySelector('[data-region]')?.textContent;
byId<HTMLAnchorElement>('try').href = playgroundLink(
  `${example}console.log(line.weight, line.bias);\n`,
);

startPage(async () => {
  const { slope, intercept } = await fitLine();
  setText('fitted', `y = ${slope.toFixed(3)} x + ${intercept.toFixed(3)}`);
  showRuntime(info());
});
