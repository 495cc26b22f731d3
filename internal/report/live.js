"use strict";

// patch makes a node equal to a fresh one. What has not changed is left alone, and so
// keeps its selection, its focus and its scroll position. An id says which elements are the same.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element)) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }

  const wanted = new Set([...fresh.children].map((child) => child.id));
  const byID = new Map();
  for (const child of [...node.children].filter((child) => child.id)) {
    if (wanted.has(child.id)) byID.set(child.id, child);
    else child.remove();
  }
  let at = node.firstChild;
  const drop = () => {
    const stale = at;
    at = at.nextSibling;
    stale.remove();
  };
  for (const child of [...fresh.childNodes]) {
    const same = child.id ? byID.get(child.id) : at?.id ? null : at;
    if (same?.nodeName !== child.nodeName) {
      node.insertBefore(child, at);
      continue;
    }
    while (at !== same && !at.id) drop();
    if (at === same) at = at.nextSibling;
    else node.insertBefore(same, at);
    patch(same, child);
  }
  while (at) drop();
}

let version = "";
let answered = new Date();

// refresh returns the reply's status, or 0 if there was none.
async function refresh() {
  try {
    // location.href may hold a password, which fetch refuses.
    const reply = await fetch(location.origin + location.pathname + location.search, {
      headers: { Accept: "text/html", "If-None-Match": version },
      signal: AbortSignal.timeout(10000),
    });
    if (reply.status === 200 || reply.status === 404) {
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      patch(document.getElementById("page"), fresh.getElementById("page"));
      document.title = fresh.title;
      version = reply.headers.get("ETag") ?? "";
    }
    return reply.status;
  } catch {
    return 0;
  }
}

async function follow() {
  const status = document.hidden ? null : await refresh();
  const away = document.getElementById("away");
  if (status !== null) {
    away.hidden = [200, 304, 404].includes(status);
    if (away.hidden) answered = new Date();
    const trouble =
      { 401: "The daemon needs its token again: reload this page.", 503: "The daemon cannot read its database. Trying again." }[status] ??
      "The daemon is not answering. Trying again.";
    const words = away.hidden ? "" : `${trouble} This page is from ${answered.toLocaleTimeString()}.`;
    if (away.textContent !== words) away.textContent = words;
  }
  if (status !== 401) setTimeout(follow, 2000); // Each 401 would open the browser's password dialog.
}
setTimeout(follow, 2000);

document.documentElement.classList.add("live");
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".command button")) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  // navigator.clipboard is missing on a plain http address other than localhost.
  if (document.execCommand("copy")) {
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  }
});
