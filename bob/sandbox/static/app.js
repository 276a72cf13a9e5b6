// Puts the page together, and draws it again on each change.

import { blockParts } from "./blocks.js";
import { Composer } from "./composer.js";
import { avatar, badge, byId, h, icon, iconButton, sync } from "./dom.js";
import { drawChannel, drawThread } from "./messages.js";
import { drawModal } from "./modal.js";
import { ask } from "./overlays.js";
import { drawSidebar } from "./sidebar.js";
import { act, activePeople, bot, channel, go, me, place, start, state } from "./store.js";

const [composer, replier] = [new Composer("Message"), new Composer("Reply")];
byId("thread-heading").append(
  h("h2", null, "Thread"),
  iconButton("close", "Close thread", () => go({ thread: null })),
);
start(draw);

function draw() {
  followAnswer();
  const here = channel();
  document.title = `${here?.title ?? "Sandbox"} · ${me().name}`;
  byId("thread").hidden = !place.thread;
  byId("tips").hidden = !state.suggestions.length;
  byId("home").hidden = !place.home;
  byId("messages").hidden = byId("compose").hidden = place.home;
  drawSidebar(byId("sidebar"));
  sync(byId("heading"), here ? heading(here) : []);
  sync(byId("tips"), [["tips", state.suggestions, tips]]);
  sync(byId("home"), (place.home && state.home && blockParts(state.home)) || [["empty", null, emptyHome]]);
  drawComposer(byId("compose"), composer, null, `Message ${here?.kind === "public" ? "#" : ""}${here?.title}`);
  drawComposer(byId("reply"), replier, place.thread, "Reply");
  drawChannel(byId("messages"));
  if (place.thread) drawThread(byId("replies"), place.thread);
  drawModal();
}

// Opens the thread in which the app has begun to answer, and closes one that is gone.
function followAnswer() {
  const { awaited } = place;
  const answered = state.messages.some((one) => one.thread_ts === awaited && one.user === state.bot);
  if (awaited && (answered || state.statuses[awaited])) Object.assign(place, { thread: awaited, awaited: null });
  if (!state.messages.some((one) => one.ts === place.thread)) place.thread = null;
}

const emptyHome = () => h("div.welcome", null, `${bot().name} has put nothing here yet.`);

function drawComposer(footer, box, thread, placeholder) {
  const here = channel();
  box.moveTo(thread, `${placeholder} as ${me().name}`);
  const join = () => h("button.button.primary", { onclick: () => setMember(state.me, true) }, "Join channel");
  sync(footer, [here && (here.members.includes(state.me) ? ["box", null, () => box.node] : ["join", null, join])]);
}

const setMember = (member, present) => act("set-member", { member, present });

function heading(here) {
  const title = place.home ? `${bot().name}’s Home` : here.title;
  const outsiders = here.shared ? "external" : here.members.some((id) => state.people[id].role === "guest") && "guest";
  const note = { external: "Shared with another organisation", guest: "Has a guest" }[outsiders];
  const faces = here.members.slice(0, 5).map((id) => avatar(state.people[id], id === state.bot));
  const members = () =>
    h("button.members", { "aria-label": "Members", onclick: editMembers }, faces, String(here.members.length));
  return [
    ["title", [title, here.kind], () => h("h1", null, icon(place.home ? "home" : here.kind), title)],
    note && ["note", note, () => h(`span.badge.${outsiders}`, null, note)],
    here.kind !== "dm" && ["members", here.members, members],
  ];
}

function editMembers() {
  const here = channel();
  const row = (person) => {
    const onchange = ({ target }) =>
      act("set-member", { channel: here.id, member: person.id, present: target.checked });
    const tick = h("input", {
      type: "checkbox",
      "aria-label": person.name,
      checked: here.members.includes(person.id),
      onchange,
    });
    return h(
      "label.member",
      null,
      tick,
      avatar(person, person.id === state.bot),
      h("span.name", null, person.name),
      badge(person.role),
    );
  };
  ask({ title: `Who is in ${here.title}`, body: [bot(), ...activePeople()].map(row), yes: "Done", no: null });
}

// In a suggestion, words in `backticks` can be clicked into the composer. So can a whole mention or command.
function tips() {
  const sample = (text) => {
    const onclick = () => {
      place.home = false;
      draw();
      composer.fill(text);
    };
    return h("button.sample", { title: "Put this in the message box", onclick }, text);
  };
  const tip = (text) =>
    /^[@/][^`]*$/.test(text)
      ? sample(text)
      : text.split("`").map((piece, index) => (index % 2 ? sample(piece) : piece));
  const list = h(
    "ol",
    null,
    state.suggestions.map((text) => h("li", null, tip(text))),
  );
  return h("div", null, h("h2", null, "Things to try"), list);
}
