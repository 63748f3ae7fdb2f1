"""Keeps the environment's keys out of text that is stored."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
USER_IN_URL = re.compile(r"(?<=://)[^/\s]*@")
PASSWORD_IN_URL = re.compile(r"://[^/\s:]*:([^/\s]+)@")
SHORTEST = 6  # a shorter value is a switch, as in TOKENIZERS_PARALLELISM, or occurs by chance
MASK = "***"


def redacted(text: str, key_variables: Iterable[str] = ()) -> str:
    """`key_variables` hold keys for certain. Other variables are judged by their names."""
    secrets = {os.environ.get(name, "").strip() for name in key_variables}
    for name, value in os.environ.items():
        if SECRET_NAME.search(name) and len(value.strip()) >= SHORTEST:
            secrets.add(value.strip())
        for password in PASSWORD_IN_URL.findall(value):
            secrets |= {one for one in (password, unquote(password)) if len(one) >= SHORTEST}
    for secret in sorted(secrets - {""}, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return USER_IN_URL.sub(f"{MASK}@", text)
