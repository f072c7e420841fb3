"""One HTTP request to a judge's server, retried within a deadline."""

import re
import time
import urllib.request
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from queue import Empty, SimpleQueue
from threading import Thread

ATTEMPTS, BACKOFF, MAX_REPLY = 3, 0.5, 4 << 20
SLOW = "the judge gave no answer in time; raise git.judge.timeout (for claude, git.timeout), or ask again"


class UnansweredError(Exception):
    """`detail` is our own wording; `words` is what the back end said."""

    def __init__(self, detail: str, words: str = "") -> None:
        self.detail, self.words = detail, words


def post(request: urllib.request.Request, deadline: float) -> str:
    """The body of a successful response. Retries what OpenAI's own clients do, while time allows."""
    for attempt in range(ATTEMPTS):
        status, retry_after, body = _exchange(request, deadline)
        if status == 200:
            return body
        passing = status in (0, 408, 409, 429) or status >= 500
        wait = max(_seconds(retry_after), BACKOFF * 2**attempt)
        last = attempt + 1 == ATTEMPTS or time.monotonic() + wait >= deadline
        if last or not passing or "insufficient_quota" in body:
            break
        time.sleep(wait)
    if not status:
        raise UnansweredError("the judge's server cannot be reached; start it, or check git.judge.url", body)
    if status in (401, 403):  # The body often quotes part of the key.
        advice, body = "check the key that git.judge.key_env names", ""
    elif 300 <= status < 400:
        advice = "redirects are not followed, so put the final address in git.judge.url"
    elif passing:
        advice = "check its load and your quota, and ask again later"
    else:
        advice = "check git.judge's url and model, and that the model takes tools and a prompt this long"
    raise UnansweredError(f"the judge's server answered HTTP {status}; {advice}", body)


def _seconds(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0


def _exchange(request: urllib.request.Request, deadline: float) -> tuple[int, str, str]:
    """Status (0 with no response), Retry-After and body."""
    opener = urllib.request.OpenerDirector()  # With no handler for redirects, it follows none.
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    if not re.fullmatch(r"(localhost|127\.[\d.]+|\[::1\])(:\d+)?", request.host):
        opener.add_handler(urllib.request.ProxyHandler())
    answers: SimpleQueue[tuple[int, str, str]] = SimpleQueue()
    left = max(deadline - time.monotonic(), 0)

    def fetch() -> None:
        try:
            with opener.open(request, timeout=left + 1) as response:
                body = response.read(MAX_REPLY).decode(errors="replace")
                answers.put((response.status, response.headers.get("Retry-After", ""), body))
        except (OSError, HTTPException, ValueError, OverflowError) as error:
            answers.put((0, "", str(error)))

    # urllib's timeout is for each read, so a server that trickles would outlast it.
    Thread(target=fetch, daemon=True).start()
    try:
        return answers.get(timeout=left)
    except Empty:
        raise UnansweredError(SLOW) from None
