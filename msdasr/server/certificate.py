"""A certificate for this computer's names, from an authority that can vouch for nothing else."""

import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from msdasr.storage import atomic

LIFE = timedelta(days=820)  # Apple's devices refuse more than 825
RENEWAL = timedelta(days=14)

_PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class Certificate:
    chain: Path
    key: Path
    authority: Path | None = None  # for devices to trust, if we made it

    @property
    def names(self) -> list[str]:
        """The host names and addresses that it is good for."""
        leaf = x509.load_pem_x509_certificate(self.chain.read_bytes())
        with suppress(x509.ExtensionNotFound):
            return [str(n.value) for n in leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value]
        return []


def own_certificate(folder: Path, names: Sequence[str]) -> tuple[Certificate, bool]:
    """The one in ``folder`` while it serves these names, or else a new one; and whether it is new.

    A tablet trusts only an authority, so there is one. It is limited to these names, and its key is never stored.
    """
    found = Certificate(folder / "server.pem", folder / "server.pem", folder / "msdasr.crt")
    with suppress(OSError, ValueError):
        ends = x509.load_pem_x509_certificate(found.chain.read_bytes()).not_valid_after_utc
        if set(names) <= set(found.names) and ends > datetime.now(UTC) + RENEWAL and (folder / "msdasr.crt").exists():
            return found, False

    signer, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    issuer, own = f"msdasr on {names[0]}"[:64], list(map(_general_name, names))
    permitted = [x509.IPAddress(ipaddress.ip_network(n.value)) if isinstance(n, x509.IPAddress) else n for n in own]
    only_signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    authority = (
        _builder(issuer, issuer, signer)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(x509.NameConstraints(permitted, None), critical=True)
        .add_extension(only_signs, critical=True)
        .sign(signer, hashes.SHA256())
    )
    leaf = (
        _builder("msdasr server", issuer, key)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(own), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        .sign(signer, hashes.SHA256())
    )
    secret = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    found.chain.unlink(missing_ok=True)  # so that a kill cannot pair it with the new authority
    for name, data in (("msdasr.crt", authority.public_bytes(_PEM)), ("server.pem", leaf.public_bytes(_PEM) + secret)):
        with atomic(folder / name) as scratch:
            scratch.touch(0o600)
            scratch.write_bytes(data)
    return found, True


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _builder(subject: str, issuer: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - timedelta(days=1)  # a tablet's clock may be behind
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, subject)]))
        .issuer_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, issuer)]))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFE)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )
