// Who you are, where you can go, and the clock.

import { avatar, badge, h, icon, sync } from "./dom.js";
import { act, activePeople, bot, formatTime, go, isAppDm, me, place, state } from "./store.js";

const lastRead = new Map();

export function drawSidebar(sidebar) {
  const rows = state.channels.map((one) => {
    const key = `${state.me}/${one.id}`;
    const current = one.id === state.channel && !place.home;
    if (current || !lastRead.has(key)) lastRead.set(key, one.latest);
    return { ...one, latest: null, current, unread: one.latest > (lastRead.get(key) ?? "") };
  });
  const isChannel = (one) => ["public", "private"].includes(one.kind);
  const [channels, direct] = [rows.filter(isChannel), rows.filter((one) => !isChannel(one) && !isAppDm(one))];
  const app = rows.find(isAppDm);
  const time = formatTime(state.now, {
    weekday: "short",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  sync(sidebar, [
    ["brand", state.connected, brand],
    ["people", [state.me, activePeople()], people],
    channels.length && ["channels", channels, () => group("Channels", channels.map(channelRow))],
    direct.length && ["direct", direct, () => group("Direct messages", direct.map(channelRow))],
    app && ["app", [app, place.home], () => group("Apps", [channelRow(app), homeRow(app)])],
    state.clock_steps.length && ["clock", time, () => clock(time)],
  ]);
}

function brand() {
  const words = `${bot().name} is ${state.connected ? "connected" : "not connected"}`;
  const status = h("small.presence", { role: "status", class: state.connected && "online" }, words);
  return h("div.brand", null, avatar(bot(), true), h("div", null, h("strong", null, "Sandbox"), status));
}

const group = (title, rows, role = "group") => h("div", { role, "aria-label": title }, h("h2", null, title), rows);

function people() {
  const row = (person) =>
    h(
      "button.row.person",
      {
        role: "radio",
        "aria-checked": String(person.id === state.me),
        "data-focus": person.id,
        onclick: () => {
          const home = place.home && person.role !== "external";
          // Each person has a DM of their own with the app, and that is the one to land in.
          const inAppDm = state.channels.some((one) => one.id === place.channel && isAppDm(one));
          go({ person: person.id, channel: inAppDm ? "app" : place.channel, thread: null, home });
          if (home) act("open-app", { person: person.id, tab: "home" });
        },
      },
      avatar(person),
      h("span.name", null, person.name),
      badge(person.role),
    );
  return group("You are", activePeople().map(row), "radiogroup");
}

function channelRow(one) {
  const onclick = () => {
    go({ channel: one.id, thread: null, home: false });
    if (isAppDm(one)) act("open-app", { tab: "messages" });
  };
  return h(
    "button.row",
    {
      "aria-label": one.title,
      "aria-current": one.current && "page",
      class: one.unread && "unread",
      "data-focus": one.id,
      onclick,
    },
    icon(one.kind),
    h("span.name", null, one.title),
    one.shared && h("span.badge.external", null, "shared"),
  );
}

function homeRow(app) {
  if (!state.features.app_home?.home_tab_enabled || me().role === "external") return null;
  const onclick = () => {
    go({ channel: app.id, thread: null, home: true });
    act("open-app", { tab: "home" });
  };
  return h("button.row", { "aria-current": place.home && "page", "data-focus": "home", onclick }, icon("home"), "Home");
}

function clock(time) {
  const step = (label) => h("button", { "data-focus": label, onclick: () => act("advance", { step: label }) }, label);
  const node = group("Move the clock on", [
    h("time", null, icon("clock"), time),
    h("div.steps", null, state.clock_steps.map(step)),
  ]);
  node.className = "clock";
  return node;
}
