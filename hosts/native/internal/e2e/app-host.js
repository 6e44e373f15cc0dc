// A host of MCP Apps made of the official bridge. The test that serves it is its MCP client.
import { AppBridge, getToolUiResourceUri, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

async function mcp(method, params) {
  const response = await fetch(`/mcp/${method}`, { method: "POST", body: JSON.stringify(params) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// A test may set these, to be a host that passes less on.
Object.assign(window, { dropsMeta: false, hostCapabilities: { serverTools: {} } });
const passedOn = (result) => (dropsMeta ? { ...result, _meta: undefined } : result);

window.showApp = async (name, args) => {
  const { tools } = await mcp("tools/list", {});
  const uri = getToolUiResourceUri(tools.find((tool) => tool.name === name));
  const { contents } = await mcp("resources/read", { uri });
  const result = await mcp("tools/call", { name, arguments: args });

  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts allow-same-origin"; // as in a real host; the test looks inside, too
  frame.style = "width: 800px; height: 50px; border: 0";
  document.body.replaceChildren(frame);
  const bridge = new AppBridge(null, { name: "e2e", version: "1" }, hostCapabilities, { hostContext: { theme: "light" } });
  bridge.oncalltool = (params) => {
    const isForApps = tools.find((tool) => tool.name === params.name)?._meta?.ui?.visibility?.includes("app");
    if (!isForApps) throw new Error(`${params.name} is not listed for apps`);
    return mcp("tools/call", params).then(passedOn);
  };
  bridge.onsizechange = ({ height }) => { frame.style.height = `${height}px`; };
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: args });
    await bridge.sendToolResult(passedOn(result));
    window.sent = true;
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  Object.assign(window, { bridge, frame, sent: false });
  frame.srcdoc = contents[0].text;
};

window.inApp = (selector) => frame.contentDocument.querySelector(selector);

// The place on the screen that lies a share of the way along the first plot.
window.placeAt = (share) => {
  const outer = frame.getBoundingClientRect();
  const area = inApp(".u-over").getBoundingClientRect();
  return [outer.x + area.x + share * area.width, outer.y + area.y + area.height / 2];
};

// How many pixels of the first plot, between two shares of its width, have the colour of its first series.
window.inkBetween = (from, to) => {
  const canvas = inApp("canvas");
  const area = inApp(".u-over");
  const color = inApp(".u-series:nth-child(2) .u-marker").style.borderColor.match(/\d+/g);
  const { data } = canvas.getContext("2d")
    .getImageData(area.offsetLeft + from * area.offsetWidth, 0, (to - from) * area.offsetWidth, canvas.height);
  return data.filter((_, i) => i % 4 === 0 && data[i + 3] > 0 && color.every((part, j) => Math.abs(data[i + j] - part) < 8)).length;
};
