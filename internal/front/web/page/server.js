// Requests and sockets, each with the secret.

const RETRY_MS = 1500;

/** Moves the secret out of the address bar, into storage that only this origin can read. A cookie would reach every port. */
export function takeSecret() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("key");
  if (secret === null) return;
  localStorage.setItem("secret", secret.replace(/\W/g, ""));
  history.replaceState(null, "", "/");
}

const secret = () => localStorage.getItem("secret") || "none";

/** @param {Query} query */
export function encode(query) {
  return new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []))).toString();
}

/** @type {Fault} */
export const gone = {
  code: "gone",
  message: "the server of this page is not running any more",
  remedy: "Run `deckhand ui` again, and open the link that it prints.",
};

/** @type {Fault} */
export const locked = {
  code: "locked",
  message: "this page needs its link",
  remedy: "Open the link that `deckhand ui` printed. It is new at each start.",
};

/**
 * Throws a Fault unless it succeeds.
 * @param {string} path
 * @param {Query} query
 * @param {RequestInit} [options]
 */
export async function request(path, query, options = {}) {
  const response = await fetch(`/api/${path}?${encode(query)}`, { ...options, headers: { Authorization: `Bearer ${secret()}` } }).catch(
    () => null,
  );
  if (response?.ok) return response;
  if (!response) throw gone;
  if (response.status === 401) throw locked;
  throw (await response.json().catch(() => null))?.error ?? { code: "failed", message: response.statusText, remedy: "Reload the page." };
}

/** @param {string} path @param {Query} query @param {AbortSignal} [signal] */
export const get = async (path, query, signal) => (await request(path, query, { signal })).json();

/** @param {string} path @param {Query} query @param {object} [body] */
export const post = (path, query, body = {}) => request(path, query, { method: "POST", body: JSON.stringify(body) });

/** Gives out signals, each of which ends the one before, so that a late answer never replaces a newer one. @param {AbortSignal} signal */
export function latestOnly(signal) {
  let last = new AbortController();
  return () => {
    last.abort();
    last = new AbortController();
    return AbortSignal.any([signal, last.signal]);
  };
}

/** @param {unknown} thrown */
export const asFault = (thrown) => /** @type {Fault} */ (thrown);

/**
 * Keeps a socket open until the signal, and returns how to send on it. Unless `whileHidden`, it is closed
 * while nobody can see the page, so that a forgotten tab costs the Deck nothing.
 * @template Message
 * @param {string} path
 * @param {Query} query
 * @param {{signal?: AbortSignal, whileHidden?: boolean, onOpen?(): void, onMessage(message: Message): void, onClose?(why?: Fault): void}} handlers
 */
export function stream(path, query, { signal, whileHidden = false, onOpen, onMessage, onClose }) {
  /** @type {WebSocket | undefined} */
  let socket;
  const wanted = () => !signal?.aborted && (whileHidden || !document.hidden);

  function settle() {
    if (!wanted()) return socket?.close();
    if (socket) return;
    /** @type {Fault | undefined} */
    let why;
    socket = new WebSocket(`ws://${location.host}/api/${path}?${encode(query)}`, ["deckhand", secret()]);
    socket.onopen = () => onOpen?.();
    socket.onmessage = ({ data }) => {
      const message = typeof data === "string" ? JSON.parse(data) : data;
      if (message.error) why = message.error;
      else if (!signal?.aborted) onMessage(message);
    };
    socket.onclose = () => {
      socket = undefined;
      if (!signal?.aborted) onClose?.(why);
      setTimeout(settle, RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", settle, { signal });
  signal?.addEventListener("abort", settle);
  settle();
  return (/** @type {object} */ message) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
}
