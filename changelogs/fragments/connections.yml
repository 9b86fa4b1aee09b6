---
minor_changes:
  - Honour ``proxy-url``, ``HTTPS_PROXY``, ``HTTP_PROXY`` and ``NO_PROXY`` by kubectl's rules, with every Python client.
    Older clients ignored some of them, so list a cluster that is to be reached directly in ``NO_PROXY``.
  - Support a login in a proxy's URL, and SOCKS5 proxies if PySocks is installed.
  - A credential plugin runs in the task's working folder, unless an argument names a file beside the kubeconfig.
  - As in kubectl, ``tokenFile`` outranks ``token``, and a user with a client certificate does not run its plugin.
  - Refuse ``client_key`` without a certificate, ``client_cert`` without TLS, ``api_key`` beside ``username``, HTTP headers
    for a SOCKS proxy, and a plugin whose ``interactiveMode`` is ``Always``. Each was ignored; remove it.
  - Warn of ``proxy_headers`` without a proxy, and of ``ca_cert`` without TLS.
  - The Python client 36.0.0 works. One older than 26.1.0 is refused.
bugfixes:
  - Trust an intermediate or the server's own certificate, and accept certificates without key identifiers on Python 3.13.
  - Honour ``tls-server-name`` and ``disable-compression`` with every Python client.
  - Send ``as-uid`` and ``as-user-extra``, and keep impersonated groups apart with urllib3 1.26 and through a proxy.
  - Give a credential plugin the cluster's CA when that is a file, and show its ``installHint``.
  - Name the missing package when an ``auth-provider`` needs one.
