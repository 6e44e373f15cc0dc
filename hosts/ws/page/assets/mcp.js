// MCP requests that the page makes for itself. Each gives its data, or throws the server's reason.
import { parse } from "./json.js";
import { request, withToken } from "./socket.js";

// The server's words for having no database are meant for MCP clients.
export const explained = (message) => (message === "missing X-Database-URI header"
  ? `The server has no database (${message}). Start the console with a connection string, or with --demo.`
  : message);

// send gives the raw exchange, {request, response, ms}. A call of a tool that writes, unless it is a dry
// run, is sent only when confirmed; without that the answer is {needs_confirmation: true}. So it is if the
// server has restarted since the session in which the write was previewed.
//
// The server may ask about a call under way. onQuestion(text, ended) then resolves with true for yes, and
// the signal ended aborts when the call is over. Without onQuestion, confirmed is the answer.
export const send = (method, params, { signal, confirmed = false, session, onQuestion } = {}) =>
  request({ op: "rpc", method, params, confirmed, session, answers: Boolean(onQuestion) }, signal, onQuestion);

export async function ask(method, params = {}, signal) {
  const { response, needs_confirmation: held } = await send(method, params, { signal });
  if (held) throw new Error(`${params.name} would write, so it was not sent.`);
  const { result, error } = parse(response);
  if (error) throw new Error(error.message);
  return result;
}

export async function list(method, key) {
  const items = [];
  let cursor;
  do {
    const page = await ask(method, { cursor });
    items.push(...(page[key] ?? []));
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

export async function callTool(name, args, signal) {
  const { isError, content } = await ask("tools/call", { name, arguments: args }, signal);
  if (isError) throw new Error(content[0].text);
  return parse(content[0].text).data;
}

// downloadURL makes a link for the browser of an export's url, which itself needs the server's token in a header.
export const downloadURL = (url) => withToken(`/download/${url.split("/").slice(-2).join("/")}`);

export async function readResource(uri) {
  return parse((await ask("resources/read", { uri })).contents[0].text);
}
