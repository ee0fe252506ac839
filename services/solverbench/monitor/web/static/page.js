// Keeps a live page up to date by fetching it again, and says so when it cannot.
const EVERY = 2000, EVERY_WHEN_HIDDEN = 15000;
const PATIENCE = 15000; // longer than the server takes to give up on a database that hangs
const GIVE_UP = 45000;

const main = document.querySelector("main");
const pulse = document.getElementById("pulse");
const banner = document.getElementById("banner");
const here = location.origin + location.pathname; // without a password that was typed into the address
let title = document.title;
let freshAt = Date.now();
let asking = null;
let timer;

export async function refresh() {
  if (!("live" in main.dataset)) return;
  clearTimeout(timer);
  asking?.abort();
  const mine = (asking = new AbortController());
  const late = setTimeout(() => goStale(document.getElementById("no-server").content), PATIENCE);
  const last = setTimeout(() => mine.abort(), GIVE_UP);
  try {
    const answer = await fetch(here, { signal: mine.signal });
    show(answer.status, new DOMParser().parseFromString(await answer.text(), "text/html"));
  } catch {
    if (asking === mine) goStale(document.getElementById("no-server").content);
  }
  clearTimeout(late);
  clearTimeout(last);
  if (asking === mine) timer = setTimeout(refresh, document.hidden ? EVERY_WHEN_HIDDEN : EVERY);
}

function show(status, page) {
  const fresh = page.querySelector("main[data-solverbench]");
  if (!fresh) return goStale(document.getElementById(status === 401 ? "no-token" : "no-server").content);
  if ("outage" in main.dataset && !("outage" in fresh.dataset)) return location.reload();
  if ("outage" in fresh.dataset && !("outage" in main.dataset)) return goStale(fresh.querySelector("#troubles"));
  patch(main, fresh);
  title = page.title;
  freshAt = Date.now();
  banner.hidden = true;
  main.classList.remove("stale");
  sayLive();
}

// Changes only what differs, so that a selection, the focus and what is being typed all stay.
function patch(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, at) => {
    const match = node.id ? [...old.children].find((child) => child.id === node.id) : null;
    while (match && [...old.childNodes].indexOf(match) > at) old.childNodes[at].remove();
    const had = old.childNodes[at];
    if (!had || had.nodeName !== node.nodeName || had.id !== node.id || had.dataset?.action !== node.dataset?.action) {
      old.insertBefore(node, had ?? null);
    } else if (!(node instanceof Element)) {
      if (had.data !== node.data) had.data = node.data;
    } else if (!had.isEqualNode(node)) {
      for (const { name } of [...had.attributes]) if (!node.hasAttribute(name)) had.removeAttribute(name);
      for (const { name, value } of node.attributes) if (had.getAttribute(name) !== value) had.setAttribute(name, value);
      patch(had, node);
    }
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function goStale(why) {
  patch(banner.firstElementChild, why.cloneNode(true));
  const since = new Date(freshAt);
  const isToday = since.toDateString() === new Date().toDateString();
  banner.querySelector("time").textContent = isToday ? since.toLocaleTimeString() : since.toLocaleString();
  banner.hidden = false;
  main.classList.add("stale");
  say("out of date", "failed", `Out of date: ${title}`);
}

function sayLive() {
  const faults = main.querySelectorAll(".trouble.fault").length;
  if ("outage" in main.dataset) say("no database", "failed", title);
  else if ("live" in main.dataset) say("live", "ok", faults ? `(${faults}) ${title}` : title);
}

function say(text, tone, tab) {
  if (pulse.textContent !== text) Object.assign(pulse, { textContent: text, className: `badge ${tone}` });
  document.title = tab;
}

// A phone that wakes, or the Back button, brings up figures of any age.
function wake() {
  if (document.hidden || !("live" in main.dataset)) return;
  if (Date.now() - freshAt > PATIENCE && banner.hidden) {
    main.classList.add("stale");
    say("updating", "waiting", title);
  }
  refresh();
}

document.addEventListener("visibilitychange", wake);
sayLive();
timer = setTimeout(refresh, EVERY);
