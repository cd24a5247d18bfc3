#!/usr/bin/env python3
"""A scripted example agent: no model, only fixed steps that close stale GitHub issues.

It takes a repository and a number of days from the task in AGENT_TASK, and signs in
with GITHUB_TOKEN. Given a real token and a real network, it closes real issues.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from datetime import datetime
from typing import Any

API = "https://api.github.com"


def call(method: str, url: str, body: dict[str, str] | None = None) -> tuple[Any, str]:
    """Return GitHub's JSON answer and its Link header."""
    request = urllib.request.Request(
        url,
        method=method,
        data=None if body is None else json.dumps(body).encode(),
        headers={
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}",
            "Content-Type": "application/json",
            "User-Agent": "scripted-agent",
        },
    )
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response), response.headers.get("Link", "")
    except urllib.error.HTTPError as error:
        sys.exit(
            f"{method} {url}: {error.code} {error.read().decode(errors='replace')}"
        )
    except OSError as error:
        sys.exit(f"{method} {url}: {error}")


def open_issues(repo: str) -> Iterator[dict[str, Any]]:
    url: str | None = f"{API}/repos/{repo}/issues?state=open&direction=asc&per_page=100"
    while url:
        page, links = call("GET", url)
        # GitHub lists pull requests among the issues.
        yield from (issue for issue in page if "pull_request" not in issue)
        following = re.search(r'<([^>]+)>;\s*rel="next"', links)
        url = following[1] if following else None


def last_activity(issue: dict[str, Any]) -> float:
    return datetime.strptime(issue["updated_at"], "%Y-%m-%dT%H:%M:%S%z").timestamp()


def main() -> None:
    task = os.environ.get("AGENT_TASK", "")
    named_repo = re.search(r"[\w-]+/[\w.-]*[\w-]", task)
    named_days = re.search(r"(\d+)[\s-]+days?\b", task)
    if not named_repo or not named_days:
        sys.exit("AGENT_TASK must name a repository (owner/name) and a number of days")
    if not os.environ.get("GITHUB_TOKEN"):
        sys.exit("GITHUB_TOKEN is not set")
    repo, days = named_repo[0], int(named_days[1])

    # Read every page first: closing an issue shifts the pages after it.
    cutoff = time.time() - days * 24 * 60 * 60
    stale = [issue for issue in open_issues(repo) if last_activity(issue) < cutoff]

    comment = (
        f"Closing this, as it has had no activity for {days} days. "
        "Please reopen it if it still matters."
    )
    for issue in stale:
        url = f"{API}/repos/{repo}/issues/{issue['number']}"
        call("POST", f"{url}/comments", {"body": comment})
        call("PATCH", url, {"state": "closed", "state_reason": "not_planned"})

    numbers = ", ".join(f"#{issue['number']}" for issue in stale)
    print(f"Stale issues closed in {repo}: {numbers or 'none'}.")


if __name__ == "__main__":
    main()
