"""Which tier a record gets, and the only way in which a tier moves by itself."""

from memory_service.protocol.kinds import Kind, Tier

DEFAULT_TIERS = {
    Kind.DURABLE_MEMORY: Tier.DURABLE,
    Kind.EXECUTION_FACT: Tier.WARM,
    Kind.DISPATCH_SUMMARY: Tier.WARM,
    Kind.USER_PROMPT: Tier.COLD,
    Kind.HOOK_EVENT: Tier.COLD,
}

SESSIONS_TO_BECOME_DURABLE = 3


def tier_for(kind: Kind, chosen: Tier | None) -> Tier:
    return chosen or DEFAULT_TIERS[kind]


def becomes_durable(tier: Tier, *, chosen: bool, successful_sessions: int) -> bool:
    return tier is Tier.WARM and not chosen and successful_sessions >= SESSIONS_TO_BECOME_DURABLE
