"""What every store must do. The engine relies on nothing else."""

import pytest

from duetime.core.limits import FOREVER
from duetime.service.ports import MAX_WRITES, IndexEntry, Listing, Row, Write

T = 1_800_000_000_000


def row(version=1, body=b"{}", **places):
    return Row(version, body, **places)


def create(store, rows):
    assert all(store.commit([[Write(key, None, each)] for key, each in rows.items()]))


def versions(store, *keys):
    return {key: version for key, (version, _) in store.get(keys).items()}


def paged(read, size):
    hits = [*read(None, size)]
    while hits and len(hits) % size == 0 and (more := read(hits[-1], size)):
        hits += more
    return hits


def due(store, prefix="", until=FOREVER):
    return sorted(hit for lane in store.lanes(prefix) for hit in store.due(lane, until, None, 100))


def listed(name, sort):
    return row(listings=((name, sort), None, None))


def test_a_body_and_its_version_come_back_exactly(store):
    body = '{"big":123456789012345678901234567890,"f":0.1,"s":"","u":"日本🙂\\u0000"}'.encode()
    create(store, {"job/t/a": row(2**62 - 1, body)})
    assert store.get(["job/t/a", "job/t/absent"]) == {"job/t/a": (2**62 - 1, body)}


def test_nothing_asked_is_nothing_given(store):
    assert (store.get([]), [*store.commit([])]) == ({}, [])


def test_one_read_takes_any_number_of_keys_and_repeats(store):
    create(store, {f"job/t/{n}": row(n) for n in (1, 120, 249)})
    keys = [f"job/t/{n}" for n in range(250)]
    assert versions(store, *keys, *keys) == {"job/t/1": 1, "job/t/120": 120, "job/t/249": 249}


def test_the_largest_payload_fits(store):
    body = b'"' + b"x" * 300_000 + b'"'
    create(store, {"blob/t/a": row(body=body)})
    assert store.get(["blob/t/a"])["blob/t/a"][1] == body


@pytest.mark.parametrize("new", [row(3), None], ids=["put", "delete"])
@pytest.mark.parametrize(("key", "expected"), [("a", None), ("a", 2), ("absent", 1)])
def test_a_write_that_expects_another_version_loses(store, key, expected, new):
    create(store, {"job/t/a": row(1)})
    assert [*store.commit([[Write(f"job/t/{key}", expected, new)]])] == [False]
    assert versions(store, "job/t/a", "job/t/absent") == {"job/t/a": 1}


def test_a_commit_creates_replaces_and_deletes_together(store):
    create(store, {"job/t/a": row(1), "job/t/b": row(1)})
    writes = [
        Write("job/t/a", 1, row(2)),
        Write("job/t/b", 1, None),
        Write("job/t/c", None, row(2)),
    ]
    assert [*store.commit([writes])] == [True]
    assert versions(store, "job/t/a", "job/t/b", "job/t/c") == {"job/t/a": 2, "job/t/c": 2}


def test_one_stale_write_undoes_its_commit_and_no_other(store):
    create(store, {"job/t/a": row(1)})
    lost = [Write("job/t/b", None, row(2, due=("job/t/x", T))), Write("job/t/a", 9, row(2))]
    assert [*store.commit([lost, [Write("job/t/c", None, row(3))]])] == [False, True]
    assert versions(store, "job/t/a", "job/t/b", "job/t/c") == {"job/t/a": 1, "job/t/c": 3}
    assert due(store) == []


def test_commits_that_share_a_key_take_effect_in_order(store):
    commits = [
        [Write("job/t/a", None, row(1))],
        [Write("job/t/a", None, row(9))],
        [Write("job/t/a", 1, row(2)), Write("job/t/b", None, row(2))],
        [Write("job/t/b", 2, None)],
        [Write("job/t/b", None, row(4))],
    ]
    assert [*store.commit(commits)] == [True, False, True, True, True]
    assert versions(store, "job/t/a", "job/t/b") == {"job/t/a": 2, "job/t/b": 4}


def test_a_commit_holds_the_most_writes_that_the_engine_makes(store):
    keys = [f"job/t/{n}" for n in range(MAX_WRITES)]
    assert [*store.commit([[Write(key, None, row()) for key in keys]])] == [True]
    assert len(store.get(keys)) == MAX_WRITES


def test_due_entries_are_found_up_to_and_at_a_time(store):
    create(
        store, {f"job/t/{n}": row(due=("job/t/x", T + n)) for n in range(4)} | {"job/t/z": row()}
    )
    assert due(store, until=T + 2) == [IndexEntry(T + n, f"job/t/{n}") for n in range(3)]


def test_lanes_keep_the_first_part_of_their_name(store):
    lanes = {"job/t/a": "job/t/x", "job/t/b": "running", "schedule/t/c": "schedule/t/x"}
    create(
        store, {key: row(due=(lane, T)) for key, lane in (lanes | {"litter/t/d": "litter"}).items()}
    )
    assert len(due(store)) == 4
    for key, lane in lanes.items():
        assert due(store, lane) == [IndexEntry(T, key)]
        assert all(each.startswith(lane.partition("/")[0]) for each in store.lanes(lane))


def test_paging_a_lane_misses_and_repeats_nothing_among_equal_times(store):
    hits = [IndexEntry(T + n % 3, f"job/t/{n}") for n in range(25)]
    create(store, {key: row(due=("job/t/x", at)) for at, key in hits})
    found = []
    for lane in store.lanes("job"):
        found += (part := paged(lambda *page, lane=lane: store.due(lane, FOREVER, *page), 4))
        assert [hit.sort for hit in part] == sorted(hit.sort for hit in part)
    assert sorted(found) == sorted(hits)


def test_a_write_moves_a_record_between_places_and_out_of_them(store):
    create(store, {"job/t/a": row(1, due=("job/t/x", T), listings=(("old", 1), ("gone", 1), None))})
    store.commit(
        [[Write("job/t/a", 1, row(2, due=("running", T + 5), listings=(("new", 2), None, None)))]]
    )
    assert (due(store, "job"), due(store, "running")) == ([], [IndexEntry(T + 5, "job/t/a")])
    assert [*store.list(Listing(0, ["old", "new"]), None, 9)] == [IndexEntry(2, "job/t/a")]
    assert [*store.list(Listing(1, ["gone"]), None, 9)] == []
    store.commit([[Write("job/t/a", 2, None)]])
    assert (due(store), [*store.list(Listing(0, ["new"]), None, 9)]) == ([], [])


def test_postponing_moves_only_an_entry_that_exists(store):
    create(store, {"job/t/a": row(1, due=("job/t/x", T)), "job/t/done": row(1)})
    for key in ("job/t/a", "job/t/done", "job/t/absent"):
        store.postpone(key, T + 60)
    assert due(store) == [IndexEntry(T + 60, "job/t/a")]
    assert versions(store, "job/t/a", "job/t/done", "job/t/absent") == {
        "job/t/a": 1,
        "job/t/done": 1,
    }


@pytest.mark.parametrize("descending", [False, True])
def test_listings_merge_and_page_by_number_and_then_key(store, descending):
    sorts = [0, 0, 0, 9, 10, 10, 99, 100, T * 1000, T * 1000 + 1] * 2
    keys = [f"job/t/{name}{end}" for name in "aB7_-" for end in ("", "-", ".1", "a")]
    hits = [*map(IndexEntry, sorts, keys)]
    create(store, {key: listed("xy"[n % 2], sort) for n, (sort, key) in enumerate(hits)})
    create(store, {"job/t/other": listed("xx", 5)})
    listing = Listing(0, ["x", "y"], descending)
    assert paged(lambda *page: store.list(listing, *page), 3) == sorted(hits, reverse=descending)


@pytest.mark.parametrize("descending", [False, True])
def test_bounds_are_inclusive_and_hold_against_any_cursor(store, descending):
    create(store, {f"job/t/{n}": listed("x", n) for n in range(6)})
    listing = Listing(0, ["x"], descending, least=2, most=4)
    before, beyond = sorted([IndexEntry(0, "a"), IndexEntry(9, "a")], reverse=descending)
    for after in (None, before):
        sorts = [hit.sort for hit in store.list(listing, after, 9)]
        assert sorts == sorted([2, 3, 4], reverse=descending)
    assert [*store.list(listing, beyond, 9)] == []


def test_a_cursor_outlives_its_record(store):
    create(store, {f"job/t/{n}": listed("x", 7) for n in range(3)})
    store.commit([[Write("job/t/1", 1, None)]])
    assert [*store.list(Listing(0, ["x"]), IndexEntry(7, "job/t/1"), 9)] == [
        IndexEntry(7, "job/t/2")
    ]


def test_the_three_listing_indexes_are_apart(store):
    create(store, {"job/t/a": row(listings=(("x", 0), ("x", 1), ("x", 2)))})
    for slot in range(3):
        assert [*store.list(Listing(slot, ["x"]), None, 9)] == [IndexEntry(slot, "job/t/a")]
