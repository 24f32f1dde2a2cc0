"""A browser tab without the browser: it keeps cookies, follows redirects and fills in forms."""

import re
from html.parser import HTMLParser
from urllib.parse import urlencode

from tests.worlds.world import User


class ParsedPage(HTMLParser):
    """A reply, with its words, its elements, and its forms as a browser would send them."""

    def __init__(self, answer, url):
        super().__init__()
        self.status, self.headers, self.html = answer.status, answer.headers, answer.text
        self.url = url
        self.elements, self.forms, self.errors = [], {}, {}
        # The address of the last link with each text.
        self.link_to = {}
        self._words = []
        self._form = self._select = self._error = None
        self._open = "", {}
        self.feed(self.html)

    @property
    def text(self):
        return re.sub(r"\s+", " ", " ".join(self._words))

    @property
    def links(self):
        return [attrs["href"] for tag, attrs in self.elements if tag == "a"]

    def handle_starttag(self, tag, attrs):
        self._open = tag, (attrs := dict(attrs))
        self.elements.append(self._open)
        if tag == "form":
            self._form = self.forms.setdefault(attrs["action"], {})
        elif tag == "input" and (
            attrs.get("type") not in ("radio", "checkbox") or "checked" in attrs
        ):
            self._form[attrs["name"]] = attrs.get("value", "")
        elif tag == "textarea":
            self._form[attrs["name"]] = ""
        elif tag == "select":
            self._select = attrs["name"]
        elif attrs.get("class") == "error" and "id" in attrs:
            self._error = attrs["id"].removesuffix("-note")

    def handle_endtag(self, tag):
        self._open = "", {}
        if tag == "p":
            self._error = None

    def handle_data(self, data):
        self._words.append(data)
        tag, attrs = self._open
        if tag == "a":
            self.link_to[data.strip()] = attrs["href"]
        elif tag == "textarea":
            self._form[attrs["name"]] = data.replace("\n", "\r\n")
        elif tag == "option" and ("selected" in attrs or self._select not in self._form):
            self._form[self._select] = attrs.get("value", data)
        elif self._error:
            self.errors[self._error] = self.errors.get(self._error, "") + data


class Tab:
    def __init__(self, world, root="/console", **headers):
        self.world, self.root, self.headers = world, root, headers
        self.cookies = {}
        self.page = None

    def sign_in(self, key):
        self.open("/login")
        return self.submit("/login", key=key)

    def open(self, path=""):
        return self.go(self.root + path)

    def go(self, url):
        self.world.let_indexes_catch_up()
        return self._show(self.send("GET", url), url)

    def click(self, text):
        return self.go(self.page.link_to[text])

    def submit(self, path, fields=(), **more):
        """Sends a form of the page that is showing, with these fields changed."""
        return self.post(path, self.page.forms[self.root + path] | dict(fields) | more)

    def post(self, path, fields):
        url = self.root + path
        return self._show(self.send("POST", url, urlencode(fields).encode()), url)

    @property
    def csrf(self):
        return self.page.forms[f"{self.root}/logout"]["csrf"]

    def send(self, method, url, body=None):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = self.headers | ({"Cookie": cookie} if cookie else {})
        behind_proxy = url.replace(self.root, "/console", 1)
        answer = User(self.world, None).call(method, behind_proxy, body, headers)
        for each in answer.cookies:
            name, _, value = each.partition(";")[0].partition("=")
            self.cookies[name] = value
        return answer

    def _show(self, answer, url):
        if answer.status == 303:
            return self.go(answer.headers["Location"])
        self.page = ParsedPage(answer, url)
        return self.page


def signed_in(world, key=None):
    tab = Tab(world)
    assert tab.sign_in(key or world.key).url == "/console"
    return tab


def populate(user, text="tea"):
    """One of everything, with `text` wherever a user's words can go. Gives a failed job's id."""
    world = user.world
    user.action(managedBy=text, target={"type": "http", "url": "https://r.example/<b>?q='\""})
    user.put("/schedules/daily", action="chat/send", every="1d", payload=text, managedBy=text)
    user.put("/works/blog", name=text, action="chat/send", sourceRepository=text)
    user.put("/works/blog/schedule", cadence="daily")
    user.post("/keys", role="viewer", name=text)
    world.receiver.answers = [(400, text.encode(), None)]
    failed = user.post("/jobs", action="chat/send", payload={text: text})["jobId"]
    world.advance("2s")
    user.post("/works/blog/schedule/run")
    for _ in range(2):  # The second is skipped.
        user.post("/schedules/daily/run")
    user.post("/jobs", action="chat/send", delay="1h")
    world.advance("2s")
    return failed


def crawl(tab):
    """Every page that links lead to from the overview, but for the lists' filters."""
    pages, wanted = {}, [tab.root]
    while wanted:
        if (url := wanted.pop()) not in pages:
            pages[url] = tab.go(url)
            wanted += [link for link in pages[url].links if "?" not in link and link[0] == "/"]
    return pages
