"""Which proxy is chosen, and what it is told."""

import pytest

from plugins.module_utils._cluster.auth.proxy import Proxy, choose_proxy
from plugins.module_utils._cluster.auth.settings import Server
from plugins.module_utils._errors import OrphansError

SECURE, PLAIN, LOCAL = Server("https://a.test"), Server("http://a.test"), Server("https://localhost")
WITH_PROXY = Server("https://a.test", proxy_url="http://p")
VARIABLES = dict.fromkeys(("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY"), "p")


@pytest.mark.parametrize(
    ("server", "options", "environ", "source"),
    [
        (SECURE, {}, VARIABLES, "HTTPS_PROXY"),
        (SECURE, {}, VARIABLES | {"HTTPS_PROXY": ""}, "https_proxy"),
        (PLAIN, {}, VARIABLES, "HTTP_PROXY"),
        (SECURE, {}, {"HTTP_PROXY": "p"}, None),
        (SECURE, {}, {"all_proxy": "p"}, "all_proxy"),
        (LOCAL, {}, VARIABLES, None),
        (LOCAL, {"proxy": "p"}, {}, "proxy"),
        (SECURE, {}, {"HTTPS_PROXY": "gopher://p", "no_proxy": "a.test"}, None),
        (SECURE, {}, VARIABLES | {"NO_PROXY": ".a.test", "no_proxy": "*"}, "HTTPS_PROXY"),
        (SECURE, {"no_proxy": "b.test, .a.test"}, VARIABLES, None),
        (SECURE, {"no_proxy": "b.test"}, VARIABLES | {"NO_PROXY": "a.test"}, None),
        (WITH_PROXY, {}, VARIABLES | {"NO_PROXY": "*"}, "proxy-url"),
        (WITH_PROXY, {"no_proxy": "a.test"}, {}, None),
        (WITH_PROXY, {"proxy": "p"}, VARIABLES, "proxy"),
        (SECURE, {"proxy": "p"}, {"NO_PROXY": "a.test"}, None),
        (SECURE, {"proxy": "p", "no_proxy": "b.test"}, {"NO_PROXY": "a.test"}, "proxy"),
        (SECURE, {"proxy": "p", "no_proxy": "*", "proxy_headers": {"user_agent": "u"}}, {}, None),
    ],
)
def test_precedence(server, options, environ, source):
    assert getattr(choose_proxy(server, options, environ, pytest.fail), "source", None) == source


@pytest.mark.parametrize(
    ("url", "given", "expected"),
    [
        (" p:3128\n", {}, ("http://p:3128", "", {})),
        ("HTTPS://a:%C3%A9@[::1]/", {}, ("https://[::1]", "", {"Proxy-Authorization": "Basic YTrDqQ=="})),
        ("a:b@c@p", {}, ("http://p", "", {"Proxy-Authorization": "Basic YTpiQGM="})),
        ("a@p", {}, ("http://p", "", {"Proxy-Authorization": "Basic YTo="})),
        ("x:y@p", {"proxy_basic_auth": "a:b\n"}, ("http://p", "", {"Proxy-Authorization": "Basic YTpi"})),
        ("p", {"basic_auth": "a:b"}, ("http://p", "", {"Authorization": "Basic YTpi"})),
        ("socks5://a:b%2F@p", {}, ("socks5h://p", "a:b/", {})),
    ],
)
def test_logins(url, given, expected):
    assert choose_proxy(SECURE, {"proxy": url, "proxy_headers": given}, {}, pytest.fail) == Proxy("proxy", *expected)


@pytest.mark.parametrize(
    "url", ["ftp://a:pw@p", "http://a:pw@", "http://a:1/pw@p", "http://a:pw#@p", "a:pw@p:x", "a:pw@[p", "a:pw@p..q"]
)
def test_a_bad_url_is_not_quoted(url):
    with pytest.raises(OrphansError, match=r"^https_proxy: it is not") as caught:
        choose_proxy(SECURE, {}, {"https_proxy": url}, pytest.fail)
    assert "pw" not in str(caught.value)
