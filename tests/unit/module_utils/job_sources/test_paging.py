import pytest

from plugins.module_utils._job_sources.paging import sign_of_more

JOBS = [{"id": 1, "next": "step-2", "total": 9}, {"id": 2}]


@pytest.mark.parametrize(
    ("envelope", "key"),
    [
        ({"count": 2, "next": None, "previous": "/1"}, None),
        ({"next_page_token": "", "has_more": False, "total_pages": 1, "last": True, "links": {"self": "/"}}, None),
        ({"next_poll_seconds": 30}, None),
        ({"count": 2, "next": "/jobs?page=2"}, "next"),
        ({"nextPageToken": "x"}, "nextPageToken"),
        ({"@odata.nextLink": "x"}, "@odata.nextLink"),
        ({"_links": {"next": {"href": "x"}}}, "next"),
        ({"links": [{"rel": "next", "href": "x"}]}, "links"),
        ({"metadata": {"continue": "x"}}, "continue"),
        ({"data": {"pageInfo": {"hasNextPage": True}}}, "hasNextPage"),
        ({"isLast": False}, "isLast"),
        ({"total_entries": 3}, "total_entries"),
        ({"total_jobs": 3}, "total_jobs"),
        ({"runCount": 3}, "runCount"),
        ({"total": "3"}, "total"),
        ({"next_href": "/2"}, "next_href"),
        ({"total": 3, "queues": ["a", "b", "c"]}, "total"),
        ({"total": "2", "total_seconds": 900}, None),
        ({"meta": {"last_page": 2}}, "last_page"),
    ],
)
def test_signs_of_another_page(envelope, key):
    assert sign_of_more({"jobs": JOBS, **envelope}, {}, {"1"}) == key


@pytest.mark.parametrize(
    ("name", "whole", "part"),
    [
        ("X-Total-Count", "2", "3"),
        ("x-total", "2", "3"),
        ("X-Total-Pages", "1", "2"),
        ("Content-Range", "0-1/2", "0-1/3"),
    ],
)
def test_signs_in_headers(name, whole, part):
    found = [sign_of_more(JOBS, {name: value, "Content-Length": "900"}, {"1"}) for value in (whole, part)]
    assert found == [None, name]
