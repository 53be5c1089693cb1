"""Seeded text that is about nothing that a test asks for."""

import random

_SUBJECTS = "The gardener|A sailor|The choir|Our neighbour|The baker|A cyclist|The painter|A shepherd".split("|")
_VERBS = "admired|carried|sketched|polished|remembered|followed|measured|described".split("|")
_THINGS = "a wooden bridge|the old lantern|some wild herons|a copper kettle|the stone wall|a paper kite".split("|")
_PLACES = "near the river|after the rain|in the valley|before sunrise|beside the orchard|during the fair".split("|")


def filler(words, seed=0):
    chance = random.Random(seed)
    parts = (_SUBJECTS, _VERBS, _THINGS, _PLACES)
    return " ".join(" ".join(map(chance.choice, parts)) + "." for _ in range(max(words // 9, 1)))


def notes(count, words=18, **fields):
    return [{"content": f"{filler(words, n)} Page {n}.", "kind": "durable_memory", **fields} for n in range(count)]
