// Fetching a URL, without letting its secrets or the caller's headers go astray.
import type { SourceOptions } from './options';

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/** In a browser, `place` may be relative to the page. Null if it is no URL. */
export function parseUrl(place: string): URL | null {
  try {
    return new URL(place, globalThis.document?.baseURI ?? globalThis.location?.href);
  } catch {
    return null;
  }
}

// The errors of fetch and Headers quote what they refuse, so that is refused here first.
function checkUrl(url: URL | null): URL {
  if (!url) throw new Error('it is not a valid URL');
  if (!url.username && !url.password) return url;
  throw new Error("a URL cannot carry a name or password; pass {headers: {authorization: '…'}}");
}

function checkHeaders(headers: SourceOptions['headers']): Headers {
  try {
    return new Headers(headers);
  } catch {
    throw new Error("a header's name or value has a character that HTTP does not allow");
  }
}

// A browser hides where a redirect leads. It can be told to stay on the page's origin, and of all
// headers it drops only Authorization on leaving an origin.
function followUnseen(url: URL, headers: Headers, signal?: AbortSignal): Promise<Response> {
  const authorization = headers.get('authorization');
  const anywhere = () =>
    fetch(url.href, { signal, headers: authorization ? { authorization } : {} });
  if (url.origin !== globalThis.location?.origin) return anywhere();
  return fetch(url.href, { signal, headers, mode: 'same-origin' }).catch(anywhere);
}

export async function download(place: string, options: SourceOptions): Promise<Response> {
  const { signal } = options;
  let url = checkUrl(parseUrl(place));
  if (!options.headers) return fetch(place, { signal });
  const headers = checkHeaders(options.headers);
  const { origin } = url;
  for (let count = 0; count <= MOST_REDIRECTS; count++) {
    const response = await fetch(url.href, { signal, headers, redirect: 'manual' });
    if (response.type === 'opaqueredirect') return followUnseen(url, headers, signal);
    const location = response.headers.get('location');
    if (!REDIRECTS.includes(response.status) || location === null) return response;
    await response.body?.cancel();
    url = checkUrl(new URL(location, url));
    if (!/^https?:$/.test(url.protocol)) throw new Error('it redirects to a URL that is not HTTP');
    if (url.origin !== origin) return fetch(url.href, { signal });
  }
  throw new Error(`it redirects over ${MOST_REDIRECTS} times`);
}
