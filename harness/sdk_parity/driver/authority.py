"""The throwaway certificate authority behind every `https://` origin. Only the runners trust it."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import ssl

    import trustme


class Authority:
    """Made on first use: most runs never need one, and loading it takes longer than a small run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._ca: trustme.CA | None = None
        self._contexts: dict[str, ssl.SSLContext] = {}

    def publish(self) -> "trustme.CA":
        """Puts the certificate where the runners look for it. Its key is never written."""
        import trustme

        with self._lock:
            if self._ca is None:
                self._ca = trustme.CA()
                draft = self.path.with_suffix(".new")
                self._ca.cert_pem.write_to_path(draft)
                draft.replace(self.path)
            return self._ca

    def context(self, host: str) -> "ssl.SSLContext":
        """A server context for this host, or for the one that the client names in its handshake."""
        import ssl

        with self._lock:
            if host not in self._contexts:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.num_tickets = 0
                context.sni_callback = self._choose
                self._issue(host or "localhost").configure_cert(context)
                self._contexts[host] = context
            return self._contexts[host]

    def _issue(self, host: str) -> "trustme.LeafCert":
        """trustme refuses a name with an underscore, as containers have, so that is put in afterwards."""
        import trustme
        from cryptography import x509
        from cryptography.hazmat.primitives import hashes, serialization

        ca = self.publish()
        leaf = ca.issue_cert(host.replace("_", "x"), "127.0.0.1")
        if "_" not in host:
            return leaf
        old = x509.load_pem_x509_certificate(leaf.cert_chain_pems[0].bytes())
        builder = x509.CertificateBuilder(
            old.issuer,
            old.subject,
            old.public_key(),
            old.serial_number,
            old.not_valid_before_utc,
            old.not_valid_after_utc,
        )
        names = x509.SubjectAlternativeName([x509.DNSName(host)])
        for each in old.extensions:
            builder = builder.add_extension(names if each.oid == names.oid else each.value, each.critical)
        key: Any = serialization.load_pem_private_key(ca.private_key_pem.bytes(), None)
        pem = builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        return trustme.LeafCert(leaf.private_key_pem.bytes(), pem, [])

    def _choose(self, connection: "ssl.SSLSocket | ssl.SSLObject", name: str | None, _: object) -> None:
        if name:
            connection.context = self.context(name)
