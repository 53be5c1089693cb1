"""Classes of words in the languages that are written with spaces, in lower case and without accents.

They let the model carry what it learnt about one word over to the others of its class.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs that open a piece of work.
TASK_VERBS = _words("""
    add address adjust analyse analyze apply archive audit build bump change check clean cleanup close commit compare
    complete configure continue convert copy create debug delete deploy describe diagnose disable do double-check draft
    drop edit enable examine execute explain explore extract fetch figure find finish fix format generate get give go
    grab help implement improve init inspect install integrate investigate kill launch lint list load look make mark
    merge migrate modify move open optimise optimize plan polish prepare print proceed publish pull push put re-run read
    rebase rebuild recheck redo refactor regenerate release remove rename replace reproduce rerun research resolve
    restart restore resume retry revert review revise rewrite rollback run save scan search send set setup ship show
    simplify spawn split squash stage start stop suggest summarise summarize switch sync take tell test tidy translate
    try turn undo update upgrade validate verify walk work write
    break bring evaluate identify ignore leave skip think forget
    carry conduct dig perform pick reply solve spin tackle tag tweak swap wire
    abra abre adiciona adicione ajuda ajude ajusta ajuste altera altere analisa analise apaga apague arruma arrume
    atualiza atualize cade commita conserta conserte continua corrige corrija cria crie deixa escreva escreve executa
    explica explique faca faz gera gere implementa implemente instala instale investiga investigue leia liste manda
    melhora melhore mostra mostre muda mude olha procura procure refatora refatore remova renomeia resolva resuma
    reverte revisa roda rode segue sobe tenta tente termina testa teste tira traduz troca veja verifica verifique
    actualiza agrega analiza anade arregla ayudame borra busca cambia comprueba corre crea dame deshaz despliega dime
    ejecuta elimina escribe explicame genera haz intenta lee limpia mejora mira muestra muestrame pon prueba quita
    refactoriza renombra revierte sigue sube traduce
    mention amend bisect brainstorm cherry-pick clarify confirm cut extend hide increase lower reduce reword shorten
    ajoute ajoutez annule affiche cherche corrigez cree deplace dis ecris enleve essaie essaye expliquez fais faites
    lance lis mets modifie montre pousse reessaie regarde relance relis remplace renomme supprime trouve verifie vas-y
    aktualisiere bau baue behebe benenne entferne erganze erklar erklare erstell erstelle fug fuge fuhre implementiere
    korrigiere lass lies losch losche mach mache probier pruf prufe schau schreib schreibe starte versuch versuche zeig
    zeige aggiorna aggiungi annulla cancella cerca controlla correggi dimmi esegui fai lancia leggi metti modifica
    procedi prova rimuovi rinomina riprova scrivi spiega spiegami sposta togli vai добавь закоммить замени запусти
    запушь измени исправь наиди напиши обнови объясни откати переименуи перепиши покажи поменяи поправь попробуи
    посмотри почини проверь продолжаи прочитаи разберись реализуи сделаи создаи убери удали глянь
""")

# Those that as readily open a title, as in "search index", unless one of the words below follows.
ALSO_NOUNS = _words("""
    address archive audit build change check commit complete copy draft format list load mark open plan release research
    review scan search setup stage sync tag test work lista prueba teste
""")
AFTER_VERB = _words("a an all and again if whether what why how to up out on pr issue ci everything")

# Verbs that open a way of working.
POLICY_VERBS = _words("""
    adopt allow assume avoid call consider declare define document emit enforce ensure expose favor favour follow handle
    import include keep limit log maintain name note pass pin place prefer prefix raise reject rely remember require
    respect return reuse see store throw treat use wrap
    adote evita evitar evite guarda guarde lembra lembre mantem mantenha manter prefere preferir prefira trate usa usar
    utilize manten mantener prefiere recuerda utiliza
""")

# After a verb, these mark a task ("fix the test") and not a rule ("fix tests first").
DEFINITE = _words(
    "the this that these those it them my our me everything o os as esse essa isso el la los las este esto"
)
TARGETS = _words("it this that them these again me isso esto")
STATES = _words("is are was were must has lives uses takes runs requires es son sao fica")

ABSOLUTES = _words("""
    always never whenever avoid prefer sempre nunca jamais evite prefira siempre jamas evita
    niemals nie всегда никогда
""")
CONDITIONS = _words("""
    before after when every each any only instead rather via per otherwise default
    antes depois apos quando cada qualquer apenas somente padrao despues cuando cualquier solo
""")

QUESTION_OPENERS = _words("""
    what what's whats why how where where's which who is are does did can could would should will was have has any
    isn't shouldn't qual quais como onde pode podes poderia consegue que cual cuales donde puedes podrias cuanto quanto
    pourquoi est-ce peux-tu pourrais-tu quel quelle warum wieso wie welche kannst konntest perche cosa puoi potresti
    почему зачем как что где можешь какои
""")
REPLIES = _words("""
    ok okay k kk y yes yeah yep yup ya no nope nah sure thanks thx ty thank hmm hm wait hey hi hello oops oh ah ugh lgtm
    alright cool nice actually sorry nvm approved agreed next again
    sim beleza blz valeu obrigado obrigada oi opa isso certo bora si vale gracias hola dale oye espera bueno
    oui ouais non merci d'accord parfait attends ja nein danke passt warte grazie aspetta perfetto да нет ок спасибо
    даваи подожди отлично
""")
FILLERS = REPLIES | _words("""
    now then and also just so but first please pls plz great good perfect right well quickly
    agora entao e tambem por favor me ahora entonces tambien
    maintenant alors bon puis jetzt dann bitte adesso ora allora теперь пожалуиста
""")
PLEAS = _words("""
    please pls plz favor pfv porfa let's vamos
    stp svp plait bitte favore пожалуиста
""")
SECOND_PERSON = _words("""
    you your you're u ur you've youre voce vc tu te puedes podrias
    t'as peux-tu toi kannst puoi hai ты тебе можешь 你 妳
""")
FIRST_PERSON = _words("i me my i'm im i'd i've ive eu meu minha quero preciso yo mi quiero necesito")
POINTERS = _words("""
    this these those it them here now again still above everything yet
    isso isto esse essa aqui agora ainda tudo esto eso ese esa ahora todavia aun
""")
SLIPS = _words("dont doesnt didnt cant wont isnt thats whats im ive u ur pls plz idk btw wtf gonna wanna vc")

OUTCOMES = _words("""
    passed passing passes pass failed failing fails failure failures succeeded successful successfully success finished
    completed deployed built compiled exited crashed timed green skipped errors warnings merged pushed installed
    passou passaram passando falhou falharam falhando falhas concluido concluida sucesso terminou erros
    paso pasaron pasan fallo fallaron fallan fallos completado exito termino errores
    passent reussi reussis echoue echec bestanden fehlgeschlagen erfolgreich passati fallita falliti successo прошли
    упала упали успешно
""")
# The last three open the words for success, completion and failure in Chinese and Japanese.
VERDICTS = _words("succeeded successful passed passes failed fails finished completed 成 完 失")
CHECKS = _words("""
    test tests suite specs build lint linter typecheck ci pipeline deploy deployment coverage compilation checks job
    teste testes compilacao cobertura prueba pruebas compilacion despliegue
""")
REPORT_WORDS = _words("""
    summary report findings analysis investigation overview recommendations verdict handoff subagent sub-agent
    resumo relatorio achados analise recomendacoes resumen informe hallazgos analisis recomendaciones
""")
DEEDS = _words("""
    implemented added created fixed updated removed modified changed reviewed verified found identified refactored
    analyzed analysed searched examined investigated completed wrote ran checked confirmed
    implementei adicionei criei corrigi atualizei analisei encontrei revisei anadi corregi actualice analice encontre
""")
MACHINERY = _words("""
    hook hooks fired triggered invoked session session_id tool tool_name event matcher stdin payload subagent
    gancho sessao sesion evento ferramenta herramienta disparado
""")
# What programs and agents put before a colon, where a conversation has the name of a speaker.
OUTPUT_LABELS = (
    MACHINERY
    | CHECKS
    | OUTCOMES
    | REPORT_WORDS
    | _words("""
    error erro warning warn fatal info debug panic status result results total time exit notification stop active
    pytest jest vitest mypy ruff eslint tsc npm make bash zsh sh git curl answer task done blocked committed commit
""")
)
