"""What a prompt asks for: nothing, if it is small talk, or else a request that can stand as a title."""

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
# The steps of every day's work. What earlier sessions said of them was about other changes.
_CHORES = frozenset(
    """
    commit commits push pull merge rebase amend squash stage stash pr review diff changes retry undo revert
    提交 推送 合并 合併
    """.split()
)
_AROUND_CHORES = frozenset(
    """
    a an the this these those that it them my your our current last latest new all everything both and then also now too
    again first after afterwards as well in on to into with of for up can could would you lets let s us me know when
    want just pls please do make create open draft update write look at take have check go ahead wait pass done finished
    request branch main master origin remote message code change work checks ci meaningful separate individual
    帮我 幫我 请 請 然后 然後 一下 并 並 吧
    """.split()
)
_CHORE_WORD = re.compile("|".join(word for word in _CHORES | _AROUND_CHORES if not word.isascii()) + r"|[a-z]+|\w")
_MOST_CHARS_OF_A_CHORE = 200
_PHRASES = re.compile(r"\b(?:go (?:ahead|on)|got it|do it|keep going|how are you|por favor|de acuerdo|pode seguir)\b")

# A command's name has one slash. `/src/app.py is broken` is a request.
_COMMAND = re.compile(r"\A[/$][\w:-]+(?:\s+|\Z)")
# What agents write into the prompt themselves.
_BOILERPLATE = re.compile(
    r"""(?ix)
      \A(?:This[ ]session[ ]is[ ]being[ ]continued | Caveat:[ ]The[ ]messages[ ]below
         | Base[ ]directory[ ]for[ ]this[ ]skill
         | Continue[ ]from[ ]where[ ]you[ ]left[ ]off | \#[ ]AGENTS\.md[ ]instructions | Tool[ ]loaded\.)[\s\S]*
    | \AImplement[ ]the[ ](?:following[ ])?plan[.:]
    | \[(?:Request[ ]interrupted|Image|Pasted[ ]text)[^\]\n]{0,300}\]
    | ^<([\w-]+)>[\s\S]*?(?:</\1>|\Z)
    """,
    re.MULTILINE,
)
_HEADING = re.compile(r"\A#{1,6} +(.+)")
_FEWEST_BYTES = 5
_FEWEST_BYTES_OF_A_HEADING = 16  # "Context" or "Plan" says nothing
_FEWEST_BYTES_AFTER_A_COMMAND = 24


def is_small_talk(query: str) -> bool:
    if len(query) > _MOST_CHARS:
        return False
    words = set(re.findall(r"\w+", _PHRASES.sub("ok", unaccented(query).lower())))
    return not words or (words <= _WORDS | _FILLERS and not words.isdisjoint(_WORDS))


def is_routine(prompt: str) -> bool:
    """Small talk, or a chore such as "commit this and open a PR", which names no subject."""
    if len(prompt) > _MOST_CHARS_OF_A_CHORE:
        return False
    words = set(_CHORE_WORD.findall(prompt.lower()))
    return is_small_talk(prompt) or (words <= _CHORES | _AROUND_CHORES | _WORDS and not words.isdisjoint(_CHORES))


def request_in(prompt: str) -> str | None:
    """`None` for a bare command, boilerplate or small talk. A pasted document is known by its heading."""
    text, commands = _COMMAND.subn("", _BOILERPLATE.sub("", prompt.strip()).strip())
    if heading := _HEADING.match(text):
        text = heading[1] if len(heading[1].encode()) >= _FEWEST_BYTES_OF_A_HEADING else text[heading.start(1) :]
    text = " ".join(text.replace("\\\n", "\n").split())  # a backslash is how a line is broken in a terminal
    fewest = _FEWEST_BYTES_AFTER_A_COMMAND if commands else _FEWEST_BYTES
    return None if len(text.encode()) < fewest or is_small_talk(text) else text


def one_line(text: str, chars: int) -> str:
    """At most so long, and cut between words where the language has spaces."""
    line = " ".join(text.split())
    if len(line) <= chars:
        return line
    space = line.rfind(" ", chars * 3 // 4, chars)
    return f"{line[: space if space > 0 else max(chars - 1, 0)]}…"
