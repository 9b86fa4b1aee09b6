import re

import pytest

from plugins.module_utils._ansible.argument_specs import DELETE, SCAN
from plugins.module_utils._errors import OrphansError
from plugins.module_utils._options.connection import CONNECTION
from plugins.plugin_utils._arguments import read_arguments
from plugins.plugin_utils._typed_text import read_mapping

SPEC = {**CONNECTION, **SCAN}


@pytest.mark.parametrize(
    ("name", "typed", "read"),
    [
        *(
            ("namespaces", text, ["a", "b"])
            for text in ("a,b", "a, b", "a b", "\ufeffa\r\n\r\nb\r\n", "a,\nb", ["a\nb"])
        ),
        ("namespaces", "a,", ["a", ""]),  # The task refuses it: a variable was empty.
        ("exclude_namespaces", ["shop,bank"], ["shop", "bank"]),
        ("label_selectors", "a in (1,2)\n!b", ["a in (1", "2)", "!b"]),
        ("impersonate_groups", ["cn=a b,o=c"], ["cn=a b,o=c"]),
        ("active_ids", "a b,c", ["a b", "c"]),
        ("preset", " Spark\r", "spark"),
        ("states", "Orphaned,active", ["orphaned", "active"]),
        ("all_namespaces", "Yes", True),
        ("page_size", "5", 5),
        ("job_source", "type=HTTP url=http://x/?a=b", {"type": "http", "url": "http://x/?a=b"}),
    ],
)
def test_text_is_taken_apart(name, typed, read):
    assert read_arguments({name: typed}, SPEC) == {name: read}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"faild_ttl": 1}, "faild_ttl: there is no such option; did you mean failed_ttl?"),
        ({"failed-TTL": 1}, "did you mean failed_ttl?"),
        ({"selector": 1}, "did you mean label_selectors?"),
        ({"dry_run": True}, "dry_run: there is no such option; run with --check to change nothing."),
        ({"limit": 1}, "limit: there is no such option here; it is one of the delete."),
        ({"zzz": 1}, "zzz: there is no such option."),
        ({"preset": "gitlab"}, "; did you mean gitlab_runner?"),
        ({"orphan_when": ["a"]}, "orphan_when: it takes one value, and not a list."),
        ({"keep_when": True}, "keep_when: YAML has read it as True; put it in quotes."),
        ({"namespaces": [False]}, "put it in quotes."),
        ({"label_selectors": {"team": "ml"}}, "label_selectors: it takes a list, and not a mapping."),
        ({"label_selectors": [{"team": "ml"}]}, "it takes one value, and not a mapping."),
        ({"all_namespaces": "maybe"}, "all_namespaces: 'maybe' is not true or false."),
        ({"max_finished": True}, "max_finished: True is not a whole number."),
        ({"max_finished": "1.5"}, "is not a whole number."),
        (
            {"job_source": {"type": "http", "tokn": "x"}},
            "job_source.tokn: there is no such option; did you mean token?",
        ),
        ({"job_source": {"url": "x"}}, "job_source.type: it is required."),
        ({"references": [{"kind": "a", "query": "b"}]}, "references.target_kind: it is required."),
        ({"job_source": "token hunter2"}, "job_source: it is no mapping; write JSON, or name=value,name=value."),
    ],
    ids=str,
)
def test_a_slip_gets_one_line(given, message):
    with pytest.raises(OrphansError, match=f"^[^\n]*{re.escape(message)}$"):
        read_arguments(given, SPEC)


def test_a_plan_is_passed_on_untouched():
    plan = {"groups": []}
    assert read_arguments({"plan": plan}, DELETE)["plan"] is plan


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("kinds=svc,secret,min_age=0", {"kinds": "svc,secret", "min_age": "0"}),
        ("\ufeffmin_age=0\r\nkinds=svc, secret\r\n", {"min_age": "0", "kinds": "svc,secret"}),
        ("keep_when=\"a == 'b,c'\" min_age=#1", {"keep_when": "a == 'b,c'", "min_age": "#1"}),
        (
            "keep_when=metadata.labels.\"a.b\"=='none',min_age=0",
            {"keep_when": "metadata.labels.\"a.b\"=='none'", "min_age": "0"},
        ),
        ("'keep_when=a || b' kinds=svc\\ cm", {"keep_when": "a || b", "kinds": "svc cm"}),
        (
            "api_key=Bearer c4nary==",
            "^what follows api_key is no option; if it is part of the value, put that in quotes$",
        ),
        ('{"min_age": 0}', {"min_age": 0}),
        ("{'min_age': 0}", {"min_age": 0}),
        *((text, "no mapping") for text in ("min_age=1,2", "min_age: 1", "{min_age", "a='", "{1, 2}", ["a=1"])),
        ("kinds=a,kinds=b", "it sets kinds twice"),
    ],
    ids=repr,
)
def test_mappings_as_text(text, read):
    if isinstance(read, dict):
        assert read_mapping(text, SPEC) == read
    else:
        with pytest.raises(ValueError, match=read):
            read_mapping(text, SPEC)
