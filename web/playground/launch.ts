// A program runs in a worker, so that it can be stopped. A sandboxed frame starts that worker, which
// leaves it with no origin, and so out of reach of this site's storage and cookies.
import { element } from '../shell/dom';
import type { Output } from './sandbox/protocol';

const RELAY = `<script>
  onmessage = ({ data: { runner, code }, ports: [port] }) => {
    const worker = new Worker(URL.createObjectURL(new Blob([runner], { type: 'text/javascript' })));
    worker.onmessage = ({ data }) => port.postMessage(data);
    worker.onerror = ({ message }) =>
      port.postMessage({ kind: 'error', text: message || 'The worker did not start.' });
    worker.postMessage(code);
  };
</script>`;

/** Starts `code` under the script `runner`, and returns the function that stops it. */
export function launch(runner: string, code: string, onOutput: (output: Output) => void) {
  const frame = element('iframe', { hidden: true, srcdoc: RELAY });
  frame.sandbox.add('allow-scripts');
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => onOutput(data);
  frame.onload = () => frame.contentWindow?.postMessage({ runner, code }, '*', [port2]);
  document.body.append(frame);
  return (): void => {
    port1.onmessage = null;
    port1.close();
    frame.remove();
  };
}
