"""Strict stand-ins for GitHub and GitLab, on loopback. base.py has what they share."""
from .github import GitHub
from .gitlab import GitLab

__all__ = ["GitHub", "GitLab"]
