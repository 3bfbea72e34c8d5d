import { info } from 'rushlight';
import { setText } from '../shell/dom';
import { showCode, showFailure, showRuntime } from '../shell/page';
import { fitLine } from './fit';
import source from './fit.ts?raw';

showCode(source);

fitLine().then(({ slope, intercept }) => {
  setText('fitted', `y = ${slope.toFixed(3)} x + ${intercept.toFixed(3)}`);
  showRuntime(info());
}, showFailure);
