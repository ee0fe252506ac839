"""An algorithm that was built from a revision, in words."""

from solverbench_analysis.study.provenance import BuildRecord
from solverbench_analysis.wording import listing


def build_text(build: BuildRecord) -> str:
    """Which commit, what was changed in it, and how it was built."""
    text = (
        f'commit {build.commit[:12]} ("{build.subject}")' if build.commit else "a working tree with no commit"
    )
    if build.uncommitted:
        text += f" with uncommitted changes to {listing(build.uncommitted, 8)}"
    if build.script.strip():
        text += f", built by: {'; '.join(filter(str.strip, build.script.splitlines()))}"
        text += f" (compiled by {'; '.join(build.compilers)})" if build.compilers else ""
    return text
