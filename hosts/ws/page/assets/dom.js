export const $ = (selector) => document.querySelector(selector);

const nodes = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

// h builds an element from "tag.class.class". Strings become text nodes, so nothing is ever parsed as HTML.
export function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

export const note = (level, text) => h(`p.note.${level}`, {}, text);

export const badge = (word) => h("span.badge", { "data-state": word }, word);

// say shows a message in an element that is hidden while there is none.
export function say(element, text) {
  element.textContent = text ?? "";
  element.hidden = !text;
}

export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  form.addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || (!isShortcut && event.target.matches("textarea"))) return;
    if (isShortcut || event.repeat) event.preventDefault();
    if (isShortcut && !event.repeat) form.requestSubmit(); // a key that is held down runs once
  });
}

export const milliseconds = (ms) => `${Number(ms).toFixed(ms < 10 ? 1 : 0)} ms`;

export const counted = (count, noun) => `${count} ${noun}${Number(count) === 1 ? "" : "s"}`;

// Swedish writes a date as ISO 8601 does. Every field is named, as browsers differ on whether to pad the hour.
export const localTime = (time) => new Date(time).toLocaleString("sv", {
  year: "numeric", month: "2-digit", day: "2-digit",
  hour: "2-digit", minute: "2-digit", second: "2-digit", timeZoneName: "short",
});

// readableURI decodes what is not ASCII, such as a Chinese name.
export const readableURI = (uri) => uri.replace(/(%[89A-F][\dA-F])+/gi, (encoded) =>
  new TextDecoder().decode(Uint8Array.from(encoded.slice(1).split("%"), (hex) => parseInt(hex, 16))));
