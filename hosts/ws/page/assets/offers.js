// The Tools, Resources and Prompts tabs.
import { tools, writes } from "./connection.js";
import { $ } from "./dom.js";
import { ask, list } from "./mcp.js";
import { createPicker } from "./picker.js";

const VARIABLE = /\{(\w+)\}/g;
const toolPicker = createPicker($("#tools"), { noun: "Tool", verb: "Call", method: "tools/call" });
const resourcePicker = createPicker($("#resources"), { noun: "Resource", verb: "Read", method: "resources/read" });
const promptPicker = createPicker($("#prompts"), { noun: "Prompt", verb: "Get", method: "prompts/get" });

const completer = (ref) => async (name, value) =>
  (await ask("completion/complete", { ref, argument: { name, value } })).completion.values ?? [];

const schemaOf = (args) => ({
  properties: Object.fromEntries(args.map(({ name, description }) => [name, { type: "string", description }])),
  required: args.filter((arg) => arg.required).map((arg) => arg.name),
});

export function offerTools() {
  toolPicker.offer([...tools.values()].map(({ name, description, inputSchema }) => ({
    name,
    description,
    schema: inputSchema,
    writes: writes(name),
    params: (values) => ({ name, arguments: values }),
  })));
}

async function resourceOffers() {
  const [resources, templates] = await Promise.all([
    list("resources/list", "resources"),
    list("resources/templates/list", "resourceTemplates"),
  ]);
  return [...resources, ...templates].map(({ uri, uriTemplate, description }) => ({
    name: uri ?? uriTemplate,
    description,
    schema: schemaOf([...(uriTemplate ?? "").matchAll(VARIABLE)].map(([, name]) => ({ name, required: true }))),
    complete: completer({ type: "ref/resource", uri: uriTemplate }),
    params: (values) => ({ uri: uri ?? uriTemplate.replace(VARIABLE, (_, name) => encodeURIComponent(values[name] ?? "")) }),
  }));
}

async function promptOffers() {
  return (await list("prompts/list", "prompts")).map(({ name, description, arguments: args }) => ({
    name,
    description,
    schema: schemaOf(args ?? []),
    complete: completer({ type: "ref/prompt", name }),
    params: (values) => ({ name, arguments: values }),
  }));
}

$("#resources").addEventListener("shown", () => resourceOffers().then(resourcePicker.offer, resourcePicker.fail));
$("#prompts").addEventListener("shown", () => promptOffers().then(promptPicker.offer, promptPicker.fail));
