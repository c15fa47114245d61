import ours


def pytest_sessionfinish(session):
    """A whole run fails if it left an operation unchecked."""
    unchecked = sorted(set(ours.NAMES) - ours.CALLED)
    if unchecked and not session.config.option.keyword:
        print("\nNot checked against kornia:", ", ".join(unchecked))
        session.exitstatus = 1
