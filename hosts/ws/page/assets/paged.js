// A list that the server gives a page at a time.
import { h, note } from "./dom.js";
import { explained } from "./mcp.js";

// paged appends the {view, next} that load(offset) gives to container, with a button for the next page or another try.
export async function paged(container, load, offset) {
  const place = container.appendChild(h("div"));
  function offerButton(label, from, replaced) {
    const button = place.appendChild(h("button.quiet", { type: "button" }, label));
    button.addEventListener("click", () => paged(container, load, from).then(() => (replaced ?? button).remove()), { once: true });
  }
  try {
    const { view, next } = await load(offset);
    place.append(h("div", {}, view));
    if (next) offerButton("Show more", next);
  } catch (error) {
    place.append(note("error", explained(error.message)));
    offerButton("Try again", offset, place);
  }
}
