// The live preview, the viewer's own zone, and submitting.

function keepPreview(preview) {
  const form = preview.closest("form");
  let timer,
    month = "",
    asked = 0;
  async function update() {
    const mine = ++asked,
      body = new URLSearchParams(new FormData(form));
    body.delete("payload");
    body.set("month", month);
    const reply = await fetch(preview.dataset.source, { method: "POST", body }).catch(() => null);
    const html = reply?.ok && !reply.redirected && (await reply.text());
    if (mine !== asked) return;
    const unavailable = "There is no preview just now. Check that you are still signed in.";
    const focused = preview.querySelector(":focus")?.id;
    preview.replaceChildren(...(html ? parsed(html).childNodes : [unavailable]));
    showTimes(preview);
    if (focused) document.getElementById(focused)?.focus();
  }
  on("click", "[data-month]", (button) => {
    month = button.dataset.month;
    update();
  });
  for (const type of ["input", "suggested"]) {
    form.addEventListener(type, () => {
      clearTimeout(timer);
      timer = setTimeout(update, 150);
    });
  }
}

/** Follows the menu's zone switch until the user chooses a zone or types a time. */
function suggestZone(select) {
  let chosen = false;
  const suggest = () => {
    if (chosen) return;
    setValue(select, zone());
    select.dispatchEvent(new Event("suggested", { bubbles: true }));
  };
  select.form.addEventListener("input", ({ target }) => {
    chosen ||= target === select || target.type === "datetime-local";
  });
  document.addEventListener("zonechange", suggest);
  suggest();
}

/** A list may lack a value, as when a browser knows its zone by an older name. */
function setValue(control, value) {
  if (control.options && ![...control.options].some((option) => option.value === value)) {
    control.add(new Option(value));
  }
  control.value = value;
}

on("focusin", "input[list]", async ({ list }) => {
  if (list.options.length) return;
  const reply = await fetch(list.dataset.source);
  list.replaceChildren(...all("option", parsed(await reply.text())));
});

// A browser won't submit a half-typed time, and says nothing if it can't show the field.
on("change", "form", (form) => {
  for (const input of all("[data-if] input", form)) {
    if (input.validity.badInput && !input.checkVisibility()) input.value = "";
  }
});
on("invalid", "details", (details) => (details.open = true), { capture: true });

// A double click must not make two jobs.
let lastSubmit = 0;
on("submit", "form[method=post]", (_, event) => {
  if (Date.now() - lastSubmit < 5 * SECOND) event.preventDefault();
  else lastSubmit = Date.now();
});
addEventListener("pageshow", () => (lastSubmit = 0));

all("#preview").forEach(keepPreview);
all("[data-own-zone]").forEach(suggestZone);
all("[aria-invalid]").forEach((field) => field.scrollIntoView({ block: "center" }));
