"""Finding a target's credentials in text that viewers will read."""

import html
import json
import re
from base64 import b64encode
from functools import lru_cache
from urllib.parse import SplitResult, quote, quote_plus, unquote, unquote_to_bytes, urlsplit

HIDDEN = "[hidden]"


def secrets_of(url: str, headers: dict[str, str]) -> list[str]:
    """The parts that viewers may not see, where they are long enough to be credentials."""
    return _secrets(url, tuple(headers.items()))


def basic_credentials(url: SplitResult) -> str:
    """The URL's user and password as Basic authentication sends them. Blank if it has none."""
    if not (url.username or url.password):
        return ""
    return b64encode(unquote_to_bytes(f"{url.username}:{url.password or ''}")).decode()


@lru_cache(maxsize=1024)
def _secrets(address: str, headers: tuple[tuple[str, str], ...]) -> list[str]:
    url = urlsplit(address)
    parts = {url.username or "", url.password or "", url.path, *re.split(r"[&=]", url.query)}
    parts |= {unquote(part) for part in parts}
    parts.add(basic_credentials(url))
    for name, value in headers:
        if name.lower() not in ("accept", "content-type", "user-agent"):
            parts |= {value, value.rpartition(" ")[2]}
    spelt = {each for part in parts if len(part) >= 8 for each in _spellings(part)}
    return sorted(spelt, key=len, reverse=True)


def _spellings(text: str) -> set[str]:
    """As a receiver may repeat it: plain, or inside JSON, HTML or a URL."""
    in_json = json.dumps(text)[1:-1]
    in_url = {quote(text), quote(text, safe=""), quote_plus(text)}
    return {text, in_json, in_json.replace("/", "\\/"), html.escape(text), *in_url}
