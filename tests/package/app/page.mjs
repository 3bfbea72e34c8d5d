import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';
import { settings } from './settings.mjs';
import { train } from './train.mjs';

globalThis.report = train(rl, onnx, settings(rl));
