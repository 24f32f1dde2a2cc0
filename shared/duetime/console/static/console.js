// Every page works without this. It adds local times, refreshing, and the live preview.

const BUSY = 3_000,
  IDLE = 30_000,
  IDLE_AFTER = 60_000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const parsed = (html) => new DOMParser().parseFromString(html, "text/html").body;

// Times

const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const zone = () => (localStorage.getItem("duetime-utc") ? "UTC" : ownZone);
// "In 5 s" goes by the server's clock, which is the one that fires.
const skewOf = (body) => body.dataset.now - Date.now();
let skew = skewOf(document.body);

function relative(ahead) {
  let rest = Math.floor(Math.abs(ahead) / 1000);
  if (!rest) return "now";
  if (rest >= 600) rest -= rest % 60;
  const parts = [];
  for (const [unit, size] of [
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
    ["s", 1],
  ]) {
    const count = Math.floor(rest / size);
    if (count || parts.length) parts.push(count ? `${count.toLocaleString("en")} ${unit}` : "");
    rest %= size;
  }
  const length = parts.slice(0, 2).join(" ").trim();
  return ahead > 0 ? `in ${length}` : `${length} ago`;
}

function showTimes(root = document) {
  const now = new Date(Date.now() + skew);
  const format = (more) =>
    new Intl.DateTimeFormat(undefined, {
      timeZone: zone(),
      month: "short",
      day: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      second: "2-digit",
      hourCycle: "h23",
      ...more,
    });
  const short = format(),
    long = format({ year: "numeric" });
  for (const time of all("time[data-as]", root)) {
    const moment = new Date(time.dateTime);
    const date = (moment.getFullYear() === now.getFullYear() ? short : long).format(moment);
    // What has just come due stays "now" until a refresh says what became of it.
    const justDue = time.dataset.as === "countdown" && moment < now && now - moment < 2 * IDLE;
    const text = time.dataset.as === "date" ? date : relative(justDue ? 0 : moment - now);
    if (time.textContent !== text) time.textContent = text;
    time.title = `${date} (${zone()})\n${time.dateTime}`;
  }
  const place = zone().split("/").pop().replaceAll("_", " ");
  for (const label of all("[data-zone-name]", root)) {
    label.textContent = place === "UTC" ? place : `${place} time`;
  }
}

function offerZones(button) {
  button.hidden = false;
  button.onclick = () => {
    localStorage.setItem("duetime-utc", localStorage.getItem("duetime-utc") ? "" : "yes");
    showTimes();
  };
}

// Refreshing

/** Makes `old` like `fresh`, leaving alone what is the same, so that focus and selection stay. */
function morph(old, fresh) {
  if (old.isEqualNode(fresh) || old.matches?.("[data-edited]")) return;
  const differs = (name) => old.getAttribute(name) !== fresh.getAttribute(name);
  // A button must never come to mean something else while it has the focus.
  if (old.nodeName !== fresh.nodeName || !old.attributes || differs("id") || differs("action")) {
    return old.replaceWith(fresh);
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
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
  if (reply.redirected || !reply.ok || fresh.dataset.tenant !== document.body.dataset.tenant) {
    return location.reload();
  }
  skew = skewOf(fresh);
  showTimes(fresh);
  if (main.querySelector(":popover-open")) return;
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
  main.addEventListener("input", ({ target }) => target.form.toggleAttribute("data-edited", true));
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

// Forms

function keepPreview(preview) {
  const form = preview.closest("form");
  let timer,
    asked = 0;
  async function update() {
    const mine = ++asked,
      body = new URLSearchParams(new FormData(form));
    body.delete("payload");
    const reply = await fetch(preview.dataset.source, { method: "POST", body }).catch(() => null);
    const html = reply?.ok && !reply.redirected && (await reply.text());
    if (mine !== asked) return;
    const unavailable = "There is no preview just now. Check that you are still signed in.";
    preview.replaceChildren(...(html ? parsed(html).childNodes : [unavailable]));
    showTimes(preview);
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, 150);
  });
}

function suggestOwnZone(input) {
  input.value = ownZone;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

// A double click must not make two jobs.
let lastSubmit = 0;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (Date.now() - lastSubmit < 5_000) event.preventDefault();
  else lastSubmit = Date.now();
});
addEventListener("pageshow", () => (lastSubmit = 0));

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  // Selected as well, since a page served over plain HTTP has no clipboard.
  getSelection().selectAllChildren(target.previousElementSibling);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
});

// A reload neither announces a change again nor repeats the form that made it.
const address = new URL(location.href);
address.searchParams.delete("done");
history.replaceState(null, "", address);

showTimes();
setInterval(() => document.hidden || showTimes(), 1000);
all("#zone").forEach(offerZones);
all("main[data-live]").forEach(keepFresh);
all("#preview").forEach(keepPreview);
all("[aria-invalid]").forEach((field) => field.scrollIntoView({ block: "center" }));
all("[data-own-zone]").forEach(suggestOwnZone);
all("nav[aria-label=Main] [aria-current]").forEach((link) => {
  link.parentNode.scrollLeft = link.offsetLeft - innerWidth / 3;
});
