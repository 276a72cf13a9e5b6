// Block Kit's interactive elements.

import { h, iconButton } from "./dom.js";
import { ask, menu } from "./overlays.js";
import { act, activePeople, state } from "./store.js";
import { link, plain, textObject } from "./text.js";

// What has been entered in input blocks, so that an update from the app cannot wipe it.
const drafts = new Map();
const keyOf = (surface, block, element) =>
  JSON.stringify([surface.id ?? surface.ts, block.block_id, element.action_id]);

export function enteredValues(view) {
  const inputs = view.blocks.filter((block) => block.type === "input" && drafts.has(keyOf(view, block, block.element)));
  return Object.fromEntries(inputs.map((block) => [block.block_id, drafts.get(keyOf(view, block, block.element))]));
}

export function control(element, block, surface) {
  const key = keyOf(surface, block, element);
  const target = {
    ...(surface.id ? { view: surface.id } : { ts: surface.ts }),
    block_id: block.block_id,
    action_id: element.action_id,
  };
  const keep = (value) => block.type === "input" && drafts.set(key, value);
  const use = async (value) => {
    if (element.confirm && !(await confirmed(element.confirm))) return;
    keep(value);
    act("use", { ...target, value });
  };
  const value = drafts.get(key) ?? heldValue(surface.state.values[block.block_id]?.[element.action_id]);
  const name = plain(block.label ?? element.placeholder) ?? "Choose";
  const attributes = { "aria-label": name, "data-focus": key };
  const draw = DRAW[element.type] ?? (element.type.endsWith("_select") ? select : field);
  return draw(element, { use, keep, value, attributes, dispatches: block.dispatch_action });
}

function heldValue(held = {}) {
  const [, value] = Object.entries(held).find(([name]) => name !== "type") ?? [];
  const bare = (one) => one?.value ?? one;
  return Array.isArray(value) ? value.map(bare) : bare(value);
}

const confirmed = (confirm) =>
  ask({
    role: "alertdialog",
    title: plain(confirm.title) ?? "Are you sure?",
    body: textObject(confirm.text),
    yes: plain(confirm.confirm) ?? "Yes",
    no: plain(confirm.deny),
    danger: confirm.style === "danger",
  });

function button(element, { use, attributes }) {
  const onclick = () => {
    if (element.url) link(element.url, "")?.click?.();
    use(element.value);
  };
  const properties = { type: "button", class: element.style, "data-focus": attributes["data-focus"], onclick };
  return h("button.button", properties, plain(element.text));
}

function overflow(element, { use }) {
  const items = element.options.map((option) => [plain(option.text), () => use(option.value)]);
  const node = iconButton("more", "More options", () => menu(node, items));
  node.classList.add("button");
  return node;
}

function feedback(element, { use }) {
  const thumb = (choice, picture) => {
    const label = plain(choice.text);
    return h(
      "button.icon",
      { type: "button", "aria-label": label, title: label, onclick: () => use(choice.value) },
      picture,
    );
  };
  return [thumb(element.positive_button, "👍"), thumb(element.negative_button, "👎")];
}

// Each choice is [value, label].
function choices(element) {
  if (element.type.includes("users")) return activePeople().map((one) => [one.id, one.name]);
  if (/channels|conversations/.test(element.type)) {
    const offered = state.channels.filter((one) => element.type.includes("conversations") || one.kind === "public");
    return offered.map((one) => [one.id, one.title]);
  }
  const options = element.options ?? element.option_groups.flatMap((group) => group.options);
  return options.map((option) => [option.value, plain(option.text)]);
}

function select(element, { use, value, attributes }) {
  const multiple = element.type.startsWith("multi_");
  const chosen = [value].flat();
  const onchange = () => use(multiple ? [...node.selectedOptions].map((option) => option.value) : node.value);
  const node = h(
    "select",
    { ...attributes, multiple, onchange },
    !multiple && h("option", { value: "", disabled: true, selected: !value }, plain(element.placeholder) ?? "Choose"),
    choices(element).map(([key, label]) => h("option", { value: key, selected: chosen.includes(key) }, label)),
  );
  return node;
}

function ticks(element, { use, value, attributes }) {
  const type = element.type === "checkboxes" ? "checkbox" : "radio";
  const name = attributes["data-focus"];
  const onchange = () => {
    const ticked = [...node.querySelectorAll(":checked")].map((input) => input.value);
    use(type === "checkbox" ? ticked : ticked[0]);
  };
  const row = (option) => {
    const checked = [value].flat().includes(option.value);
    return h(
      "label.tick",
      null,
      h("input", { type, name, checked, value: option.value, "data-focus": name + option.value }),
      h("div", null, textObject(option.text), option.description && h("small", null, textObject(option.description))),
    );
  };
  const node = h("div", { role: "group", "aria-label": attributes["aria-label"], onchange }, element.options.map(row));
  return node;
}

const FIELD_TYPES = {
  datepicker: "date",
  timepicker: "time",
  number_input: "number",
  email_text_input: "email",
  url_text_input: "url",
};

function field(element, { use, keep, value, attributes, dispatches }) {
  const type = FIELD_TYPES[element.type];
  const onEnter = dispatches && !element.type.endsWith("picker");
  const node = h(element.multiline ? "textarea" : "input", {
    ...attributes,
    type,
    placeholder: plain(element.placeholder),
    oninput: () => keep(node.value),
    // Removing a focused field also fires `change`, and by then its view is gone.
    onchange: () => onEnter || queueMicrotask(() => node.isConnected && use(node.value)),
    onkeydown: (event) => {
      if (!onEnter || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      use(node.value);
    },
  });
  node.value = value ?? "";
  return node;
}

const DRAW = {
  button,
  overflow,
  feedback_buttons: feedback,
  icon_button: (element, { use }) => iconButton("trash", plain(element.text), () => use(element.value)),
  checkboxes: ticks,
  radio_buttons: ticks,
};
