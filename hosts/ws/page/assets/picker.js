// A tab that picks one of the server's offers and fills in its arguments.
import { fill, h, note, onSubmit } from "./dom.js";
import { createFields } from "./fields.js";
import { stringify } from "./json.js";
import { createOutput } from "./output.js";

// An offer is {name, description, schema, params(values), complete?, writes?}.
export function createPicker(panel, { noun, verb, method }) {
  const select = h("select.offers", { "aria-label": noun, onchange: choose });
  const about = h("div.muted");
  const container = h("div.fields");
  const button = h("button.primary", { "data-runs": true }, verb);
  const form = h("form", {}, h("div.row", {}, select, button), about, container);
  panel.append(form);
  const output = createOutput(panel, `Choose a ${noun.toLowerCase()}. The answer comes from the real server.`);
  let offers = [];
  let fields;
  let shown;

  const chosen = () => offers.find((offer) => offer.name === select.value);

  function choose() {
    const offer = chosen();
    button.disabled = !offer;
    fill(button, verb, offer?.writes && "…");
    fill(about, offer?.description);
    // What was typed survives a reload of the same list.
    const form = stringify([offer?.name ?? null, offer?.schema ?? null]);
    if (form !== shown) fields = createFields(container, offer?.schema ?? {}, offer?.complete);
    shown = form;
  }

  onSubmit(form, () => chosen() && output.run(method, () => chosen().params(fields.values())));
  choose();
  return {
    output,
    offer(list) {
      const current = select.value;
      offers = list;
      fill(select, offers.map(({ name }) => new Option(name, name, false, name === current)));
      choose();
    },
    fail: (error) => fill(about, note("error", error.message)),
    load(name, values) {
      select.value = name;
      choose();
      fields.set(values);
      form.scrollIntoView({ block: "nearest" });
    },
  };
}
