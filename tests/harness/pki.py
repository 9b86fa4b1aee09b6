"""A throwaway certificate authority."""

import datetime
import ipaddress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID


class Authority:
    """Without `key_identifiers`, its certificates are like those of older EKS clusters."""

    def __init__(
        self, folder: Path, name: str = "ca", parent: "Authority | None" = None, *, key_identifiers: bool = True
    ) -> None:
        self._folder, self._key_identifiers = folder, key_identifiers
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"kubesweep test {name}")])
        may_sign = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        self.certificate, self.key = (parent or self)._write(
            name, self._key, self._name, [x509.BasicConstraints(True, None), may_sign]
        )

    def issue(self, name: str, group: str = "none", hosts: tuple[str, ...] = ("127.0.0.1",)) -> tuple[Path, Path]:
        """A certificate and key that serve a server as well as a client."""
        subject = [x509.NameAttribute(NameOID.COMMON_NAME, name), x509.NameAttribute(NameOID.ORGANIZATION_NAME, group)]
        names = [x509.IPAddress(ipaddress.ip_address(h)) if h[0].isdigit() else x509.DNSName(h) for h in hosts]
        key = ec.generate_private_key(ec.SECP256R1())
        return self._write(name, key, x509.Name(subject), [x509.SubjectAlternativeName(names)])

    def _write(
        self, name: str, key: ec.EllipticCurvePrivateKey, subject: x509.Name, extensions: list
    ) -> tuple[Path, Path]:
        now, month = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=30)
        builder = x509.CertificateBuilder(self._name, subject, key.public_key(), x509.random_serial_number())
        builder = builder.not_valid_before(now - month).not_valid_after(now + month)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        if self._key_identifiers:
            builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
            builder = builder.add_extension(issuer, False)
        certificate, key_file, pem = (
            self._folder / f"{name}.crt",
            self._folder / f"{name}.key",
            serialization.Encoding.PEM,
        )
        certificate.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(pem))
        key_file.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        )
        return certificate, key_file
