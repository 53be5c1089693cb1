"""Messages that ask for nothing to be looked up."""

import re

from memory_service.recall.words import unaccented

_MOST_CHARS = 80
_WORDS = frozenset(
    """
    ok okay k kk yes yep yeah yup no nope sure fine right alright thanks thank thx ty cheers please hi hello hey bye
    goodbye great good nice cool perfect awesome excellent lgtm done continue proceed agreed understood hmm ah oh wow
    lol sim nao obrigado obrigada valeu ola oi tchau certo beleza otimo perfeito bom boa continua combinado entendi
    si gracias hola adios vale claro bueno buenos buenas bien genial perfecto listo
    """.split()
)
# These carry nothing beside the words above, but may be the subject of a query by themselves.
_FILLERS = frozenset(
    """
    you a lot so very much that s is it all and now job work looks sounds to me morning afternoon evening night there
    muito dia tarde noite tudo e muchas muy dias tardes noches todo
    """.split()
)
_PHRASES = re.compile(r"\b(?:go (?:ahead|on)|got it|do it|keep going|how are you|por favor|de acuerdo|pode seguir)\b")


def is_small_talk(query: str) -> bool:
    if len(query) > _MOST_CHARS:
        return False
    words = set(re.findall(r"\w+", _PHRASES.sub("ok", unaccented(query).lower())))
    return not words or (words <= _WORDS | _FILLERS and not words.isdisjoint(_WORDS))
