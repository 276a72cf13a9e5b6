// Block Kit's layout blocks. A surface is the message or view that holds them.

import { control } from "./controls.js";
import { h } from "./dom.js";
import { markdown, plain, richText, table, textObject } from "./text.js";

// The page loads nothing from the network, so an image stands as its description.
const image = (element) => h("span.picture", { role: "img", "aria-label": element.alt_text }, element.alt_text);
const element = (one, block, surface) => (one.type === "image" ? image(one) : control(one, block, surface));
const row = (block, surface) =>
  h(
    "div.actions",
    null,
    block.elements.map((one) => element(one, block, surface)),
  );

const DRAW = {
  header: (block) => h("h3", null, plain(block.text)),
  divider: () => h("hr"),
  markdown: (block) => markdown(block.text),
  rich_text: richText,
  image,
  actions: row,
  context_actions: row,
  context: (block) =>
    h(
      "div.context",
      null,
      block.elements.map((one) => (one.type === "image" ? image(one) : textObject(one))),
    ),
  table: (block) => table(block.rows.map((cells) => cells.map((cell) => cell.text ?? richText(cell)))),
  section: (block, surface) =>
    h(
      "div.section",
      null,
      h(
        "div",
        null,
        block.text && textObject(block.text),
        block.fields && h("div.fields", null, block.fields.map(textObject)),
      ),
      block.accessory && element(block.accessory, block, surface),
    ),
  input: (block, surface) => {
    const error = surface.errors?.[block.block_id];
    return h(
      "div.input",
      { class: error && "invalid" },
      h("div.label", null, plain(block.label), block.optional && h("small", null, " (optional)")),
      control(block.element, block, surface),
      error && h("div.error", { role: "alert" }, error),
      block.hint && h("small", null, plain(block.hint)),
    );
  },
};

export const drawBlock = (block, surface) => h("div.block", null, DRAW[block.type](block, surface));

// For `sync`. An input's value is left out, so that saving it does not redraw it under the person's hands.
export const blockParts = (view) =>
  view.blocks.map((block) => [
    `${view.id}/${block.block_id}`,
    [block, block.type === "input" ? view.errors[block.block_id] : view.state.values[block.block_id]],
    () => drawBlock(block, view),
  ]);
