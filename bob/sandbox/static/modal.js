// The app's modals. Only the top of the stack shows.

import { blockParts } from "./blocks.js";
import { enteredValues } from "./controls.js";
import { avatar, h, iconButton, sync } from "./dom.js";
import { act, bot, state } from "./store.js";
import { plain } from "./text.js";

const [header, body, footer] = [h("header"), h("div.body"), h("footer")];
const close = (everything) => act("close", { everything });
let submitting = false;

async function onsubmit(event) {
  event.preventDefault();
  const view = state.modals.at(-1);
  if (submitting || !view.submit) return;
  submitting = true;
  await act("submit", { values: enteredValues(view) });
  submitting = false;
}

function oncancel(event) {
  event.preventDefault();
  close(true);
}

const dialog = h("dialog", { oncancel }, h("form", { novalidate: true, onsubmit }, header, body, footer));
document.body.append(dialog);

export function drawModal() {
  const view = state.modals.at(-1);
  sync(body, view ? blockParts(view) : []);
  if (!view) return dialog.close();
  const stacked = state.modals.length > 1;
  dialog.setAttribute("aria-label", plain(view.title));
  sync(header, [
    ["lead", stacked, () => (stacked ? iconButton("back", "Previous", () => close(false)) : avatar(bot(), true))],
    ["title", view.title, () => h("h2", null, plain(view.title))],
    ["dismiss", null, () => iconButton("close", "Dismiss", () => close(true))],
  ]);
  const cancel = plain(view.close) ?? (view.submit ? "Cancel" : "Close");
  sync(footer, [
    ["close", cancel, () => h("button.button", { type: "button", onclick: () => close(false) }, cancel)],
    view.submit && ["submit", view.submit, () => h("button.button.primary", null, plain(view.submit))],
  ]);
  if (dialog.open && dialog.dataset.view === view.id) return;
  dialog.dataset.view = view.id;
  if (!dialog.open) dialog.showModal();
  (body.querySelector("textarea, input:not([type])") ?? footer.firstChild).focus();
  body.scrollTop = 0;
}
