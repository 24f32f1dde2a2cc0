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

if (document.querySelector("main[data-list]")) memory.set(`list ${address.pathname}`, address.search);
restoreListLinks(document);
