"""Whom an adapter acts for. The application decides that; it is never an argument of a tool."""

from collections.abc import Callable


def user_from(given: str | Callable[..., str], *context: object) -> str:
    """A missing id is refused here, because the service would take a call without one to be for everybody."""
    user = given(*context) if callable(given) else given
    if not isinstance(user, str) or not user.strip():
        raise ValueError(f"`user_id` must be the text that names a user, not {user!r}.")
    return user
