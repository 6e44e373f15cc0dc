// The connection to the console. It comes back by itself, and never sends a request twice.
import { parse, stringify } from "./json.js";

const MAX_MESSAGE_BYTES = 4 << 20;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

const listeners = { hello: [], history: [], status: [], lost: [] };
const pending = new Map();
let socket;
let lastID = 0;
let retryMS = FIRST_RETRY_MS;

export const on = (event, listener) => listeners[event].push(listener);

// withToken makes the address of one of the console's guarded paths.
export function withToken(path) {
  const url = new URL(path, location.href);
  url.searchParams.set("token", new URLSearchParams(location.search).get("token"));
  return url.href;
}

export function connect() {
  socket = new WebSocket(withToken("/ws").replace(/^http/, "ws"));
  socket.onmessage = ({ data }) => receive(parse(data));
  socket.onclose = () => {
    for (const { reject } of pending.values()) {
      reject(new Error("The connection was lost before the answer came, so the outcome is unknown. The call is not sent again."));
    }
    pending.clear();
    for (const listener of listeners.lost) listener();
    setTimeout(connect, retryMS);
    retryMS = Math.min(retryMS * 2, LAST_RETRY_MS);
  };
}

async function answerQuestion({ id, question }) {
  const call = pending.get(Number(id));
  if (!call) return;
  let confirmed = false;
  try {
    confirmed = (await call.onQuestion(question, call.ended)) === true;
  } finally {
    if (!call.ended.aborted) socket.send(stringify({ op: "answer", id, confirmed }));
  }
}

function receive(message) {
  if (message.event === "question") return answerQuestion(message);
  if (message.event) {
    retryMS = FIRST_RETRY_MS;
    for (const listener of listeners[message.event] ?? []) listener(message);
    return;
  }
  const id = Number(message.id);
  if (message.error) pending.get(id)?.reject(new Error(message.error));
  else pending.get(id)?.resolve(message);
  pending.delete(id);
}

// request resolves with the console's answer. Aborting the signal asks the console to cancel.
export async function request(message, signal, onQuestion) {
  if (signal?.aborted) throw new Error("cancelled");
  if (socket?.readyState !== WebSocket.OPEN) throw new Error("The console is not connected, so nothing was sent.");
  const id = ++lastID;
  const text = stringify({ id, ...message });
  const size = new TextEncoder().encode(text).length;
  if (size > MAX_MESSAGE_BYTES) {
    throw new Error(`This request is ${size.toLocaleString("en")} bytes, and the console takes at most 4 MiB. Nothing was sent.`);
  }
  socket.send(text);
  signal?.addEventListener("abort", () => pending.has(id) && socket.send(stringify({ op: "cancel", id })));
  const end = new AbortController();
  return new Promise((resolve, reject) => pending.set(id, { resolve, reject, onQuestion, ended: end.signal }))
    .finally(() => end.abort());
}
