"""Who is asking, and what they may do."""

from dataclasses import dataclass

from memory_service.capture import names
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError


@dataclass(frozen=True, slots=True)
class Caller:
    """`projects` is `None` for every project of the workspace."""

    workspace: str
    principal: str
    role: Role
    projects: frozenset[str] | None = None
    investigating: bool = False  # their recalls stay out of the recall log

    def require(self, role: Role) -> None:
        if not self.role.includes(role):
            raise ServiceError(
                403, "role_forbidden", f"This needs a key with the role {role}; this one is {self.role}."
            )

    def project(self, named: str | None) -> str:
        """The normalised project, if this caller may use it. The answer is the same whether or not it exists."""
        project = names.project(named)
        if self.projects is not None and project not in self.projects:
            allowed = ", ".join(sorted(self.projects))
            raise ServiceError(403, "project_forbidden", f"`project` must be one of this key's projects: {allowed}.")
        return project

    def acting_for(self, principal: str | None) -> str:
        if principal and principal != self.principal and self.role is not Role.ADMIN:
            raise ServiceError(403, "principal_forbidden", "`principal` names someone else, which needs an admin key.")
        return principal or self.principal


LOCAL = Caller("default", "local", Role.ADMIN)
"""Everyone on this machine, while the service is open."""

NOBODY = Caller("", "", Role.READER, frozenset())
"""Whoever asks without a key for something that needs none. No project is theirs."""
