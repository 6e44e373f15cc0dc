// The Tools, Resources and Prompts tabs.
import { defaultsOf, tools, writes } from "./connection.js";
import { $ } from "./dom.js";
import { ask, list } from "./mcp.js";
import { createPicker } from "./picker.js";
import { whileShown } from "./tabs.js";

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

// The dialog puts the server's question to the person, so a form needs no token.
const withoutToken = ({ properties: { confirm, ...properties } = {}, required }) => ({ properties, required });

export function offerTools() {
  toolPicker.offer([...tools.values()].map(({ name, description, inputSchema }) => ({
    name,
    description,
    schema: withoutToken(inputSchema),
    writes: writes(name),
    params: (values) => ({ name, arguments: { ...defaultsOf(name), ...values } }),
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

function keepOffering(panel, picker, listOffers) {
  whileShown(panel, () => listOffers().then(picker.offer, picker.fail).then(picker.retry));
}

keepOffering($("#resources"), resourcePicker, resourceOffers);
keepOffering($("#prompts"), promptPicker, promptOffers);
