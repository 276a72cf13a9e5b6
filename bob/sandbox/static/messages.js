// A channel's messages, or a thread's.

import { drawBlock } from "./blocks.js";
import { avatar, badge, h, icon, iconButton, sync } from "./dom.js";
import { ask, menu } from "./overlays.js";
import { act, bot, channel, formatTime, go, isAppDm, me, state } from "./store.js";
import { emoji, mrkdwn } from "./text.js";

const isReply = (message) => message.thread_ts && message.thread_ts !== message.ts;
const author = (message) => state.people[message.user] ?? { id: message.bot_id, name: message.username, role: "bot" };
const face = (message) =>
  message.icons ? emojiFace(message) : avatar(author(message), message.user === state.bot);
const dayOf = (message) => formatTime(message.ts, { weekday: "long", month: "long", day: "numeric" });

function emojiFace(message) {
  const node = avatar({ id: message.username, name: message.username });
  const picture = emoji(message.icons.emoji.slice(1, -1));
  if (!picture.startsWith(":")) node.textContent = picture;
  return node;
}

export function drawChannel(list) {
  const replies = Map.groupBy(state.messages.filter(isReply), (message) => message.thread_ts);
  const parts = [["welcome", [state.me, channel()?.title, channel()?.members], welcome]];
  let lastDay;
  for (const message of state.messages.filter((one) => !isReply(one) || one.root)) {
    const day = dayOf(message);
    if (day !== lastDay) parts.push([`day ${message.ts}`, day, () => h("div.divider", null, day)]);
    lastDay = day;
    parts.push(
      part(
        message,
        (replies.get(message.ts) ?? []).map(({ user, bot_id, username }) => ({ user, bot_id, username })),
      ),
    );
  }
  keepingBottom(list, `${state.me}/${state.channel}`, [...parts, status("")]);
}

export function drawThread(list, ts) {
  const [first, ...rest] = state.messages.filter((one) => one.ts === ts || one.thread_ts === ts);
  const count = rest.length && ["count", rest.length, () => h("div.divider", null, replyCount(rest))];
  keepingBottom(list, `${state.me}/${ts}`, [part(first), count, ...rest.map((one) => part(one)), status(ts)]);
}

// Follows new messages, unless the person has scrolled up to read.
function keepingBottom(list, where, parts) {
  // The end also moves away when a thread opens and the list gets narrower.
  const end = Math.min(list.scrollHeight - list.clientHeight, Number(list.dataset.end));
  const following = list.dataset.where !== where || end - list.scrollTop < 80;
  list.dataset.where = where;
  sync(list, parts);
  if (following) list.scrollTop = list.scrollHeight;
  list.dataset.end = list.scrollHeight - list.clientHeight;
}

function welcome() {
  const here = channel();
  if (!here) return h("div.welcome", null, h("h2", null, `${me().name} is in no channel yet`));
  const name = bot().name;
  const hint = isAppDm(here)
    ? `Only you and ${name} can see this conversation.`
    : here.members.includes(state.bot)
      ? `Mention @${name} to ask something here.`
      : `${name} is not here, and sees none of this.`;
  return h("div.welcome", null, h("h2", null, ["public", "private"].includes(here.kind) && "#", here.title), hint);
}

function status(ts) {
  const words = state.statuses[ts];
  if (!words || ["active", "suspended", "closed"].includes(words)) return null;
  return [
    "status",
    words,
    () => h("div.status", null, `${bot().name} ${words === "processing" ? "is working…" : words}`),
  ];
}

const replyCount = (replies) => `${replies.length} ${replies.length === 1 ? "reply" : "replies"}`;

// `replies` is left out inside a thread.
const part = (message, replies) => [message.ts, [state.me, message, replies], () => drawMessage(message, replies)];

function drawMessage(message, replies) {
  const person = author(message);
  const openThread = () => go({ thread: message.thread_ts ?? message.ts });
  const repliers = [...new Map(replies?.map((one) => [one.user, one])).values()];
  const quiet = message.subtype === "tombstone" || message.subtype?.startsWith("channel_");
  return h(
    "article.message",
    {
      "aria-label": `Message from ${person.name}`,
      class: [message.ephemeral && "ephemeral", quiet && "quiet"].filter(Boolean).join(" "),
    },
    face(message),
    h(
      "div.content",
      null,
      h(
        "div.byline",
        null,
        h("strong", null, message.username ?? person.name),
        !["admin", "member"].includes(person.role) && badge(person.role),
        h("time", null, formatTime(message.ts, { timeStyle: "short" })),
        message.edited && !message.bot_id && h("span", null, "(edited)"),
        message.ephemeral && h("span.private", null, icon("eye"), "Only visible to you"),
      ),
      h("div.blocks", { "aria-busy": message.streaming && "true" }, body(message)),
      message.reactions.map((name) =>
        h("span.reaction", { role: "img", "aria-label": `${name} reaction` }, emoji(name), " 1"),
      ),
      replies?.length && h("button.replies", { onclick: openThread }, repliers.map(face), replyCount(replies)),
    ),
    !message.ephemeral && !quiet && tools(message, replies && openThread),
  );
}

function body(message) {
  const blocks = (list) => list?.map((block) => drawBlock(block, message));
  const attached = (one) =>
    h(
      "blockquote",
      null,
      h("strong", null, one.title ?? one.author_name),
      one.text && mrkdwn(one.text),
      blocks(one.blocks),
    );
  return [
    message.blocks?.length ? blocks(message.blocks) : mrkdwn(message.text),
    message.attachments?.map(attached),
    message.files?.map((file) => h("a.file", { href: file.permalink }, icon("file"), file.name ?? "A file")),
  ];
}

function tools(message, openThread) {
  const { ts } = message;
  const shortcuts = (state.features.shortcuts ?? []).filter(
    (one) => one.type === "message" && me().role !== "external",
  );
  const items = shortcuts.map(({ name, callback_id }) => [name, () => act("shortcut", { ts, callback_id })]);
  if (message.user === state.me)
    items.push(["Edit message", () => edit(message)], ["Delete message", () => remove(ts)]);
  return h(
    "div.tools",
    null,
    openThread && iconButton("dm", "Reply in thread", openThread),
    items.length && iconButton("more", "Message actions", (event) => menu(event.currentTarget, items)),
  );
}

async function edit({ ts, typed }) {
  const box = h("textarea", { "aria-label": "Text" }, typed);
  while (await ask({ title: "Edit message", body: box, yes: "Save" })) {
    if (await act("edit", { ts, text: box.value })) return;
  }
}

async function remove(ts) {
  const question = {
    role: "alertdialog",
    title: "Delete message",
    body: "This cannot be undone.",
    yes: "Delete",
    danger: true,
  };
  if (await ask(question)) act("delete", { ts });
}
