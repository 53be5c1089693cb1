"""Wordings that speak for keeping a prompt or an event, in English, Portuguese and Spanish.

Patterns read text in lower case and without accents. A weight is roughly how many of a hundred such records are worth
keeping: a wording that passing orders use too weighs little.
"""

import re
from typing import NamedTuple

from memory_service.protocol.audit import SignName


class Wording(NamedTuple):
    sign: SignName
    weight: int
    pattern: re.Pattern[str]


def _wording(sign: SignName, weight: int, pattern: str) -> Wording:
    """Each line of `pattern` holds alternatives, which match whole words."""
    alternatives = "|".join(line.strip() for line in pattern.strip().splitlines())
    return Wording(sign, weight, re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)", re.MULTILINE))


_CLAUSE = r"(?:^|(?<=[,:;-] )|(?:please|pls|and|but|so|also|you|we|should|must|will|to|e|y|mas|pero|favor) )"
_RULE = "(?:rule|policy|convention)"
_WE_HAVE = "(?:we|i|team|they)(?:'ve| have| has| all| just| finally)*"
_WE_WILL = "we(?:'re| are|'ll| will)"
_CHANGE = "(?:switch|mov|migrat|dropp?|keep|us|adopt|retir|deprecat|pick)"

# Each is tried on the statements of a prompt, one to a line.
IN_PROMPTS = (
    _wording("rule", 85, rf"""
        from (?:now|here|today|this point) on(?:wards?)?|(?:going|moving) forward|henceforth|in (?:the )?future
        (?:as a|house|team|ground|general|golden|standing|new|hard|our|the) {_RULE}(?= is|:|,| of| here)
        (?:rule|policy|convention|regra|regla|convencao|convencion):|never again|for future reference
        (?:don'?t|do not) ever|under no circumstances?|no exceptions|at all times
        a partir de (?:agora|hoje|ahora|hoy)|(?:daqui|de agora) (?:pra|para|em|por) (?:a )?(?:frente|diante)
        de (?:ahora|aqui|hoy) en (?:adelante|mas)|nunca ma(?:i)?s|em hipotese alguma|bajo ningun concepto
        sem excecao|sin excepcion(?:es)?
        (?:a|nossa|la|nuestra) (?:regra|regla|norma|convencao|convencion|politica) (?:e|es|aqui)
    """),
    _wording("rule", 70, rf"""
        {_CLAUSE}(?:always|never(?! mind)|sempre|siempre|nunca|jamais|jamas)
        (?:is|are) (?:forbidden|banned|not allowed|off[ -]limits|mandatory|deprecated|frozen|the source of truth)
        (?:e|sao|es|son|esta|estan) (?:proibid|prohibid|obrigatori|obligatori)[oa]s?
    """),
    _wording("rule", 55, r"""
        remember(?: that| this|:|,)|keep in mind|bear in mind|(?:don'?t|do not) forget that|for the record|next time
        whenever|(?:every|each|any) ?time (?:you|we)
        (?:every|each|all|any) (?:[\w-]+ ){1,4}(?:must|should|needs?|ha(?:s|ve) to|go(?:es)?)
        (?:in|for|across) (?:this|our|the whole|the entire) (?:repo|repository|code ?base|project|team|company|org)
        we (?:only |do not |don'?t |no longer )(?:use|do|allow|support|deploy|ship|commit|merge|store|write)|we use
        (?:i(?:'ve| have)? (?:already )?told you|i keep telling you|how many times)
        stop (?:using|adding|putting|writing|creating)
        lembr[ae](?:-se)? (?:de )?que|recuerda que|ten en cuenta|(?:toda|cada) vez que|(?:da|na|la) proxima vez
        (?:tod[oa]s?|cada) (?:[\w-]+ ){1,4}(?:devem?|deben?|precisam?|t[ei]e?[mn]e?n? que|necesitan?)
        (?:so |solo |nao |no )?usamos
        (?:neste|nesse|en este) (?:projeto|proyecto|repo|repositorio)|ja (?:te )?(?:falei|disse)|ya te (?:dije|he dicho)
    """),
    _wording("rule", 30, r"""
        always|never(?! mind)|sempre|siempre|nunca|must(?:n'?t)?|everywhere|by default|anymore|no longer|no more
        we (?:have to|can'?t|cannot)|(?:use|using) (?:\S+ ){1,4}(?:not|instead of|rather than)|only use|avoid
        ^(?:please )?(?:don'?t|do not) (?:use|touch|commit|push|add|edit|modify|run|put|mock|log)
        (?:nao|no) (?:uses?|mexa|toques|faca|hagas)|evit[ae]|(?:temos|tenemos) que|por (?:padrao|defecto)
    """),
    _wording("decision", 80, rf"""
        {_WE_HAVE} (?:decided|agreed|settled on|chose|chosen|opted|standardi[sz]ed)
        decision(?::| is| was| made)|(?:decided|agreed)(?::| to| that| on| against)|final (?:call|answer|decision)
        {_WE_WILL} (?:be )?(?:go(?:ing)? with|stick(?:ing)? (?:with|to)|stay(?:ing)? (?:on|with)|standardi[sz]\w+)
        decidi(?:mos|u|do|o)?|hemos decidido|(?:ficou|esta|quedo) (?:definido|combinado|acordado)|decisao(?::| e| foi)
        combinamos|acordamos|optamos|escolhemos|elegimos|definimos|fechamos
        (?:nos quedamos|ficamos|vamos ficar) (?:con|com|en)
    """),
    _wording("decision", 45, rf"""
        let'?s (?:go with|stick (?:with|to)|standardi[sz]e|settle|stay (?:on|with)|switch to|drop|keep|use)|for good
        (?:{_WE_WILL}|we(?:'ve| have)?) (?:not )?{_CHANGE}(?:e|ed|ing)
        we(?:'ll| will| won'?t) (?:use|keep|drop|support|switch)|we went with|signed off|approved|ruled out
        (?:legal|security|compliance|finance|the (?:client|customer|team)) (?:says?|said|wants?|requires?|confirmed)
        vamos (?:de|com|con|(?:a )?(?:usar|manter|mantener|adotar|adoptar|migrar|padronizar))
    """),
    _wording("preference", 65, r"""
        (?:i|we)(?:'d| would| really| much| strongly| generally)* (?:prefer|rather)|(?:my|our) (?:preference|style)
        (?:i|we) (?:really )?(?:hate|dislike|can'?t stand|(?:don'?t|do not) like|like(?! (?:it|that|this|the)\b))
        ^prefer
        prefiro|prefiero|preferimos|prefira|(?:nao )?gosto de|(?:no )?me gustan?|odeio|odio
    """),
    _wording("lesson", 60, r"""
        (?:turns|turned) out|root cause (?:is|was)|the (?:cause|culprit|fix|trick|problem|issue|reason) was|gotcha
        lesson
        (?:we|i) (?:learned|learnt|found out|discovered)|(?:bit|burned|burnt) (?:us|me)|last time|was caused by
        workaround
        fyi|heads[ -]up|note that|be aware|for (?:context|reference)|just so you know|(?:note|important|warning):
        descobri(?:mos)?|descubri(?:mos)?|resulta que|(?:a|la) causa (?:era|foi|fue|raiz)|(?:o|el) problema era
        aprendemos|(?:da|la) ultima vez|(?:ojo|atencao|cuidado|importante)[:,]|para que (?:lo )?sepas
        so pra (?:voce )?saber
    """),
    _wording("lesson", 20, r"""
        because|otherwise|on purpose|intentional(?:ly)?|deliberate(?:ly)?|that'?s why|only works
        porque|senao|de lo contrario|de proposito|a proposito|por isso|por eso
    """),
)  # fmt: skip

IN_EVENTS = (
    _wording("failure", 55, r"""
        out of memory|oom-?killed|no space left|disk (?:is )?full|segmentation fault|segfault|sig(?:segv|kill|abrt)
        core dumped
        deadlock(?: detected|ed)?|corrupt(?:ed|ion)|data loss|rolled back|crashloopbackoff|panic(?::|ked)
        fatal(?::| error)
        (?:permission|access) denied|accessdenied\w*|connection (?:refused|reset)|(?:has|is|token|certificate) expired
        (?:quota|limit) exceeded|too many (?:connections|open files|requests)|already in use|violat(?:es|ion)
        e(?:acces|addrinuse|connrefused|connreset|nospc|nomem|timedout|resolve|perm)|merge conflict|conflict \(\w+\)
        permissao negada|permiso denegado|(?:acesso negado|acceso denegado)|sem espaco|sin espacio|sem memoria
        sin memoria
    """),
    _wording("failure", 45, r"""
        posttoolusefailure|stopfailure|traceback \(most recent|non-?zero (?:exit|status)
        (?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)?[\\"']*[:= ]+-?[1-9]\d*|codigo de sa(?:i|li)da:? [1-9]\d*
        is_?error[\\"']*: ?true|(?:success|ok)[\\"']*: ?false|status[\\"']*: ?[\\"']*(?:error|fail\w*)
        error[\\"']*: ?\\?["'{](?!\\?["'}])\W*\w+
        (?:http|status|returned|responded)(?: code| with)?:? (?:5\d\d|40[13]|429)
    """),
    _wording("failure", 35, r"""
        (?<!\b0 )(?<!\bno )(?<![-/.])(?:failed|failure)(?![\\"']*[:=] ?(?:0|false|null|\[\])|[-/.]\w)|npm err
        error(?: \w+)?(?=: \S|\[)
        [a-z.]{2,40}(?:error|exception)(?=: )|timed out|command not found|no such file|cannot find module|crashed
        rejected|refused|denied|aborted|unauthori[sz]ed|forbidden|could not|unable to|blocked by
        falhou|falha (?:ao|na|no|de)|erro(?=: )|fallo|fallid[oa]|no se pudo|nao foi possivel|recusad[oa]|rechazad[oa]
    """),
)  # fmt: skip
