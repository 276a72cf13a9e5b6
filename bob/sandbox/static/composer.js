// The box that people type in. It is built once, so updates never touch what is being typed.

import { h, icon, iconButton } from "./dom.js";
import { act, activePeople, bot, place, refresh, state } from "./store.js";

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });

export class Composer {
  #files = [];
  #drafts = new Map();
  #where = null;
  #thread = null;
  #offers = [];
  #chosen = 0;

  constructor(name) {
    const listeners = {
      oninput: () => this.#offer(),
      onkeydown: (event) => this.#onKey(event),
      onblur: () => this.#show([]),
    };
    this.box = h("textarea", { rows: 1, "aria-label": name, ...listeners });
    this.list = h("div.offers", { role: "listbox", "aria-label": "Completions", hidden: true });
    const mention = iconButton("at", "Mention the app", () => this.fill(`@${bot().name} ${this.box.value}`));
    const send = iconButton("send", `Send ${name.toLowerCase()}`, () => this.#send());
    const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => this.#pick(picker) });
    const attach = iconButton("clip", "Attach a file", () => picker.click());
    this.attached = h("div.attached", { hidden: true });
    this.node = h("div.composer", null, this.list, this.attached, this.box, picker, attach, mention, send);
  }

  // Each person has a draft of their own in each channel and thread.
  moveTo(thread, placeholder) {
    const where = `${state.me}/${state.channel}/${thread}`;
    Object.assign(this.box, { placeholder, readOnly: "moving" in document.body.dataset });
    if (where === this.#where) return;
    this.#attach([]);
    this.#drafts.set(this.#where, this.box.value);
    this.box.value = this.#drafts.get(where) ?? "";
    [this.#where, this.#thread] = [where, thread];
  }

  fill(text) {
    this.box.value = text;
    this.box.focus();
    this.#show([]);
  }

  async #pick(picker) {
    const picked = await Promise.all([...picker.files].map(encoded));
    picker.value = "";
    this.#attach([...this.#files, ...picked]);
    this.box.focus();
  }

  #attach(files) {
    this.#files = files;
    const remove = (file) => () => this.#attach(files.filter((other) => other !== file));
    const chip = (file) =>
      h("span.file", null, icon("file"), file.name, iconButton("close", `Remove ${file.name}`, remove(file)));
    this.attached.replaceChildren(...files.map(chip));
    this.attached.hidden = !files.length;
  }

  async #send() {
    const [text, where, thread, files] = [this.box.value, this.#where, this.#thread, this.#files];
    if (!(text.trim() || files.length) || this.box.readOnly) return;
    this.fill("");
    this.#attach([]);
    const sent = await (files.length ? act("share", { text, thread, files }) : act("say", { text, thread }));
    if (where !== this.#where) {
      if (!sent) this.#drafts.set(where, text);
    } else if (!sent) {
      this.box.value = text + this.box.value;
      this.#attach(files);
    } else if (!thread) {
      place.awaited = sent.ts;
      refresh();
    }
    const list = this.node.parentElement.parentElement.querySelector("[role=log]");
    list.scrollTop = list.scrollHeight;
  }

  #offer() {
    const word = this.box.value.slice(0, this.box.selectionStart).match(/(?:^\/|(?<=^|\s)[@#])\S*$/)?.[0];
    const all = [
      ...(state.features.slash_commands ?? []).map((one) => [one.command, one.usage_hint ?? one.description]),
      ...[bot(), ...activePeople()].map((one) => [`@${one.name}`, one.role === "bot" ? "app" : one.role]),
      ...state.channels
        .filter((one) => ["public", "private"].includes(one.kind))
        .map((one) => [`#${one.title}`, one.kind]),
    ];
    // Once a name is complete, Enter sends.
    const open = word && !all.some(([name]) => name === word);
    const matches = open ? all.filter(([name]) => name.toLowerCase().startsWith(word.toLowerCase())) : [];
    this.#show(matches.slice(0, 8).map(([name, about]) => ({ name, about, typed: word.length })));
  }

  #show(offers, chosen = 0) {
    [this.#offers, this.#chosen] = [offers, chosen];
    const row = (offer, index) => {
      const onmousedown = (event) => {
        event.preventDefault();
        this.#accept(offer);
      };
      const properties = { role: "option", "aria-selected": String(index === chosen), onmousedown };
      return h("div", properties, h("strong", null, offer.name), " ", h("small", null, offer.about));
    };
    this.list.replaceChildren(...offers.map(row));
    this.list.hidden = !offers.length;
  }

  #accept({ name, typed }) {
    this.box.setRangeText(`${name} `, this.box.selectionStart - typed, this.box.selectionStart, "end");
    this.#show([]);
  }

  #onKey(event) {
    if (event.isComposing || event.shiftKey) return;
    const count = this.#offers.length;
    const accept = () => this.#accept(this.#offers[this.#chosen]);
    const move = (step) => () => this.#show(this.#offers, (this.#chosen + step + count) % count);
    const keys = count
      ? { Enter: accept, Tab: accept, ArrowDown: move(1), ArrowUp: move(-1), Escape: () => this.#show([]) }
      : { Enter: () => this.#send() };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  }
}
