// Keeps what was typed into a form until it is saved, through Back, a reload or a new sign-in.

const draftName = (form) => `draft ${form.getAttribute("action")}`;
const typedInto = (form) => [...new FormData(form)].filter(([name]) => name !== "csrf");

function restoreDraft(form) {
  const draft = memory.get(draftName(form));
  if (!draft || `${draft}` === `${typedInto(form)}`) return;
  // The draft has the version that it was typed over, so a change since then is still a conflict.
  const values = new Map(draft);
  for (const control of all("[name]", form)) {
    const value = values.get(control.name);
    if (["radio", "checkbox"].includes(control.type)) control.checked = control.value === value;
    else if (value !== undefined && !control.matches("[data-unchecked]")) setValue(control, value);
  }
  (form.elements.timezone ?? form).dispatchEvent(new Event("input", { bubbles: true }));
  document.querySelector("#restored").hidden = false;
}

const saveDraft = (form) => memory.set(draftName(form), typedInto(form));
const discardDrafts = () => all("form[data-draft]").forEach((f) => memory.remove(draftName(f)));

// A form was saved if its submission led to a page of the console with no error on it.
const submitted = sessionStorage.getItem("duetime-submitted");
const refused = document.querySelector("[role=alert]") || !document.body.dataset.user;
sessionStorage.removeItem("duetime-submitted");
if (submitted && !refused) memory.remove(submitted);
if (!refused) all("form[data-draft]").forEach(restoreDraft);

on("input", "form[data-draft]", saveDraft);
on("submit", "form[data-draft]", (form) => {
  saveDraft(form);
  sessionStorage.setItem("duetime-submitted", draftName(form));
});
on("click", "[data-discard]", discardDrafts);
on("click", "#restored button", () => location.reload());
on("submit", "#sign-out", () => sessionStorage.clear());
