"""An OpenAI-compatible server. It is sent only prompts, whose pieces hold node names and signs."""

import os
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

import requests

from causal_tasks.errors import InputError
from causal_tasks.narrate.language_prompts import MAX_NEW_TOKENS

KEY_VARIABLE = "WHYSTARS_LLM_KEY"
TIMEOUT = (10, 120)
_PATH = "/chat/completions"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_BUSY = (429, 500, 502, 503, 504)


class Endpoint:
    """No message quotes the key, the address's query or what the server said: each may hold a secret."""

    def __init__(self, address: str, model: str) -> None:
        try:
            parts = urlsplit(address.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError("The endpoint is not a web address. Write it as http://localhost:8000/v1.")
        if "@" in parts.netloc:
            raise InputError(f"The endpoint's address holds a login. Put the key in {KEY_VARIABLE} instead.")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} has spaces or other characters that no key has. Set it again.")
        self._local = parts.hostname in _LOOPBACK
        if self._key and parts.scheme == "http" and not self._local:
            raise InputError(f"The key would travel unencrypted. Use https, or unset {KEY_VARIABLE}.")
        self._url = parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH) + _PATH).geturl()
        self._model, self._host = model, parts.netloc

    def complete(self, prompts: Sequence[str]) -> list[str]:
        retry = requests.adapters.Retry(
            total=3,
            connect=0,
            read=0,
            status_forcelist=_BUSY,
            allowed_methods=["POST"],
            backoff_factor=1,
            retry_after_max=60,
            raise_on_status=False,
        )
        with requests.Session() as session:
            # A proxy cannot reach this machine's own servers.
            session.trust_env = not self._local
            adapter = requests.adapters.HTTPAdapter(max_retries=retry)
            session.mount(urlsplit(self._url).scheme + "://", adapter)
            return [self._ask(session, prompt) for prompt in prompts]

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """This is passed as `auth` even when there is no key, or requests would look for one in ~/.netrc."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _ask(self, session: requests.Session, prompt: str) -> str:
        turn = [{"role": "user", "content": prompt}]
        try:
            reply = session.post(
                self._url,
                json={"model": self._model, "messages": turn, "temperature": 0, "max_tokens": MAX_NEW_TOKENS},
                auth=self._sign,
                timeout=TIMEOUT,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise InputError(
                f"No answer from {self._host} ({type(error).__name__}). Check its address, and that it is up."
            ) from None
        if reply.status_code != 200:
            raise InputError(f"{self._host} answered {reply.status_code}. {self._remedy(reply.status_code)}")
        try:
            return str.strip(reply.json()["choices"][0]["message"]["content"] or "")
        except (ValueError, LookupError, TypeError):
            raise InputError(
                f"{self._host} did not answer with a chat completion. Give the API's address, ending in /v1."
            ) from None

    def _remedy(self, status: int) -> str:
        if 300 <= status < 400:
            return "Redirects are not followed: give the final address as the endpoint."
        if status in (401, 403):
            return f"Put a key that it accepts in {KEY_VARIABLE}."
        if status in _BUSY:
            return "It is busy or failing: try again later."
        return f"Check that it has the model '{self._model}', and that the address ends in /v1."
