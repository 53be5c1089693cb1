"""One error shape: RFC 9457 problems with a stable code."""

from http import HTTPStatus
from typing import Self

from msgspec import UNSET, Struct, UnsetType


class Problem(Struct, kw_only=True):
    """What went wrong. `code` is stable; `detail` names the field and the fix."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    suggestions: list[str] | UnsetType = UNSET


class ServiceError(Exception):
    """A refusal that the caller can act on. The service raises it, and the client raises it again."""

    def __init__(
        self, status: int, code: str, detail: str, *, suggestions: list[str] | None = None, retry_after: int = 1
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.suggestions = suggestions
        self.retry_after = retry_after if status in (429, 503) else None

    @classmethod
    def of(cls, problem: Problem) -> Self:
        suggestions = None if problem.suggestions is UNSET else problem.suggestions
        return cls(problem.status, problem.code, problem.detail, suggestions=suggestions)

    @property
    def problem(self) -> Problem:
        return Problem(
            title=HTTPStatus(self.status).phrase,
            status=self.status,
            code=self.code,
            detail=self.detail,
            suggestions=UNSET if self.suggestions is None else self.suggestions,
        )


class SetupError(Exception):
    """A setting, the database or the machine keeps a command from running. The message names the cause and the fix."""


def invalid(field: str, why: str, code: str = "invalid") -> ServiceError:
    return ServiceError(422, code, f"`{field}` {why}.")


def too_large(field: str, limit: int, fix: str) -> ServiceError:
    return ServiceError(413, "too_large", f"`{field}` is over its limit of {limit:,} bytes; {fix}.")


def no_such_memory(memory_id: object, field: str = "id") -> ServiceError:
    return ServiceError(404, "memory_not_found", f"`{field}`: there is no memory {memory_id}.")
