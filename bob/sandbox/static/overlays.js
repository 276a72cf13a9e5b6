// Menus, small dialogs and notices.

import { h, iconButton } from "./dom.js";

// Everything outside an open dialog is inert, so a popover has to live inside it.
function pop(node) {
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(node);
  node.addEventListener("toggle", (event) => event.newState === "closed" && node.remove());
  node.showPopover();
  return node;
}

export function toast(text) {
  document.querySelector(".toast")?.remove();
  const node = pop(h("div.toast", { role: "alert", popover: "manual" }, text));
  setTimeout(() => node.remove(), 6000);
}

// Each item is [label, run].
export function menu(anchor, items) {
  const choose = (run) => () => {
    node.hidePopover();
    run();
  };
  const buttons = items.map(([label, run]) =>
    h("button", { type: "button", role: "menuitem", onclick: choose(run) }, label),
  );
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons.at((buttons.indexOf(document.activeElement) + step) % buttons.length).focus();
  };
  const box = anchor.getBoundingClientRect();
  const node = pop(h("div.menu", { role: "menu", popover: "auto", onkeydown }, buttons));
  node.style.left = `${Math.max(8, box.right - node.offsetWidth)}px`;
  node.style.top = `${Math.min(box.bottom + 4, innerHeight - node.offsetHeight - 8)}px`;
  buttons[0].focus();
}

// Resolves to whether the person chose `yes`.
export function ask({ title, body, yes, no = "Cancel", danger = false, role = "dialog" }) {
  const refuse = () => dialog.close();
  const dialog = h(
    "dialog.small",
    { role, "aria-label": title },
    h(
      "form",
      { method: "dialog" },
      h("header", null, h("h2", null, title), iconButton("close", "Dismiss", refuse)),
      h("div.body", null, body),
      h(
        "footer",
        null,
        no && h("button.button", { type: "button", onclick: refuse }, no),
        h(`button.button.${danger ? "danger" : "primary"}`, { value: "yes" }, yes),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("textarea, footer button").focus();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
