"""NO_PROXY means what it means to Go."""

import pytest

from plugins.module_utils._cluster.auth.no_proxy import is_listed, is_loopback


@pytest.mark.parametrize(
    ("no_proxy", "listed", "others"),
    [
        ("*", ["a.test", "192.0.2.1"], []),
        ("a.test", ["a.test", "A.Test:6443", "b.a.test"], ["ba.test", "a.test.b"]),
        (".a.test", ["b.a.test"], ["a.test"]),
        ("*.a.test", ["c.b.a.test"], ["a.test"]),
        (" B.test , ,a.test:443", ["b.test", "a.test", "c.a.test:443"], ["a.test:6443"]),
        ("a.test b.test,a*.test,https://a.test,:443,", [], ["a.test", "b.test"]),
        ("192.0.2.1", ["192.0.2.1:6443", "[::ffff:192.0.2.1]"], ["192.0.2.10"]),
        ("192.0.2.1:6443", ["192.0.2.1:6443"], ["192.0.2.1"]),
        ("192.0.2.7/25,x/8", ["192.0.2.127"], ["192.0.2.128", "a.test", "[2001:db8::1]"]),
        ("2.1,.1", [], ["192.0.2.1"]),
        ("2001:DB8:0::1", ["[2001:db8::1]:6443"], ["[2001:db8::2]"]),
        ("[2001:db8::1]:6443", ["[2001:db8::1]:6443"], ["[2001:db8::1]"]),
        ("2001:db8::/32", ["[2001:db8::5]"], ["[2001:db9::5]", "192.0.2.1"]),
        ("bücher.test", ["xn--bcher-kva.test", "a.bücher.test"], ["bucher.test"]),
    ],
)
def test_entries(no_proxy, listed, others):
    assert [host for host in listed + others if is_listed(f"https://{host}", no_proxy)] == listed


def test_loopback():
    hosts = ["localhost:1", "127.9.9.9", "[::1]", "a.localhost", "0.0.0.0"]
    assert [host for host in hosts if is_loopback(f"https://{host}")] == hosts[:3]
