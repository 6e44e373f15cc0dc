// MCP requests that the page makes for itself. Each gives its data, or throws the server's reason.
import { parse } from "./json.js";
import { request } from "./socket.js";

// The server's words for having no database are meant for MCP clients.
export const explained = (message) => (message === "missing X-Database-URI header"
  ? `The server has no database (${message}). Start the console with a connection string, or with --demo.`
  : message);

export async function ask(method, params = {}, signal) {
  const { response } = await request({ op: "rpc", method, params }, signal);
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

export async function readResource(uri) {
  return parse((await ask("resources/read", { uri })).contents[0].text);
}

// The server's tools by name, as of the latest loadTools.
export const tools = new Map();

export async function loadTools() {
  const listed = await list("tools/list", "tools");
  tools.clear();
  for (const tool of listed) tools.set(tool.name, tool);
}

export const propertiesOf = (name) => tools.get(name)?.inputSchema.properties ?? {};
