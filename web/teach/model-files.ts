// The model's two files: from the hub, and in the browser's own store.
import { createStore, del, get, set } from 'idb-keyval';

export interface ModelFiles {
  name: string;
  model: Blob;
  tokenizer: Blob;
}

const NAME = 'all-MiniLM-L6-v2';
const HUB = `https://huggingface.co/Xenova/${NAME}/resolve/main`;

const KEY = 'model-v1';
const store = createStore('rushlight-teach', 'files');

export const readKept = (): Promise<ModelFiles | undefined> => get(KEY, store);
export const keep = (files: ModelFiles): Promise<void> => set(KEY, files, store);
export const forget = (): Promise<void> => del(KEY, store);

type OnProgress = (loaded: number, total: number | null) => void;

async function fetchFile(path: string, onProgress?: OnProgress): Promise<Blob> {
  const response = await fetch(`${HUB}/${path}`, { referrerPolicy: 'no-referrer' });
  if (!response.ok || !response.body) throw new Error(`${path} gave status ${response.status}`);
  const total = Number(response.headers.get('Content-Length')) || null;
  const reader = response.body.getReader();
  const chunks: BlobPart[] = [];
  let loaded = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    chunks.push(part.value);
    loaded += part.value.length;
    onProgress?.(loaded, total);
  }
  return new Blob(chunks);
}

export async function fetchFromHub(onProgress: OnProgress): Promise<ModelFiles> {
  const tokenizer = await fetchFile('tokenizer.json');
  return { name: NAME, tokenizer, model: await fetchFile('onnx/model.onnx', onProgress) };
}
