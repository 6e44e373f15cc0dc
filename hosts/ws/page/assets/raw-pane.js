// The raw JSON beside an answer. It is folded or open in every tab at once.
import { fill, h } from "./dom.js";
import { indent } from "./json.js";
import { recall, remember } from "./storage.js";

const ROOM_FOR_BOTH = "(min-width: 1600px)";
let isOpen = recall("raw") ?? matchMedia(ROOM_FOR_BOTH).matches;
document.body.classList.toggle("raw-open", isOpen);

function toggle() {
  isOpen = !isOpen;
  document.body.classList.toggle("raw-open", isOpen);
  for (const button of document.querySelectorAll(".fold")) button.setAttribute("aria-expanded", isOpen);
  remember("raw", isOpen);
}

export const foldButton = () => h("button.quiet.fold", { "aria-expanded": String(isOpen), onclick: toggle }, "Raw JSON");

export function rawView(title, text) {
  const copy = h("button.quiet.end", { "aria-label": `Copy the ${title.toLowerCase()}` }, "Copy");
  copy.addEventListener("click", () => navigator.clipboard.writeText(text)
    .then(() => fill(copy, "Copied"), () => fill(copy, "The browser refused")));
  return [h("div.row", {}, h("h3", {}, title), copy), h("pre", {}, indent(text))];
}
