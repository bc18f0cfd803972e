"""A throw-away certificate authority."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.testbed.processes import LOOPBACK

NAME = x509.Name.from_rfc4514_string("CN=Test authority")
KEY_USES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment"),
    *("key_agreement", "key_cert_sign", "crl_sign", "encipher_only", "decipher_only"),
)


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def as_pem(certificate):
    return certificate.public_bytes(serialization.Encoding.PEM).decode()


class Authority:
    def __init__(self):
        self._key = new_key()
        draft = self.draft(self._key.public_key(), NAME, "key_cert_sign")
        self.certificate = self.sign(draft.add_extension(x509.BasicConstraints(True, None), True))
        self.pem = as_pem(self.certificate)

    def draft(self, public_key, subject, use="digital_signature"):
        now = datetime.now(UTC)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return (
            x509.CertificateBuilder(NAME, subject, public_key, x509.random_serial_number())
            .not_valid_before(now - timedelta(minutes=1))
            .not_valid_after(now + timedelta(minutes=10))
            .add_extension(x509.KeyUsage(*(known == use for known in KEY_USES)), True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), False)
            .add_extension(issuer, False)
        )

    def sign(self, draft):
        return draft.sign(self._key, hashes.SHA256())

    def server_context(self, folder):
        key = new_key()
        address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))])
        draft = self.draft(key.public_key(), x509.Name([])).add_extension(address, True)
        form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8)
        secret = key.private_bytes(*form, serialization.NoEncryption()).decode()
        (folder / "server.pem").write_text(as_pem(self.sign(draft)) + secret)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "server.pem")
        return context
