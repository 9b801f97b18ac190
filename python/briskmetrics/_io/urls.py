"""URLs, and how to show them without their credentials."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"
# A secret key may hold a slash, so only the digits of a port tell it from a host. S3 has no ports.
_USER = r"(?:(?:(?<=s3://)[^/:@\s]*:|[^/:@\s]*:(?!\d+/))[^@\s]*@)?(?:[^/\s]*@)?"
# Any other question mark is a wildcard.
_QUERY = r"\?[\w.-]+="
_URL = re.compile(rf"({_SCHEME})({_USER})([^/?]*)(.*?)({_QUERY}.*)?", re.DOTALL)
_URL_IN_TEXT = re.compile(rf"{_SCHEME}[^\s'\"]+")
_SECRET_OPTION = re.compile(r"[?&][\w.-]*(?:key|secret|token|sig|password|credential)\w*=([^&]+)")


class Url(NamedTuple):
    scheme: str  # Each part has its punctuation, so together they spell the URL.
    user: str
    host: str
    path: str
    query: str

    @classmethod
    def parse(cls, text: str) -> Url | None:
        if (match := _URL.fullmatch(text)) is None:
            return None
        scheme, user, host, path, query = match.groups("")
        if scheme.startswith("abfs") and ":" not in user:  # Azure's container, and no credential.
            user, host = "", user + host
        return cls(scheme, user, host, path, query)

    @property
    def shown(self) -> str:
        return self.scheme + self.host + self.path

    @property
    def secrets(self) -> list[str]:
        """As written and as sent."""
        found = [*self.user[:-1].split(":", 1), *_SECRET_OPTION.findall(self.query.lower())]
        return [spelling for each in found if each for spelling in (each, unquote(each))]


def without_credentials(text: str, secrets: list[str] | None = None) -> str:
    """The text, with no user, password or query in its URLs, and none of `secrets` elsewhere."""

    def shown(match: re.Match[str]) -> str:
        return url.shown if (url := Url.parse(match[0])) else ""

    text = _URL_IN_TEXT.sub(shown, text)
    for secret in sorted(secrets or (), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text, flags=re.IGNORECASE)
    return text
