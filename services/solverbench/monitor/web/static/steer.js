// Signing in, and the buttons that steer. The key is kept for this origin alone, where a cookie would go to every
// port of the host, and is sent only in a header.
import { refresh } from "./page.js";

const root = new URL(document.body.dataset.root, location.origin + location.pathname);
const KEY = `solverbench key for ${root.pathname}`;
const signIn = document.getElementById("sign-in");
const confirmation = document.getElementById("confirm");
const toast = document.getElementById("toast");
let fading;

function keep(key) {
  if (key) localStorage.setItem(KEY, key);
  else localStorage.removeItem(KEY);
  document.body.classList.toggle("signed-in", Boolean(key));
}

async function post(path, fields = {}) {
  try {
    const answer = await fetch(new URL(path, root), {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Solverbench-Key": localStorage.getItem(KEY) ?? "" },
      body: JSON.stringify(fields),
      redirect: "error",
      signal: AbortSignal.timeout(60000),
    });
    return { ok: answer.ok, status: answer.status, ...(await answer.json()) };
  } catch {
    return { ok: false, message: "The page's server did not answer, so this may not have been done." };
  }
}

function tell({ ok, message }) {
  Object.assign(toast, { textContent: message.replaceAll("`", ""), className: ok ? "" : "failed", hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => (toast.hidden = true), ok ? 6000 : 20000);
}

function agrees({ question, yes }) {
  confirmation.querySelector("p").textContent = question;
  confirmation.querySelector("[value=yes]").textContent = yes;
  confirmation.returnValue = "";
  confirmation.showModal();
  return new Promise((resolve) => {
    confirmation.addEventListener("close", () => resolve(confirmation.returnValue === "yes"), { once: true });
  });
}

async function steer({ campaign, action }, fields = {}) {
  const path = `campaigns/${campaign}/steer`;
  let answer = await post(path, { action, ...fields });
  if (answer.question) {
    if (!(await agrees(answer))) return;
    answer = await post(path, { action, ...fields, confirmed: true });
  }
  if (answer.status === 403) await check();
  tell(answer);
  refresh();
}

async function check() {
  if ((await post("signed-in")).signed_in === false) keep(null);
}

document.addEventListener("click", async ({ target }) => {
  if (target.matches("button[data-action]")) steer(target.dataset);
  if (target.matches("dialog [data-close]")) target.closest("dialog").close();
  if (target.id === "open-sign-in") signIn.showModal();
  if (target.id === "sign-out") {
    const answer = await post("sign-out");
    keep(null);
    tell(answer);
  }
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.dataset.action) {
    event.preventDefault();
    const { priority, which } = form.elements;
    await steer(form.dataset, { priority: priority?.valueAsNumber, which: which?.value });
    form.reset(); // so that it follows the campaign again
  } else if (signIn.contains(form)) {
    event.preventDefault();
    const answer = await post("sign-in", { code: document.getElementById("code").value });
    signIn.querySelector("[role=alert]").textContent = answer.ok ? "" : answer.message.replaceAll("`", "");
    if (!answer.ok) return;
    keep(answer.key);
    form.reset();
    signIn.close();
    tell(answer);
  }
});

keep(localStorage.getItem(KEY));
if (localStorage.getItem(KEY)) check();
