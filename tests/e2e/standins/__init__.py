"""Strict stand-ins for GitHub and GitLab, on loopback. base.py has what they share."""
import pytest

from .github import GitHub
from .gitlab import GitLab

pytest.register_assert_rewrite("standins.stories")

__all__ = ["GitHub", "GitLab"]
