// Rows that open on a click, and lists that keep their filters and page for when you come back.

// A time lies above its row's link, so that its tooltip shows.
on("click", ":is(tr, li):has(.cover) time", (time) => {
  if (!time.closest("a")) time.closest("tr, li").querySelector(".cover").click();
});

/** On a record's page, points the links to its list at the part of the list last seen. */
function restoreListLinks(root) {
  for (const link of all(".crumb, nav[aria-label=Main] [aria-current]", root)) {
    const path = link.getAttribute("href"),
      query = memory.get(`list ${path}`);
    if (query && path !== location.pathname) link.setAttribute("href", path + query);
  }
}

/** The server writes a filter's times in UTC. This restates them in the viewer's zone. */
function localizeFilter(form) {
  const wall = (moment, timeZone) => moment.toLocaleString("sv", { timeZone }).replace(" ", "T");
  for (const input of all("[data-utc]", form)) {
    input.value = input.defaultValue && wall(new Date(`${input.defaultValue}Z`), zone());
  }
  form.elements.timezone.value = zone();
  form.toggleAttribute("data-edited", true);
}

for (const form of all("main[data-list] form:has([data-utc])")) {
  localizeFilter(form);
  document.addEventListener("zonechange", () => localizeFilter(form));
}
// Blank filters stay out of the address.
on("formdata", "form.filters", (_, { formData }) => {
  if (!formData.get("from") && !formData.get("to")) formData.delete("timezone");
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

if (document.querySelector("main[data-list]")) memory.set(`list ${address.pathname}`, address.search);
restoreListLinks(document);
all("[data-go-on]").forEach((link) => location.replace(link.href));
