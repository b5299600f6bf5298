"""Select the API key that a server is sent."""

import re
from collections.abc import Collection

import httpx

from tomdemo.errors import ModelUnavailableError
from tomdemo.settings import read_api_key

SHARED_KEY_VARIABLE = "TOMDEMO_API_KEY"


def get_key_variable(url: httpx.URL) -> str:
    """Return the name of the variable for one server's key, such as TOMDEMO_API_KEY_LOCALHOST_8000."""
    return f"{SHARED_KEY_VARIABLE}_{re.sub(r'[^A-Z0-9]', '_', url.netloc.decode().upper())}"


def select_api_key(url: httpx.URL, other_urls: Collection[httpx.URL]) -> str | None:
    """Return the server's own key, else the shared key if `other_urls` name no other server.

    The shared key is never sent unencrypted to another machine.
    """
    variable = get_key_variable(url)
    is_secure = url.scheme == "https" or is_loopback(url)
    secret = read_api_key(variable)
    if secret is None and is_secure and all(other.netloc == url.netloc for other in other_urls):
        variable = SHARED_KEY_VARIABLE
        secret = read_api_key(variable)
    key = secret.get_secret_value().strip() if secret else ""
    if not re.fullmatch(r"[!-~]*", key):
        raise ModelUnavailableError(f"{variable} has a space, a line break or a non-ASCII character inside it.")
    if key and not is_secure:
        raise ModelUnavailableError(f"{variable} would be sent unencrypted. Use https, or a tunnel to localhost.")
    return key or None


def is_loopback(url: httpx.URL) -> bool:
    return bool(re.fullmatch(r"localhost|127(?:\.\d+){3}|::1", url.host))
