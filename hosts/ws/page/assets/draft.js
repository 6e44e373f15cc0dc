// The one owner of what a form holds: its named inputs only show it. Typed text is kept across a
// reload, and is set aside when a call from the history or an example takes its place.
import { fill, h, note } from "./dom.js";
import { asText, entries } from "./json.js";
import { menu } from "./menu.js";
import { mayHoldSecret, recall, remember } from "./storage.js";

const MASK = "***";
const COMMENT = /\/\*+([^]*?)\*+\//g;
const CUT_MARK = "…[cut]";
const MAX_SET_ASIDE = 10;
const MAX_EXCERPT = 200;
const CUT = "The history holds only a part of this call, so it cannot be run. Type or paste the whole of it over this one.";
const MASKED = `The history masks secrets as ${MASK}, so this call cannot be run as it is. Type the real value in their place.`;

// texts has each input's text by name. loaded names those that the person did not type.
// recorded says that they are from a call whose secrets the history has masked.
const blank = () => ({ texts: {}, loaded: [], typed: false, recorded: false, cut: false });

// The stars around a comment, as in /*** daily ***/, stand for no secret.
const holdsMask = (text = "") => text.replace(COMMENT, "$1").includes(MASK);

const excerptOf = ({ texts }) => (texts.sql || Object.values(texts).filter(Boolean).join(" · ")).trim().slice(0, MAX_EXCERPT);

// createDraft keeps the inputs of form, and puts what it has to say in notices.
export function createDraft(form, notices, onChange = () => {}) {
  let key;
  let current = blank();
  let setAside = [];
  let replacesStatement = false;
  let lastUnrunnable;

  function obstacle() {
    if (current.cut) return CUT;
    return current.recorded && current.loaded.some((name) => holdsMask(current.texts[name])) ? MASKED : undefined;
  }

  function show() {
    for (const input of form.querySelectorAll("[name]")) {
      const text = current.texts[input.name] ?? "";
      if (input.options && ![...input.options].some((option) => option.value === text)) input.add(new Option(text));
      if (input.value !== text) input.value = text;
    }
    fill(notices,
      obstacle() && note("warning", [obstacle(), h("button.quiet", { type: "button", onclick: () => replace(blank()) }, "Clear")]),
      setAside.length > 0 && h("div.set-aside", {}, menu(`Back to what you typed (${setAside.length})`, setAside.map(setAsideView))));
    onChange();
  }

  function save() {
    show();
    try {
      const lasting = { current: mayHoldSecret(current) ? blank() : current, setAside: setAside.filter((draft) => !mayHoldSecret(draft)) };
      remember(key, { current, setAside }, lasting);
    } catch {
      notices.append(note("warning", "The browser has no room for this text, so a reload would lose it."));
    }
  }

  function replace(next) {
    const worthKeeping = current.typed && excerptOf(current) !== "";
    setAside = [...(worthKeeping ? [current] : []), ...setAside.filter((draft) => draft !== next)].slice(0, MAX_SET_ASIDE);
    current = next;
    save();
  }

  function setAsideView(draft) {
    return h("button.example", { type: "button", title: excerptOf(draft), onclick: () => replace(draft) }, excerptOf(draft));
  }

  // A new statement does not inherit the arguments that came with the old one.
  function forgetLoaded() {
    const statementIsPartial = holdsMask(current.texts.sql) || current.texts.sql?.endsWith(CUT_MARK);
    if (obstacle() && statementIsPartial) lastUnrunnable = current;
    const texts = Object.entries(current.texts).filter(([name]) => !current.loaded.includes(name));
    current = { ...blank(), texts: Object.fromEntries(texts) };
  }

  form.addEventListener("beforeinput", ({ target }) => {
    replacesStatement = target.name === "sql" && target.value.slice(target.selectionStart, target.selectionEnd).trim() === target.value.trim();
  });
  form.addEventListener("input", ({ target }) => {
    if (!target.name) return;
    const emptied = target.name === "sql" && target.value.trim() === "";
    if (replacesStatement || emptied) forgetLoaded();
    replacesStatement = false;
    // Ctrl-Z or a paste can bring back the very text that could not be run.
    if (target.name === "sql" && target.value === lastUnrunnable?.texts.sql) current = structuredClone(lastUnrunnable);
    current.texts[target.name] = target.value;
    current.typed = true;
    save();
  });

  return {
    // open shows the draft that is kept under a name. Call it again when the inputs are drawn anew.
    open(name) {
      if (key !== `draft:${name}`) {
        key = `draft:${name}`;
        ({ current, setAside } = recall(key) ?? { current: blank(), setAside: [] });
      }
      show();
    },

    // load takes an example's arguments, or those of a recorded call.
    load(args, recordedCall) {
      const texts = Object.fromEntries(entries(args).filter(([, value]) => value != null).map(([name, value]) => [name, asText(value)]));
      replace({ texts, loaded: Object.keys(texts), typed: false, recorded: Boolean(recordedCall?.masked), cut: Boolean(recordedCall?.cut) });
    },

    // texts throws if they are not what the recorded call really sent.
    texts() {
      if (obstacle()) throw new Error(`${obstacle()} Nothing was sent.`);
      return current.texts;
    },
  };
}
