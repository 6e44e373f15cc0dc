const tabs = [...document.querySelectorAll("[role=tab]")];

// showTab reveals a panel, which then gets a "shown" event.
export function showTab(id) {
  for (const tab of tabs) {
    const panel = document.getElementById(tab.getAttribute("aria-controls"));
    panel.hidden = panel.id !== id;
    tab.setAttribute("aria-selected", !panel.hidden);
    tab.tabIndex = panel.hidden ? -1 : 0;
  }
  document.getElementById(id).dispatchEvent(new Event("shown"));
}

// whileShown calls load when a panel is revealed, and again if the server or its database comes back meanwhile.
export function whileShown(panel, load) {
  panel.addEventListener("shown", load);
  for (const event of ["recovered", "restarted"]) document.addEventListener(event, () => panel.hidden || load());
}

tabs.forEach((tab, i) => {
  tab.addEventListener("click", () => showTab(tab.getAttribute("aria-controls")));
  tab.addEventListener("keydown", (event) => {
    const target = { ArrowLeft: i - 1, ArrowRight: (i + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    tabs.at(target).focus();
    tabs.at(target).click();
  });
});
