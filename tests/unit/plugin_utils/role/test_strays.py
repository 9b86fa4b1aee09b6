import pytest

from plugins.module_utils._errors import OrphansError
from plugins.plugin_utils._role.strays import check_command_line, check_names


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("k8s_orphans_label_selector", "use k8s_orphans_label_selectors"),
        ("k8s_orphans_selector", "use k8s_orphans_label_selectors"),
        ("k8s_orphans_namespace", "use k8s_orphans_namespaces"),
        ("k8s_orphan_namespaces", "use k8s_orphans_namespaces"),
        ("k8s_orhpans_namespaces", "use k8s_orphans_namespaces"),
        ("K8S_ORPHANS_MODE", "use k8s_orphans_mode"),
        ("k8s_orphans_scan_option", "use k8s_orphans_scan_options"),
        ("k8s_orphans_policy", "use k8s_orphans_policies"),
        ("k8s_orphans_policy_file", "use k8s_orphans_policies"),
        ("k8s_orphans_fail_abve", "use k8s_orphans_fail_above"),
        ("k8s_orphans_host", "set host in k8s_orphans_connection"),
        ("k8s_orphans_context", "set context in k8s_orphans_connection"),
        ("k8s_orphans_excluded_namespaces", "set exclude_namespaces in k8s_orphans_scan_options"),
        ("k8s_orphans_limit", "set limit in k8s_orphans_delete_options"),
        *((f"k8s_orphans_{word}", "--check") for word in ("dry_run", "dryrun", "check_mode", "noop", "report_only")),
    ],
)
def test_a_near_miss_is_refused(name, advice):
    with pytest.raises(OrphansError, match=f"^{name} is not a variable of this role; .*{advice}"):
        list(check_names({name: "x"}, (), None))


@pytest.mark.parametrize("name", ["dry_run", "namespace", "min_age", "context", "kubesweep_namespaces"])
def test_without_the_prefix_only_where_nothing_else_could_read_it(name):
    assert list(check_names({name: "x"}, (), None)) == list(check_names({name: "x"}, (), ())) == []
    with pytest.raises(OrphansError, match=f"^{name} is not a variable"):
        list(check_names({name: "x"}, (), [name]))


def test_variables_of_the_users_own():
    variables = {
        "k8s_orphans_connection": {"context": "{{ k8s_orphans_cluster }}"},
        "k8s_orphans_cluster": "{{ context | lower }}",
        "context": "East",
        "k8s_orphans_presets": ["spark"],
        "k8s_orphans_limit": {"changed": False},
        "k8s_orphans_enabled": True,
        "k8s_operators_namespace": "x",
        "awx_job_id": 1,
    }
    warnings = list(check_names(variables, {"preset"}, ["context", "awx_job_id"]))
    assert [warning.split()[0] for warning in warnings] == ["k8s_orphans_enabled", "k8s_orphans_presets"]


def test_the_command_line():
    options = "k8s_orphans_scan_options"
    check_command_line(["@a file.yml", '{"k8s_orphans_namespaces": "a b"}', "k8s_orphans_namespaces='a b'", "a=b c"])
    check_command_line([f"{options}=min_age=0", f"{options}=min_age=1h,kinds=svc"])
    with pytest.raises(OrphansError, match=f"^{options}: -e ends a value at the first space"):
        check_command_line([f"{options}=exclude_namespaces=a, b"])
    with pytest.raises(OrphansError, match="failed_ttl is lost"):
        check_command_line([f"{options}=failed_ttl=7d", f"{options}=min_age=1h"])
    with pytest.raises(OrphansError, match="oldest is lost"):
        check_command_line(["k8s_orphans_fail_above=oldest=2d", "k8s_orphans_fail_above=orphaned=5"])
