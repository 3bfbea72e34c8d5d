import * as rl from 'rushlight';
import { settings } from './settings.mjs';
import { train } from './train.mjs';

globalThis.report = train(rl, settings(rl));
