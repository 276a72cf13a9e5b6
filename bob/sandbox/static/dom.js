// Strings always become text nodes, so nothing that a person or an app wrote can turn into markup.

export function h(description, properties, ...children) {
  const [tag, ...classes] = description.split(".");
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const byId = (id) => document.getElementById(id);

const drawn = new WeakMap();

// Each part is [key, data, draw]. A part whose data is unchanged keeps its node, and so its focus and selection.
export function sync(parent, parts) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  for (const [key, data, draw] of parts.filter(Boolean)) {
    const signature = JSON.stringify(data);
    const old = before.get(key);
    after.set(key, old && old.signature === signature ? old : { signature, node: draw() });
  }
  for (const [key, old] of before) if (after.get(key) !== old) old.node.remove();
  let next = parent.firstChild;
  for (const { node } of after.values()) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  drawn.set(parent, after);
  if (focused?.dataset.focus && !focused.isConnected) refocus(parent, focused);
}

function refocus(parent, old) {
  const twin = parent.querySelector(`[data-focus="${CSS.escape(old.dataset.focus)}"]`);
  twin?.focus();
  if (twin?.selectionStart != null) twin.setSelectionRange(old.selectionStart, old.selectionEnd);
}

const ICONS = {
  public: "M9 4 7 20M17 4l-2 16M4 9h17M3 15h17",
  private: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  group: "M9 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7M2 20a7 6 0 0 1 14 0M16 4.500a3.5 3.5 0 0 1 0 6M19 15q3 2 3 5",
  dm: "M4 5h16v11H10l-4 4v-4H4z",
  home: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  send: "M12 19V5M6 11l6-6 6 6",
  close: "M6 6l12 12M18 6 6 18",
  back: "M15 5l-7 7 7 7",
  more: "M4.5 12a.8.8 0 1 0 0-.01M11.2 12a.8.8 0 1 0 0-.01M17.9 12a.8.8 0 1 0 0-.01",
  eye: "M2 12q10-13 20 0-10 13-20 0M9.5 12a2.5 2.5 0 1 0 0-.01",
  clock: "M3 12a9 9 0 1 0 0-.01M12 7v5l3 2",
  at: "M8 12a4 4 0 1 0 0-.01M16 8v5c0 4 5 3 5-1a9 9 0 1 0-4 7.5",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  clip: "M19 11l-7.5 7.5a4.5 4.5 0 0 1-6.5-6.5l8-8a3 3 0 0 1 4.5 4.5l-8 8a1.5 1.5 0 0 1-2-2l7-7",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export const iconButton = (name, label, onclick) =>
  h("button.icon", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

export function avatar(person, isApp) {
  if (isApp) return h("img.avatar", { src: "/static/icon.svg", alt: "" });
  const initials = person.name.split(" ", 2).map(([first]) => first);
  const node = h("span.avatar", { "aria-hidden": "true" }, initials);
  node.style.setProperty("--hue", [...person.id].reduce((hue, letter) => hue + letter.charCodeAt(0) * 83, 0) % 360);
  return node;
}

export const badge = (role) => h(`span.badge.${role}`, null, role === "bot" ? "app" : role);
