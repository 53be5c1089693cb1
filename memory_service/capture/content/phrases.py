"""Turns of phrase that cues look for, as patterns in lower case and without accents.

Those for Chinese, Japanese and Korean stand apart, as they match inside a run of characters.
"""

# What people say to an agent
WISH = (
    r"(?:can|could|would|will|did|should|shall) (?:you|u|we)|i (?:want|need|would like|think|meant?|said|asked)"
    r"|i'?d like|(?:help|show|tell|give) me|for me|your (?:task|job) is|go ahead|we need to"
    r"|quero|queria|preciso|quiero|necesito|me gustaria|je veux|je voudrais|j'aimerais|tu peux|il faudrait"
    r"|ich (?:mochte|will|brauche|wurde gerne?)|voglio|vorrei|хочу|мне нужно"
)
WISH_UNSPACED = r"我[们們]?(?:想|要|希望|需要)|能不能|可不可以|したい|てほしい|고 싶"
MUSING = (
    r"maybe|perhaps|wonder\w*|i (?:guess|feel|thought|don'?t (?:think|like|understand|know))|not sure|seems?|feels"
    r"|we (?:could|might)|what (?:if|about)|how about|probably|a bit|kinda|somehow|basically"
    r"|acho que|talvez|creo que|quizas?|je pense|peut-etre|ich (?:glaube|denke)|vielleicht|secondo me|forse|кажется"
)
MUSING_UNSPACED = r"我[觉覺]得|感[觉覺]|好像|[应應][该該]是|看起[来來]|有[点點]|不[确確]定|かも|気がする|것 같"
COMPLAINT = (
    r"^still|(?:it|it'?s|is|are) still \w+ing|i still|same (?:error|problem|issue)|nothing happens"
    r"|(?:not|isn'?t|doesn'?t|didn'?t) work\w*|i(?:'?m)? (?:get|getting|got|see|seeing|don'?t see)"
    r"|you (?:forgot|broke|missed|didn'?t)|(?:nao|no) funciona\w*|continua dando|sigue sin"
    r"|(?:marche|fonctionne) (?:toujours )?pas|toujours pas|immer noch|(?:geht|funktioniert) nicht|non funziona"
    r"|не работает"
)
COMPLAINT_UNSPACED = (
    r"[还還]是(?:不|[没沒]|[会會]|有|一[样樣])|[没沒]有?(?:反[应應]|生效|用|效果)|[报報][错錯]|我[发發][现現]"
    r"|まだ|動かない|아직도|안 ?[돼되]"
)
REQUEST = (
    r"[帮幫](?:我|忙)|^[请請]|麻[烦煩]|一下|看看|[试試]{2}|[顺順]便|[给給跟]我|^先?把|[继繼][续續]|(?:吧|好了)[。!！]?$"
    r"|(?:[てで]|ください|下さい|お願い(?:します)?)[。!！]?$|줘|주세요|부탁|해봐|[하가]자"
)
WHEN = r"[Ww]hen[ ](?:is|are|was|were|did|does|do|will|should|can)\b"
QUESTION = (
    r"[吗嗎呢]|怎[么麼样樣]|什[么麼]|是不是|有[没沒]有|[会會]不[会會]|要不要|多少|哪"
    r"|[すの]か|かな|なんで|나요|까요?\b|왜 |뭐"
)
# The marks of a person's shell, which an agent's has not. Vitest puts the first before a file and its count of tests.
SHELL_PROMPT = r"""^(?:
    ❯[ ]+ (?! \S+[ ]+\(\d | \S+:\d | \S+[ ]\S+:\d ) \S
  | ➜[ ]+\S+[ ]git: | [\w.]+@[\w.-]+[: ]\S*[ ]?[$%][ ] | PS[ ]\w:
)"""

# How rules are put
FROM_NOW = (
    r"from now on|going forward|remember that|a partir de a[gh]ora|desormais|dorenavant|ab (?:jetzt|sofort)"
    r"|d'ora in poi|отныне|впредь"
)
FROM_NOW_UNSPACED = r"^(?:以[后後]|今[后後]|[从從][现現]在[起开開]|[记記]住|永[远遠]|これからは|앞으로)"
DUTY = r"一律|必[须須ず]|禁止|不得|[务務]必|[优優]先|こと。?$|常に|항상|반드시|금지|것$"

# How agents close a turn. The first is matched at the start of the text as it was written.
DONE = r"""(?: All[ ] | Both[ ] | Everything[ ]is[ ] )? (?:
    [Dd]one | Fixed | Committed | Pushed | Implemented | Added | Updated | Created | Removed | Renamed | Merged | Moved
  | Reverted | Rebased | Opened | Wrote | Found | Changed | Switched | Replaced | Refactored
  | Listo | Hecho | Arreglado | Pronto | Feito | Corrigido | C'est[ ](?:fait|corrigé) | Fertig | Erledigt | Behoben
  | Fatto | Risolto | Готово | Исправил | Сделал | Добавил
) \b"""
DONE_UNSPACED = r"\A.{0,14}(?:完成|完[毕畢]|已[经經]?|[修改做理]好了|しました|完了|했습니다|완료)"
OWN_WORK = (
    r"i(?:'ve| have)?(?: also| just)? (?:added|changed|updated|fixed|removed|moved|kept|left|ran|checked|verified"
    r"|committed|pushed|created|replaced|reviewed|didn't (?:run|change|touch))|i'd (?:do|go|keep|pick|use|start)"
    r"|i recommend|my recommendation|you're right|good catch|short answer|what changed"
)
OFFER = (
    r"if you(?:'d)? (?:want|like|prefer)|want me to|would you like|shall i|should i\b|let me know|i can (?:also|do|now)"
    r"|quieres que|quer que eu|si tu veux|veux-tu|soll ich|vuoi che|если хотите"
    r"|[要需][不要让讓]*我|建[议議]|しますか|よろしいですか|할까요"
)
