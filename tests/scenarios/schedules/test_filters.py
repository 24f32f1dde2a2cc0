from unittest.mock import patch

import pytest

ECHO = {"action": "system/echo", "every": "1h"}


def ids(user, query):
    return [each["scheduleId"] for each in user.items(f"/schedules?{query}")]


@pytest.fixture
def stocked(world):
    world.action("mail/send")
    world.action("site/generate", shared=True)
    world.put("/schedules/Digest", action="mail/send", every="1h", tags=["mail", "team a/b"])
    world.put("/schedules/nudge", action="mail/send", every="1d", tags=["mail"], enabled=False)
    world.put("/schedules/ping", **ECHO, note="Für die Straße")
    acme = world.member("acme")
    acme.put("/schedules/theirs", **ECHO, tags=["mail"])
    for user, action in ((world, "mail/send"), (acme, "site/generate")):
        user.put("/works/blog", action=action, lastRequestData={})
        user.put("/works/blog/schedule", cadence="daily")
        user.put("/works/draft", action=action)
    return acme


def test_filters_combine(world, stocked):
    expected = {
        "tag=mail&limit=1": ["Digest", "nudge"],
        "tag=team+a/b": ["Digest"],
        "tag=mail&status=paused": ["nudge"],
        "tag=mail&action=system/echo": [],
        "action=mail/send&limit=1": ["Digest", "nudge", "work:blog"],
        "action=mail/send&dueBefore=2027-03-01T10:00:00Z": ["Digest"],
        "action=site/generate": [],
        "search=+dIG": ["Digest"],
        "search=STRASSE": ["ping"],
        "search=udg&tag=mail": ["nudge"],
    }
    assert {query: ids(world, query) for query in expected} == expected
    assert ids(stocked, "action=site/generate") == ["work:blog"]
    assert ids(stocked, "tag=mail") == ["theirs"]


def test_tags_follow_edits_and_deletion(world):
    world.put("/schedules/s", **ECHO, tags=["a", "b"])
    world.before_commit(lambda: world.put("/schedules/s", **ECHO, tags=["d"]), "schedule/")
    world.call("PATCH", "/schedules/s", {"tags": ["b", "c"]})
    assert [ids(world, f"tag={tag}") for tag in "abcd"] == [[], ["s"], ["s"], []]
    world.delete("/schedules/s")
    assert ids(world, "tag=b") == []
    world.put("/schedules/s", **ECHO, tags=["c"])
    assert [ids(world, f"tag={tag}") for tag in "bc"] == [[], ["s"]]


def test_a_lookup_by_tag_reads_no_other_schedule(world):
    for n in range(30):
        world.put(f"/schedules/s{n}", **ECHO, tags=[f"t{n}"])
    store = type(world.store)
    with patch.object(store, "get", autospec=True, side_effect=store.get) as get:
        assert ids(world, "tag=t17") == ["s17"]
    read = {key for call in get.call_args_list for key in call.args[1]}
    assert {key for key in read if key.startswith("schedule/")} == {"schedule/default/s17"}
