// Dialogs, copy buttons, and the menu on a narrow screen.

// Without the script a dialog opens as a popover. With it, it is modal and holds the focus.
on("click", "[popovertarget]", (button, event) => {
  event.preventDefault();
  const dialog = button.popoverTargetElement;
  if (dialog.open) dialog.close();
  else dialog.showModal();
});
on("keydown", "dialog", (dialog, event) => {
  const stops = all("button, select, input:not([type=hidden], [type=radio]), input:checked", dialog);
  if (event.shiftKey) stops.reverse();
  if (event.key !== "Tab" || event.target !== stops.at(-1)) return;
  event.preventDefault();
  stops[0].focus();
});

on("click", "[data-copy]", async (button) => {
  // Selected as well, since a page served over plain HTTP has no clipboard.
  getSelection().selectAllChildren(button.previousElementSibling);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = "Copied";
});

all("nav[aria-label=Main] [aria-current]").forEach((link) => {
  link.parentNode.scrollLeft = link.offsetLeft - innerWidth / 3;
});
