// Asks the console for each new frame, shows it, and passes on orders. The console words it all.
"use strict";

const STALE_MS = 1200; // with the watchdog's period, well under two seconds
const KEY = new URLSearchParams(location.search).get("key");
const byId = (id) => document.getElementById(id);
const address = (path, query) => `${path}?${new URLSearchParams({ key: KEY, ...query })}`;

let shown = { run: "", number: 0 }; // the last frame
let askedAt = -Infinity; // when it was asked for, which is the oldest that it can be
let refusal = ""; // why the console turns this page away

// Changes a node in place, so that a button stays under the finger and a row stays open.
function morph(node, wanted) {
  const old = new Map([...node.children].filter((one) => one.id).map((one) => [one.id, one]));
  const children = [...wanted.childNodes];
  children.forEach((child, index) => {
    const here = node.childNodes[index] ?? null;
    const same = child.id ? old.get(child.id) : here?.id ? null : here;
    if (same?.nodeName !== child.nodeName) return node.insertBefore(child, here);
    if (same !== here) node.insertBefore(same, here);
    if (same.isEqualNode(child)) return;
    if (child.nodeType !== Node.ELEMENT_NODE) return void (same.data = child.data);
    for (const name of same.getAttributeNames())
      if (name !== "open" && !child.hasAttribute(name)) same.removeAttribute(name);
    for (const { name, value } of child.attributes)
      if (same.getAttribute(name) !== value) same.setAttribute(name, value);
    morph(same, child);
  });
  while (node.childNodes.length > children.length) node.lastChild.remove();
}

function show(frame) {
  for (const [id, html] of Object.entries(frame.panels)) {
    const template = document.createElement("template");
    template.innerHTML = html;
    morph(byId(id), template.content);
  }
  siteMap.show(frame.layers);
  // A question that was asked about one server is not answered to another.
  if (frame.stamp?.server !== shown.stamp?.server) byId("confirm").close();
  shown = frame;
}

// Greys the page unless its last frame is fresh. It needs no word from anybody to do so.
function judge() {
  const seconds = Math.floor((performance.now() - askedAt) / 1000);
  let lost = shown.lost ?? "Connecting to the console…";
  if (shown.run && performance.now() - askedAt > STALE_MS)
    lost = `No connection to the console for ${seconds} s. What you see is old.`;
  lost = refusal || lost;
  if (byId("lost").textContent !== lost) byId("lost").textContent = lost;
  document.body.classList.toggle("lost", Boolean(lost));
  byId("controls").toggleAttribute("disabled", Boolean(lost));
  if (lost) byId("confirm").close();
  const title = lost ? "NOT LIVE" : document.querySelector("h1")?.textContent;
  if (document.title !== title) document.title = title;
}

// One request at a time, so that frames never queue up behind a slow network or browser.
async function follow() {
  for (;;) {
    const asked = performance.now();
    try {
      const query = { run: shown.run, after: shown.number };
      const reply = await fetch(address("frame", query), { signal: AbortSignal.timeout(5000) });
      refusal = reply.status === 403 ? await reply.text() : "";
      show(await reply.json());
      askedAt = asked;
    } catch {
      await new Promise((wake) => setTimeout(wake, 500));
    }
    judge();
  }
}

async function post(path, body, seconds) {
  const options = { method: "POST", body: JSON.stringify(body) };
  const reply = await fetch(address(path), { ...options, signal: AbortSignal.timeout(seconds * 1e3) });
  return reply.ok ? reply.json() : { accepted: false, text: await reply.text() };
}

let ordersSent = 0;

async function order(fields) {
  const toast = byId("answer"), mine = ++ordersSent;
  const say = (kind, text) => mine === ordersSent && Object.assign(toast, { className: kind, textContent: text });
  say("unknown", "Sending…");
  const answer = await post("order", { ...fields, ...shown.stamp }, 8).catch(() => ({
    accepted: null,
    text: "the connection was lost. Look under Orders to see whether it arrived.",
  }));
  if (answer.accepted) {
    say("taken", `Taken: ${answer.text}`);
    setTimeout(() => say("", ""), 5000);
  } else if (answer.accepted === false) say("refused", `Refused: ${answer.text}`);
  else say("unknown", `No answer: ${answer.text}`);
  return answer.accepted;
}

// Whatever can start a motor is asked twice, the second time by name.
function confirmed(question, verb) {
  const dialog = byId("confirm");
  byId("question").textContent = question;
  byId("yes").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue === "yes")));
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[data-order]");
  if (!button) return;
  const { ask, ...fields } = button.dataset;
  if (!ask || (await confirmed(ask, button.textContent))) order(fields);
});
byId("yes").onclick = () => byId("confirm").close("yes");
byId("no").onclick = () => byId("confirm").close();
byId("answer").onclick = ({ target }) => (target.textContent = "");
document.addEventListener("visibilitychange", judge); // a phone stops timers while it sleeps
addEventListener("DOMContentLoaded", () => (follow(), setInterval(judge, 200)));
