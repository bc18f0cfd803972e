"""Fulcio and Rekor, as far as the real sigstore library needs them in order to sign."""

import base64
import hashlib
import json
import struct
import time

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.publishing.fakes.certificates import Authority, as_pem, new_key
from tests.publishing.fakes.server import Reply, Server

DER = serialization.Encoding.DER
SINCE = {"start": "2020-01-01T00:00:00Z"}


def text(data):
    return base64.b64encode(data).decode()


def key_bytes(public_key):
    return public_key.public_bytes(DER, serialization.PublicFormat.SubjectPublicKeyInfo)


def sized(data, width):
    return len(data).to_bytes(width) + data


class FakeSigstore(Server):
    def __init__(self):
        super().__init__()
        self._authority = Authority()
        self._log_key = new_key()
        self._log_id = hashlib.sha256(key_bytes(self._log_key.public_key())).digest()

    def answer(self, request):
        return self._certify(request) if "signingCert" in request.path else self._log(request)

    def _certify(self, request):
        pem = base64.b64decode(request.json["certificateSigningRequest"])
        draft = self._authority.draft(x509.load_pem_x509_csr(pem).public_key(), x509.Name([]))
        workflow = x509.UniformResourceIdentifier("https://example.invalid/release.yml")
        draft = draft.add_extension(x509.SubjectAlternativeName([workflow]), True)
        draft = draft.add_extension(x509.ExtendedKeyUsage([x509.OID_CODE_SIGNING]), False)
        stamp = self._certificate_timestamp(self._authority.sign(draft).tbs_certificate_bytes)
        leaf = self._authority.sign(draft.add_extension(stamp, False))
        chain = {"certificates": [as_pem(leaf), self._authority.pem]}
        return Reply(body={"signedCertificateEmbeddedSct": {"chain": chain}})

    def _certificate_timestamp(self, precertificate):
        """RFC 6962, sections 3.2 and 3.3."""
        now = struct.pack("!Q", int(time.time()) * 1000)
        issuer = hashlib.sha256(key_bytes(self._authority.certificate.public_key())).digest()
        signed = b"\0\0" + now + b"\0\1" + issuer + sized(precertificate, 3) + b"\0\0"
        signature = self._log_key.sign(signed, ec.ECDSA(hashes.SHA256()))
        stamp = b"\0" + self._log_id + now + b"\0\0\4\3" + sized(signature, 2)
        octet_string = b"\4" + sized(sized(sized(stamp, 2), 2), 1)
        oid = x509.ExtensionOID.PRECERT_SIGNED_CERTIFICATE_TIMESTAMPS
        return x509.UnrecognizedExtension(oid, octet_string)

    def _log(self, request):
        root = hashlib.sha256(b"\0" + request.body).hexdigest()
        proof = {"checkpoint": "log\n1\n", "hashes": [], "logIndex": 0, "treeSize": 1}
        entry = {
            "body": text(request.body),
            "integratedTime": int(time.time()),
            "logID": self._log_id.hex(),
            "logIndex": 0,
            "verification": {
                "inclusionProof": proof | {"rootHash": root},
                "signedEntryTimestamp": text(b"promise"),
            },
        }
        return Reply(201, {root: entry})

    def trust_config(self):
        key = {"rawBytes": text(key_bytes(self._log_key.public_key())), "validFor": SINCE}
        log = {
            "baseUrl": self.url,
            "hashAlgorithm": "SHA2_256",
            "publicKey": key | {"keyDetails": "PKIX_ECDSA_P256_SHA_256"},
            "logId": {"keyId": text(self._log_id)},
        }
        root = {"rawBytes": text(self._authority.certificate.public_bytes(DER))}
        authority = {
            "subject": {"organization": "Tests", "commonName": "Test authority"},
            "uri": self.url,
            "certChain": {"certificates": [root]},
            "validFor": SINCE,
        }
        service = {"url": self.url, "majorApiVersion": 1, "validFor": SINCE, "operator": "tests"}
        return json.dumps({
            "mediaType": "application/vnd.dev.sigstore.clienttrustconfig.v0.1+json",
            "trustedRoot": {
                "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
                "tlogs": [log],
                "ctlogs": [log],
                "certificateAuthorities": [authority],
                "timestampAuthorities": [],
            },
            "signingConfig": {
                "mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",
                "caUrls": [service],
                "rekorTlogUrls": [service],
                "rekorTlogConfig": {"selector": "ANY"},
                "tsaConfig": {"selector": "ANY"},
            },
        })  # fmt: skip
