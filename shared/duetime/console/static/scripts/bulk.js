// Sends a bulk action's form again until its count, or its change, is complete.

async function continueBulk(form) {
  while (form?.matches("[data-continue]")) {
    const button = form.querySelector("button");
    button.disabled = true;
    const body = new URLSearchParams(new FormData(form));
    const address = form.getAttribute("action");
    const reply = await fetch(address, { method: "POST", body }).catch(() => null);
    // The same request is safe to send again, and the button does that, showing any error.
    if (!reply?.ok || reply.redirected) return (button.disabled = false);
    const fresh = parsed(await reply.text()).querySelector("main form");
    showTimes(fresh);
    form.replaceWith(fresh);
    form = fresh;
  }
}

all("form[data-continue]").forEach(continueBulk);
