"""Jira keys in a todo's text."""

import re
from collections.abc import Sequence

KEY = r"[A-Z][A-Z0-9_]{1,19}-[1-9][0-9]{0,8}"
# Not followed by more of a word, a version or a number, as in GPT-4o, CVE-2024-1234 and TLS-1.3.
_END = r"(?![A-Za-z0-9]|[-._][0-9])"
# It may follow a branch's prefix, as in fix_SHOP-142, but not the rest of a code in capitals.
_CANDIDATE = re.compile(rf"(?<![A-Za-z0-9])(?<![A-Z0-9][-_]){KEY}{_END}")
_LOOKALIKES = (
    "AES AGPL ANSI ARM ASCII BASE BCP BSD CLAUDE COVID CP CRC CVE CWE DDR DES ECMA EIP ERC ES FIPS FY GEMINI GHSA GMT "
    "GPL GPT H1 H2 HMAC HTML HTTP IEC IEEE IPV ISBN ISO JDK JEP JSR KOI8 LATIN LGPL LLAMA MD MPEG MPL NIST OAUTH PEP "
    "PKCS PSR Q1 Q2 Q3 Q4 RFC RS RSA SHA SHA2 SHA3 SOC SSL TLS TOP UCS USB UTC UTF WCAG WINDOWS X64 X86 "
    "CODEX DEEPSEEK GEMMA GLM GROK HAIKU KIMI MINIMAX MISTRAL OPUS OSS PHI QWEN QWEN2 QWEN3 SONNET"
)
_NOT_PROJECTS = frozenset(_LOOKALIKES.split())


def detect(*texts: str, projects: Sequence[str] = ()) -> str:
    """The first Jira key in the texts, or empty. With `projects` nothing is guessed, so letter case does not matter."""
    if projects:
        known = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(projects)})-[1-9][0-9]{{0,8}}{_END}", re.I | re.A)
        return next((match.group().upper() for text in texts if (match := known.search(text))), "")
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
