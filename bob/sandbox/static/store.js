// What the server says this person sees, and where in it they are looking.

import { toast } from "./overlays.js";

export const state = {};
export const place = { person: null, channel: null, thread: null, home: false, awaited: null };

let draw;
let moves = 0;
let loading = false;
let stale = false;
let sending = Promise.resolve();

export const me = () => state.people[state.me];
export const bot = () => state.people[state.bot];
export const channel = () => state.channels.find(({ id }) => id === state.channel);
export const isAppDm = (one) => one.kind === "dm" && one.members.includes(state.bot);
export const activePeople = () => Object.values(state.people).filter((one) => one.role !== "bot" && !one.deleted);

export const formatTime = (seconds, style) =>
  new Date(seconds * 1000).toLocaleString(undefined, { timeZone: me().tz, ...style });

export function start(onChange) {
  draw = onChange;
  place.person = sessionStorage.person;
  go(linkedPlace(new URL(location)) ?? { channel: sessionStorage.channel });
  history.replaceState(null, "", "/");
  listen();
}

export function linkedPlace(url) {
  const match = url.origin === location.origin && url.pathname.match(/^\/archives\/(\w+)\/p(\d+)(\d{6})$/);
  if (!match) return null;
  return { channel: match[1], thread: url.searchParams.get("thread_ts") ?? `${match[2]}.${match[3]}`, home: false };
}

export function go(changes) {
  Object.assign(place, { awaited: null }, changes);
  moves += 1;
  // Until the new place is drawn, typing would land in the old one's composer.
  if (place.person !== state.me || place.channel !== state.channel) document.body.dataset.moving = "";
  for (const box of document.querySelectorAll(".composer textarea")) box.readOnly = "moving" in document.body.dataset;
  refresh();
}

export async function refresh() {
  stale = true;
  if (loading) return;
  loading = true;
  try {
    while (stale) await load();
  } finally {
    loading = false;
  }
}

async function load() {
  stale = false;
  const move = moves;
  const fresh = await request(`state?${new URLSearchParams({ person: place.person, channel: place.channel })}`);
  if (!fresh || move !== moves) return;
  Object.assign(state, fresh);
  Object.assign(place, { person: state.me, channel: state.channel });
  Object.assign(sessionStorage, { person: state.me, channel: state.channel });
  delete document.body.dataset.moving;
  draw();
}

// One at a time, so that the server hears things in the order they were done. Resolves to null on failure.
export function act(action, details) {
  const body = JSON.stringify({ person: state.me, channel: state.channel, ...details });
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  sending = sending.then(() => request(action, options));
  return sending;
}

async function request(path, options) {
  try {
    const response = await fetch(`/page/${path}`, options);
    const answer = response.status === 413 ? { error: "That is too long. Send it in parts." } : await response.json();
    if (response.ok) return answer;
    toast(answer.error);
  } catch {
    toast("The sandbox is not answering. Start it again, and this page will reconnect.");
  }
  return null;
}

function listen() {
  const socket = new WebSocket(`ws://${location.host}/page/changes`);
  socket.onmessage = refresh;
  socket.onclose = () => {
    state.connected = false;
    if (state.me) draw();
    setTimeout(listen, 1500);
  };
}
