"""Jira keys in a todo's text."""

import re

KEY = r"[A-Z][A-Z0-9_]{1,19}-[1-9][0-9]{0,8}"
# Not part of a longer word, and not followed by more of a version or a number, as in CVE-2024-1234 and TLS-1.3.
_CANDIDATE = re.compile(rf"(?<![A-Za-z0-9_-]){KEY}(?![A-Za-z0-9_]|[-.][0-9])")
_LOOKALIKES = (
    "AES AGPL ANSI ARM ASCII BASE BCP BSD CLAUDE COVID CP CRC CVE CWE DDR DES ECMA EIP ERC ES FIPS FY GEMINI GHSA GMT "
    "GPL GPT H1 H2 HMAC HTML HTTP IEC IEEE IPV ISBN ISO JDK JEP JSR KOI8 LATIN LGPL LLAMA MD MPEG MPL NIST OAUTH PEP "
    "PKCS PSR Q1 Q2 Q3 Q4 RFC RS RSA SHA SHA2 SHA3 SOC SSL TLS TOP UCS USB UTC UTF WCAG WINDOWS X64 X86"
)
_NOT_PROJECTS = frozenset(_LOOKALIKES.split())


def detect(*texts: str) -> str:
    """The first key, or empty."""
    keys = (match.group() for text in texts for match in _CANDIDATE.finditer(text))
    return next((key for key in keys if key.partition("-")[0] not in _NOT_PROJECTS), "")


def typed_key(text: str) -> str:
    key = text.strip().upper()
    if key and not re.fullmatch(KEY, key):
        raise ValueError("must be a key such as ABC-123, or empty")
    return key


def link(browse_url: str, key: str) -> str | None:
    if not (browse_url and key):
        return None
    base = browse_url.rstrip("/")
    return f"{base}/{key}" if base.count("/") > 2 else f"{base}/browse/{key}"
