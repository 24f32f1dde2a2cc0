// Keeps a live page up to date, without disturbing what the user is doing on it.

const BUSY = 3 * SECOND,
  IDLE = 30 * SECOND,
  IDLE_AFTER = 60 * SECOND;

/** Makes `old` like `fresh`, leaving alone what is the same, so that focus and selection stay. */
function morph(old, fresh) {
  if (old.isEqualNode(fresh) || old.matches?.("[data-edited]")) return;
  const differs = (name) => old.getAttribute(name) !== fresh.getAttribute(name);
  // A button must never come to mean something else while it has the focus.
  if (old.nodeName !== fresh.nodeName || !old.attributes || differs("id") || differs("action")) {
    return old.replaceWith(fresh);
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (differs(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  const olds = [...old.childNodes],
    freshes = [...fresh.childNodes];
  freshes.forEach((child, i) => (olds[i] ? morph(olds[i], child) : old.append(child)));
  olds.slice(freshes.length).forEach((child) => child.remove());
}

async function refresh(main) {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(IDLE) });
  if (reply.status >= 500) throw new Error(reply.statusText);
  const fresh = parsed(await reply.text());
  // Signed out, switched to another tenant in another tab, or what it showed is gone.
  if (reply.redirected || !reply.ok || fresh.dataset.user !== document.body.dataset.user) {
    return location.reload();
  }
  skew = skewOf(fresh);
  showTimes(fresh);
  restoreListLinks(fresh);
  if (main.querySelector("dialog[open]")) return;
  // Rows move down as new ones come, and the keyboard's place moves with its row.
  const focused = main.querySelector(".cover:focus")?.href;
  morph(main, fresh.querySelector("main"));
  if (focused && document.activeElement.href !== focused) {
    all(".cover")
      .find((link) => link.href === focused)
      ?.focus({ preventScroll: true });
  }
}

function keepFresh(main) {
  let lastInput = Date.now(),
    lastRefresh = Date.now(),
    busy = false;
  for (const type of ["pointermove", "pointerdown", "keydown", "scroll", "visibilitychange"]) {
    document.addEventListener(type, () => (lastInput = Date.now()), { passive: true });
  }
  setInterval(async () => {
    const wait = Date.now() - lastInput < IDLE_AFTER ? BUSY : IDLE;
    if (busy || document.hidden || Date.now() - lastRefresh < wait) return;
    busy = true;
    const refreshed = await refresh(main).then(
      () => true,
      () => false,
    );
    document.querySelector("#offline").hidden = refreshed;
    [busy, lastRefresh] = [false, Date.now()];
  }, 250);
}

on("input", "form", (form) => form.toggleAttribute("data-edited", true));
all("main[data-live]").forEach(keepFresh);
