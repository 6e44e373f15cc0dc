// A tab that picks one of the server's offers and fills in its arguments.
import { fill, h, note, onSubmit, readableURI } from "./dom.js";
import { createDraft } from "./draft.js";
import { argumentsOf, drawFields } from "./fields.js";
import { stringify } from "./json.js";
import { createOutput } from "./output.js";
import { recall, remember } from "./storage.js";

// An offer is {name, description, schema, params(values), complete?, writes?}.
// A "recorded" event on the panel, with a call from the history as its detail, loads that call.
export function createPicker(panel, { noun, verb, method }) {
  const select = h("select.offers", { "aria-label": noun, onchange: () => choose(select.value) });
  const about = h("div.muted.about");
  const notices = h("div.stack.notices");
  const container = h("div.fields");
  const button = h("button.primary", { "data-runs": true }, verb);
  const form = h("form", { autocomplete: "off" }, h("div.row.toolbar", {}, select, button), about, notices, container);
  panel.append(form);
  const output = createOutput(panel, `Choose a ${noun.toLowerCase()}. The answer comes from the real server.`);
  const draft = createDraft(form, notices);
  let offers = [];
  let wanted = recall(noun);
  let drawn;

  const chosen = () => offers.find((offer) => offer.name === wanted) ?? offers[0];

  function show() {
    const offer = chosen();
    select.value = offer?.name;
    button.disabled = !offer;
    fill(button, verb, offer?.writes && "…");
    fill(about, offer?.description);
    // Drawing the same fields again would take the focus from them.
    const fields = stringify([offer?.name ?? null, offer?.schema ?? null]);
    if (fields !== drawn) drawFields(container, offer?.schema ?? {}, offer?.complete);
    drawn = fields;
    draft.open(`${noun}:${offer?.name}`);
  }

  function choose(name) {
    wanted = name;
    show();
    remember(noun, name);
  }

  panel.addEventListener("recorded", ({ detail: call }) => {
    if (offers.some(({ name }) => name === call.tool)) {
      choose(call.tool);
      draft.load(call.arguments ?? {}, call);
    }
    output.showRecorded(call);
    form.scrollIntoView({ block: "nearest" });
  });
  onSubmit(form, () => chosen() && output.run(method, () => chosen().params(argumentsOf(draft.texts(), chosen().schema.properties))));
  show();
  return {
    offer(list) {
      offers = list;
      fill(select, offers.map(({ name }) => new Option(readableURI(name), name)));
      show();
    },
    retry: output.retry,
    fail: (error) => fill(about, note("error", error.message)),
  };
}
