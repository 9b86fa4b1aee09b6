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
        ({"meta": {"last_page": 2}}, "last_page"),
    ],
)
def test_signs_of_another_page(envelope, key):
    assert sign_of_more({"jobs": JOBS, **envelope}) == key
    assert sign_of_more(JOBS) is None
