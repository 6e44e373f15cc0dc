// A button that opens a list over the page, so that a long list takes no room from it.
import { h } from "./dom.js";

// In CSS pixels.
const GAP = 4;

export function menu(label, items) {
  const button = h("button", { type: "button" }, label, h("span", { "aria-hidden": "true" }, " ▾"));
  const list = h("div.menu", { popover: true }, items);
  button.popoverTargetElement = list;
  list.addEventListener("beforetoggle", () => {
    const { left, bottom } = button.getBoundingClientRect();
    list.style.setProperty("--left", `${left}px`);
    list.style.setProperty("--top", `${bottom + GAP}px`);
  });
  return [button, list];
}
