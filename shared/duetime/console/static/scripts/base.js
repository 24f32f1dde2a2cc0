// Every page works without the script. These files are served as one module, this one first.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const parsed = (html) => new DOMParser().parseFromString(html, "text/html").body;
const SECOND = 1000;

/** Calls `handler` with the closest element that matches, for an event anywhere on the page. */
function on(type, selector, handler, options) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  };
  document.addEventListener(type, listener, options);
}

/** What this tab remembers for whoever is signed in. Another user or tenant doesn't see it. */
const memory = {
  key: (name) => `duetime ${document.body.dataset.user} ${name}`,
  get: (name) => JSON.parse(sessionStorage.getItem(memory.key(name))),
  set: (name, value) => sessionStorage.setItem(memory.key(name), JSON.stringify(value)),
  remove: (name) => sessionStorage.removeItem(memory.key(name)),
};

// A reload neither announces a change again nor repeats the form that made it.
const address = new URL(location.href);
address.searchParams.delete("done");
history.replaceState(null, "", address);
