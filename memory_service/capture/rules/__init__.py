"""Finds the sentences of a prompt that should hold in later sessions.

`sentences` keeps what the person wrote themselves, `judge` weighs each sentence, `quotes` makes the rule's record, and
`stances` tells whether two rules repeat or reverse each other. None of it needs the embedding model.
"""
